//! Planck band integral with a closure passed as `impl Fn`: exp_m1, ln_1p, log10, log(base), tanh, negative powi.

#[gpu_ops::gpu]
mod code {
    fn midpoint(f: impl Fn(f64) -> f64, lo: f64, hi: f64, n: u32) -> f64 {
        let h = (hi - lo) / n as f64;
        h * (0..n).map(|i| f(lo + (i as f64 + 0.5) * h)).sum::<f64>()
    }

    pub fn case(x: f32) -> f64 {
        const C2: f64 = 14_387.77;
        let kelvin = f64::from(x);
        let radiance = |λ: f64| λ.powi(-5) / (C2 / (λ * kelvin)).exp_m1();
        let band = midpoint(radiance, 3.0, 5.0, 16);
        40.0 + band.log10() + band.ln_1p() + kelvin.log(3.0) + (kelvin / 1000.0).tanh()
    }
}

const INPUTS: &[f32] = &[77.0, 273.15, 300.0, 1000.0, 5772.0, 1e6, 1e12];

crate::case!(approx, f32 => f64);
