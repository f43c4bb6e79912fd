//! Kepler's equation by Newton iteration in f64: sin, cos, atan2, powi, powf and to_radians.

#[gpu_ops::gpu]
mod code {
    const ECCENTRICITY: f64 = 0.31;

    pub fn case(x: f64) -> f64 {
        let mean = x.to_radians();
        let mut anomaly = mean;
        for _ in 0..8 {
            anomaly -= (anomaly - ECCENTRICITY * anomaly.sin() - mean)
                / (1.0 - ECCENTRICITY * anomaly.cos());
        }
        let minor = (1.0 - ECCENTRICITY.powi(2)).sqrt();
        let ν = (minor * anomaly.sin()).atan2(anomaly.cos() - ECCENTRICITY);
        let r = 1.0 - ECCENTRICITY * anomaly.cos();
        std::f64::consts::TAU + ν + r.powf(-1.5)
    }
}

const INPUTS: &[f64] = &[0.0, 1e-9, 1.0, 45.0, 90.0, -90.0, 135.0, 179.0, -170.0, 400.0];

crate::case!(approx, f64 => f64);
