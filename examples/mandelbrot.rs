//! Draws the Mandelbrot set, then measures its area on a far finer grid without storing a point.

use gpu_ops::prelude::*;
use gpu_ops::stages::{Count, Filter, Grid};
use std::time::Instant;

#[gpu]
#[derive(Clone, Copy)]
struct Point {
    re: f32,
    im: f32,
}

/// The centre of a cell, in a grid that covers -2..1 by -1.25..1.25.
#[gpu_operator]
fn locate(cell: [u64; 2], #[param] rows: usize, #[param] columns: usize) -> Point {
    let (y, x) = ((cell[0] as f32 + 0.5) / rows as f32, (cell[1] as f32 + 0.5) / columns as f32);
    Point { re: 3.0 * x - 2.0, im: 2.5 * y - 1.25 }
}

/// The step at which the orbit of `c` leaves, if it does.
#[gpu_operator]
fn escape(c: Point, #[param] steps: u32) -> Option<u32> {
    let mut z = c;
    for step in 0..steps {
        if z.re * z.re + z.im * z.im > 4.0 {
            return Some(step);
        }
        z = Point { re: z.re * z.re - z.im * z.im + c.re, im: 2.0 * z.re * z.im + c.im };
    }
    None
}

#[gpu_operator]
fn shade(escaped: Option<u32>) -> char {
    match escaped {
        None => '@',
        Some(step) => [' ', '.', ':', '-', '+', '*'][(step as usize / 3).min(5)],
    }
}

pipeline!(Orbits = <Grid<2>, Locate, Escape>);

fn orbits(rows: usize, columns: usize) -> Orbits {
    Orbits::new(Grid { shape: [rows, columns] }, Locate { rows, columns }, Escape { steps: 1000 })
}

fn main() -> gpu_ops::Result<()> {
    let device = Device::auto()?;
    let picture = pipeline![orbits(27, 78) as Orbits, Shade].run(&device)?;
    for row in picture.to_vec()?.chunks(78) {
        println!("{}", String::from_iter(row).trim_end());
    }

    let side = if device.is_gpu() { 16_384 } else { 1024 };
    let count_inside = pipeline![
        orbits(side, side) as Orbits,
        Filter(|escaped: Option<u32>| escaped.is_none()),
        Count,
    ];
    let start = Instant::now();
    let inside = count_inside.run(&device)?.get()?;
    let area = 3.0 * 2.5 * inside as f64 / (side * side) as f64;
    println!("Area {area:.4}, from {side} x {side} points in {:.0?} on {device}", start.elapsed());
    Ok(())
}
