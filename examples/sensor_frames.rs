//! Calibrates camera frames, and gets their statistics and histogram from the same pass.

use gpu_ops::prelude::*;
use gpu_ops::stages::{ArgMax, Count, Filter, Grid, Histogram, Min, Moments, Store};

const SIDE: usize = 1024;
#[gpu]
const SATURATED: u16 = 4095;
const BINS: usize = 12;

/// Noise in `0.0..1.0` that depends only on its seed.
#[gpu]
fn noise(seed: u64) -> f32 {
    let z = seed.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    (z >> 40) as f32 / 16_777_216.0
}

/// The level that each pixel reads in the dark.
#[gpu]
fn dark_level(pixel: u64) -> f32 {
    90.0 + 20.0 * noise(pixel)
}

/// Stands in for the camera: a spot of light that drifts and brightens.
#[gpu_operator]
fn expose(at: [u64; 2], #[param] frame: u64, #[index] pixel: u64) -> u16 {
    let (dy, dx) = (at[0] as f32 - 500.0, at[1] as f32 - 300.0 - 100.0 * frame as f32);
    let light = (2400.0 + 600.0 * frame as f32) * (-(dx * dx + dy * dy) / 60_000.0).exp();
    let grain = 30.0 * noise(pixel + ((frame + 1) << 32));
    ((dark_level(pixel) + light + grain) as u16).min(SATURATED)
}

/// Counts become electrons. A saturated pixel has no known value.
#[gpu_operator]
fn calibrate(counts: u16, dark: f32, #[param] gain: f32) -> f32 {
    if counts == SATURATED { f32::NAN } else { (counts as f32 - dark) * gain }
}

fn main() -> gpu_ops::Result<()> {
    let device = Device::auto()?;
    let pixels = Grid { shape: [SIDE, SIDE] };
    let dark = pipeline![pixels as Grid<2>, |_at: [u64; 2], #[index] i: u64| dark_level(i)];
    let dark = dark.run(&device)?;
    let mut image = device.zeros::<f32>(SIDE * SIDE)?;

    // One kernel reads each frame once, and feeds all six sinks.
    let analyse = pipeline![
        Calibrate { gain: 1.5 },
        (
            Store,
            [Filter(|e: f32| e.is_nan()), Count],
            [Filter(|e: f32| !e.is_nan()), Moments],
            Min,
            ArgMax,
            Histogram::new(0.0..6000.0, BINS)?,
        ),
    ];

    println!("On {device}, in electrons:");
    println!("frame    mean   sigma    min     max  at row, column  saturated  histogram (log)");
    for frame in 0..5 {
        let counts = pipeline![pixels as Grid<2>, Expose { frame }].run(&device)?;
        let results = analyse.run_into((&counts, &dark), &mut image)?;
        let ((), saturated, spread, min, peak, histogram) = results.to_host()?;

        let (Some(min), Some((at, max))) = (min, peak) else { continue };
        let (mean, sigma) = (spread.mean(), spread.variance().sqrt());
        let (row, column) = (at as usize / SIDE, at as usize % SIDE);
        let bars: String = histogram.into_iter().map(bar).collect();
        print!("{frame:5} {mean:7.1} {sigma:7.1} {min:6.1} {max:7.1} ");
        println!("{row:7},{column:7} {saturated:10}  {bars}");
    }
    Ok(())
}

fn bar(count: u64) -> char {
    const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    count.checked_ilog2().map_or(' ', |bits| BARS[(bits as usize).saturating_sub(11).min(7)])
}
