//! The CPU's workloads as the rayon loops that a user would write instead.

mod timing;

use rayon::prelude::*;
use std::convert::Infallible;
use std::hint::black_box;
use timing::{CPU_SIDE, STENCIL_STEPS, cpu_input, is_chosen, time};

fn main() -> Result<(), Infallible> {
    let input = cpu_input();
    let (add, scale, shift) = black_box((3.0, 0.5, -1.0));
    let chain = move |x: f32| (x + add) * (x + add) * scale + shift;
    if is_chosen("cpu-chain") {
        let mut output = vec![0.0; input.len()];
        time("cpu-chain", "rayon", || {
            output.par_iter_mut().zip(&input).for_each(|(y, &x)| *y = chain(x));
            Ok::<_, Infallible>(())
        })?;
        assert_eq!(black_box(output).last().copied(), input.last().copied().map(chain));
    }
    if is_chosen("cpu-sum") {
        let sum = || Ok::<f32, Infallible>(black_box(input.par_iter().map(|&x| chain(x)).sum()));
        assert!(time("cpu-sum", "rayon", sum)?.is_normal());
    }
    if is_chosen("cpu-trap") {
        trap(&input[..1 << 14])?;
    }
    if is_chosen("cpu-heat") {
        heat(&input[..CPU_SIDE * CPU_SIDE])?;
    }
    Ok(())
}

/// The outermost cells are left as they are.
fn heat(input: &[f32]) -> Result<(), Infallible> {
    const SIDE: usize = CPU_SIDE;
    let (mut now, mut next) = (input.to_vec(), input.to_vec());
    time("cpu-heat", "rayon", || {
        for _ in 0..STENCIL_STEPS {
            next.par_chunks_mut(SIDE).enumerate().skip(1).take(SIDE - 2).for_each(|(y, out)| {
                let [north, row, south] = [y - 1, y, y + 1].map(|y| &now[y * SIDE..][..SIDE]);
                let out = &mut out[..SIDE];
                for x in 1..SIDE - 1 {
                    out[x] = 0.1_f32
                        .mul_add(north[x] + south[x] + row[x - 1] + row[x + 1], 0.6 * row[x]);
                }
            });
            std::mem::swap(&mut now, &mut next);
        }
        Ok::<_, Infallible>(())
    })?;
    // The input's teeth have been smoothed: each fell by nearly 1 from one cell to the next.
    let middle = &now[SIDE * SIDE / 2..][100..SIDE - 100];
    assert!(middle.windows(2).all(|pair| (pair[0] - pair[1]).abs() < 0.01));
    Ok(())
}

enum Subsystem {
    Quadrupole(f32),
    Endcap(f32),
    Drag(f32),
    Drift(f32),
}

struct Ion {
    pos: [f32; 3],
    vel: [f32; 3],
    qm: f32,
}

impl Ion {
    fn pass(&mut self, subsystem: &Subsystem) {
        match *subsystem {
            Subsystem::Quadrupole(k) => {
                self.vel[0] -= k * self.qm * self.pos[0];
                self.vel[1] += k * self.qm * self.pos[1];
            }
            Subsystem::Endcap(k) => self.vel[2] -= k * self.qm * self.pos[2],
            Subsystem::Drag(k) => self.vel = self.vel.map(|v| v * k),
            Subsystem::Drift(k) => (0..3).for_each(|axis| self.pos[axis] += self.vel[axis] * k),
        }
    }
}

fn trap(input: &[f32]) -> Result<(), Infallible> {
    use Subsystem::*;
    let half = |[a, b, c, d]: [f32; 4]| [Quadrupole(a), Endcap(b), Drag(c), Drift(d)];
    let halves = [[1e-3, 2e-3, 0.9999, 1e-3], [-1e-3, 1e-3, 0.9998, 1e-3]];
    let trap = black_box(Vec::from_iter(halves.into_iter().flat_map(half)));
    let mut ions = Vec::from_iter(input.iter().map(|&x| Ion { pos: [x; 3], vel: [x; 3], qm: x }));
    time("cpu-trap", "rayon", || {
        let step = |ion: &mut Ion| trap.iter().for_each(|subsystem| ion.pass(subsystem));
        ions.par_iter_mut().for_each(|ion| (0..1000).for_each(|_| step(ion)));
        Ok::<_, Infallible>(())
    })?;
    assert!(ions.iter().all(|ion| ion.pos[2].is_normal() && ion.pos[2] != ion.qm));
    Ok(())
}
