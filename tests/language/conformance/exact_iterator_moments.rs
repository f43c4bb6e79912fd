//! Iterator chains over arrays and ranges: map/sum, zip, enumerate, filter/count and fold, in sequential order.

#[gpu_ops::gpu]
mod code {
    const NODES: [f32; 5] = [-0.906_18, -0.538_469, 0.0, 0.538_469, 0.906_18];
    const WEIGHTS: [f32; 5] = [0.236_927, 0.478_629, 0.568_889, 0.478_629, 0.236_927];

    pub fn case(x: f32) -> f32 {
        let samples = NODES.map(|t| 1.0 / (1.0 + (t - x) * (t - x)));
        let integral: f32 = samples.iter().zip(WEIGHTS.iter()).map(|(f, w)| f * w).sum();
        let centroid = samples.iter().enumerate().map(|(i, &f)| i as f32 * f).sum::<f32>();
        let bright = samples.iter().filter(|&&f| f > 0.6).count();
        let fraction = (1..=6).rev().fold(1.0, |tail, k| k as f32 + x * x / tail);
        integral + centroid / samples.len() as f32 + bright as f32 + 1.0 / fraction
    }
}

const INPUTS: &[f32] = &[0.0, -0.0, 0.3, -0.538_469, 1.0, -1.7, 25.0, 1e10, 1e-30];

crate::case!(exact, f32 => f32);
