//! Slice, or-, reference and nested patterns, binding modes and let chains.

#[gpu_ops::gpu]
mod code {
    #[derive(Clone, Copy)]
    enum Shape {
        Dot,
        Disc(u32),
        Box { w: u32, h: u32 },
    }
    use Shape::*;

    struct Pair(u32, Option<Shape>);

    fn ends(values: &[u32]) -> u32 {
        match values {
            [] => 0,
            [only] => *only,
            [first, .., last] if first > last => first - last,
            [first, rest @ ..] => first + rest.len() as u32,
        }
    }

    fn grow(shape: &mut Shape) {
        match shape {
            Disc(r) => *r += 1,
            Box { w, h } => (*w, *h) = (*h, *w + 2),
            dot @ Dot => *dot = Disc(9),
        }
    }

    fn area(shape: &Shape) -> u32 {
        match *shape {
            Dot => 0,
            Disc(n) | Box { w: n, h: 0 } => 3 * n,
            Box { w, h } => w * h,
        }
    }

    pub fn case(x: u8) -> [u32; 10] {
        let n = u32::from(x);
        let values = [n, 7, n % 5, 3, 100];
        let [head, middle @ .., tail] = values;
        let mut shape = match x % 3 {
            0 => Dot,
            1 => Disc(n),
            _ => Box { w: n % 2, h: n },
        };
        grow(&mut shape);
        // The guard is tried again for the second alternative.
        let either = match (n % 4, n % 7) {
            (a, _) | (_, a) if a > 2 => a,
            _ => 50,
        };
        let mut pair = Pair(n, (n > 4).then_some(shape));
        let Pair(ref mut count, ref inner) = pair;
        if let Some(Disc(r)) = inner
            && *r > 9
            && let 0 | 1 = r % 3
        {
            *count += r
        }
        let (a, .., (b, _)) = (1, 2.0, 'x', (n, false));
        let mut stack = (0..n % 6).rev();
        let mut popped = 0;
        while let Some(top @ 1..) = stack.next() {
            popped = popped * 10 + top
        }
        const EXACT: (Option<u8>, [bool; 2]) = (Some(13), [true, false]);
        let class = match x as char {
            _ if matches!((Some(x), [x > 9, false]), EXACT) => 4,
            'a'..='z' | 'A'..='Z' => 1,
            '\0' => 2,
            _ => 3,
        };
        let sign = match n as f32 - 5.0 {
            0.0 => 0,
            ..0.0 => 1,
            _ => 2,
        };
        [
            ends(&values[..n as usize % 6]),
            head + tail + middle[1],
            area(&shape),
            either,
            pair.0,
            a + b,
            popped,
            class,
            sign,
            ends(&middle),
        ]
    }
}

const INPUTS: &[u8] = &[0, 1, 2, 3, 5, 8, 13, 77, 200, 255];

crate::case!(exact, u8 => [u32; 10]);
