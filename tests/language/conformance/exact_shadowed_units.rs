//! Shadowing (with a change of type), inner scopes, and block, if and loop used as expressions.

#[gpu_ops::gpu]
mod code {
    pub fn case(x: i32) -> f64 {
        let x = x / 2 + 1;
        let x = x as f64 * 1e-3;
        let scale = {
            let x = x.abs() + 1.0;
            let x = x * x;
            1.0 / x
        };
        let mut y = x;
        let halvings = {
            let mut n = 0;
            loop {
                if y.abs() <= 1.0 {
                    break n;
                }
                y /= 2.0;
                n += 1;
            }
        };
        let x = x + if halvings > 3 {
            let x = y * scale;
            x * 0.5
        } else if x < 0.0 {
            -scale
        } else {
            scale
        };
        x + halvings as f64
    }
}

const INPUTS: &[i32] = &[0, -2, -3, 1, 1998, 2000, 16_000, -40_000, i32::MAX, i32::MIN];

crate::case!(exact, i32 => f64);
