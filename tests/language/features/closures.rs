//! Closures that borrow, move, nest and are returned, and functions as values.

#[gpu_ops::gpu]
mod code {
    fn twice(mut f: impl FnMut()) {
        f();
        f()
    }
    fn compose<A, B, C>(f: impl Fn(A) -> B, g: impl Fn(B) -> C) -> impl Fn(A) -> C {
        move |x| g(f(x))
    }
    fn by_reference<F>(f: &F, x: f64) -> f64
    where
        F: Fn(f64) -> f64,
    {
        f(f(x))
    }
    fn weighted(weights: &[f64]) -> impl Iterator<Item = f64> {
        (0..weights.len()).map(|i| weights[i] * i as f64)
    }
    fn halve(x: f64) -> f64 {
        x / 2.0
    }

    struct Counted<F> {
        f: F,
        calls: u32,
    }

    impl<F: Fn(f64) -> f64> Counted<F> {
        fn at(&mut self, x: f64) -> f64 {
            self.calls += 1;
            (self.f)(x)
        }
    }

    pub fn case(x: f64) -> [f64; 8] {
        let mut total = x;
        twice(|| total *= 3.0);
        let mut copy = x;
        let mut counter = move || {
            copy += 1.0;
            copy
        };
        let moved = counter() + counter() + copy;
        let nested = |a: f64| {
            (1..4)
                .map(|i| {
                    let inner = |b| a * b + total;
                    inner(f64::from(i))
                })
                .sum::<f64>()
        };
        let early = |a: f64| -> f64 {
            if a < 0.0 {
                return 7.0;
            }
            a
        };
        let mut counted = Counted { f: |a| a + x, calls: 0 };
        let sampled = counted.at(1.0) * counted.at(2.0) + f64::from(counted.calls);
        let folded = [x, 1.0, -3.0]
            .into_iter()
            .map(f64::abs)
            .map(Some)
            .flatten()
            .fold(f64::NEG_INFINITY, f64::max);
        [
            moved,
            nested(x),
            early(x),
            compose(halve, |a| a - x)(9.0),
            by_reference(&early, x),
            sampled,
            folded,
            weighted(&[x, x, 2.0]).sum(),
        ]
    }
}

const INPUTS: &[f64] = &[0.0, -0.0, 0.3, -1.7, 2.5, 41.0, 1e-3];

crate::case!(exact, f64 => [f64; 8]);
