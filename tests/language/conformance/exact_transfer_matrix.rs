//! Arrays as values: copies do not alias, nested arrays, returned arrays, `&mut` helpers, array equality.

#[gpu_ops::gpu]
mod code {
    type Mat = [[f32; 2]; 2];

    fn product(a: Mat, b: &Mat) -> Mat {
        let mut c = [[0.0; 2]; 2];
        for i in 0..2 {
            for j in 0..2 {
                c[i][j] = a[i][0] * b[0][j] + a[i][1] * b[1][j];
            }
        }
        c
    }

    fn flip_lens(mut m: Mat) -> Mat {
        m[1][0] = -m[1][0];
        m
    }

    fn track(ray: &mut [f32; 2], m: &Mat) {
        let [y, slope] = *ray;
        *ray = [m[0][0] * y + m[0][1] * slope, m[1][0] * y + m[1][1] * slope];
    }

    pub fn case(x: f32) -> f32 {
        let drift = [[1.0, 0.7], [0.0, 1.0]];
        let focus = [[1.0, 0.0], [-x, 1.0]];
        let defocus = flip_lens(focus);
        let cell = product(product(drift, &defocus), &product(drift, &focus));
        let start = [1e-3, 2e-4];
        let mut ray = start;
        for _ in 0..12 {
            track(&mut ray, &cell);
        }
        if focus == defocus { ray[0] + start[1] } else { ray[0] - start[0] + ray[1] }
    }
}

const INPUTS: &[f32] = &[0.0, -0.0, 0.1, 0.9, -1.3, 2.857, 3.5, 1e-20];

crate::case!(exact, f32 => f32);
