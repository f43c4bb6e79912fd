//! Tuples, destructuring parameters and simultaneous assignment in a chaotic iteration (fused a*b+c would show).

#[gpu_ops::gpu]
mod code {
    type Complex = (f64, f64);

    fn square_plus((re, im): Complex, c: Complex) -> Complex {
        (re * re - im * im + c.0, 2.0 * re * im + c.1)
    }

    fn escape(c: Complex) -> (u32, Complex) {
        let (mut re, mut im) = (0.0, 0.0);
        let mut n = 0;
        while n < 200 && re * re + im * im <= 4.0 {
            (re, im) = square_plus((re, im), c);
            n += 1;
        }
        (n, (re, im))
    }

    pub fn case(x: f64) -> f64 {
        let (n, (mut a, mut b)) = escape((x, 0.1));
        (a, b) = (b, a - b);
        n as f64 + a * 0.25 + b
    }
}

const INPUTS: &[f64] =
    &[0.0, -0.0, -0.75, -0.7453, -1.25, -1.401, 0.25, 0.36, 0.375, -2.0, 2.5, 1e-310];

crate::case!(exact, f64 => f64);
