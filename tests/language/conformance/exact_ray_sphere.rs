//! Option with `?`, if let, let-else, map and unwrap_or in a ray-sphere intersection.

#[gpu_ops::gpu]
mod code {
    fn roots(half_b: f64, c: f64) -> Option<(f64, f64)> {
        let disc = half_b * half_b - c;
        if disc >= 0.0 { Some((-half_b - disc.sqrt(), -half_b + disc.sqrt())) } else { None }
    }

    fn first_hit(height: f64, centre: f64, radius: f64) -> Option<f64> {
        let (near, far) = roots(-centre, centre * centre + height * height - radius * radius)?;
        if near > 0.0 {
            return Some(near);
        }
        (far > 0.0).then_some(far)
    }

    pub fn case(x: f64) -> f64 {
        let Some(wall) = first_hit(x, 0.0, 5.0) else {
            return -1.0;
        };
        let mut path = wall;
        if let Some(target) = first_hit(x, 3.0, 1.0) {
            path = target;
        }
        let behind = first_hit(x, -3.0, 2.0).is_none();
        path + first_hit(x, 2.0, 0.5).map(|t| t * 0.1).unwrap_or(100.0)
            + if behind { 0.5 } else { 0.0 }
    }
}

const INPUTS: &[f64] = &[0.0, 0.3, 0.5, -0.9, 1.0, 4.999, 5.0, 6.0, f64::INFINITY, f64::NAN];

crate::case!(exact, f64 => f64);
