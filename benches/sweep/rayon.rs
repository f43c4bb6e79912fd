//! The sweep's cases as the rayon loops that a user would write instead.

mod method;
mod operators;

use gpu_ops::Result;
use method::{Case, HOST_BYTES, digest, digest_bytes};
use operators::*;
use rayon::prelude::*;

type Workload = fn(&Case) -> Result<()>;

const CASES: &[(&str, usize, Workload)] = &[
    ("map-f16", 2, |c| map(c, brighten)),
    ("map-100", 100, |c| map(c, mirror)),
    ("heavy", 16, |c| map(c, heavy)),
    ("branches", 4, |c| map(c, branches)),
    ("literal", 4, |c| map(c, weigh)),
    ("gather", 4, |c| {
        let table = f32::vec(1 << 16, 0)?;
        map(c, |x: u16| table[x as usize])
    }),
    ("recipe-map", 8, |c| map(c, |x: f64| (x + 3.0) * (x + 3.0) * 0.5)),
    ("in-place-12", 12, |c| {
        store(c, 0, |xs| {
            xs.par_iter_mut().for_each(|x| *x = turn(*x));
            xs.len()
        })
    }),
    ("in-place-zip", 8, |c| {
        let xs = f64::vec(c.most, 1)?;
        store(c, 0, |ys: &mut [f64]| {
            ys.par_iter_mut().zip(&xs).for_each(|(y, x)| *y += 0.5 * x);
            ys.len()
        })
    }),
    ("zip-unzip", 8, |c| {
        let (us, vs, ws) = (u8::vec(c.most, 0)?, f32::vec(c.most, 1)?, f64::vec(c.most, 2)?);
        let run = |(ys, zs): &mut (Vec<f32>, Vec<u8>), len| {
            let all = (&mut ys[..len], zs, &us, &vs, &ws).into_par_iter();
            all.for_each(|(y, z, &u, &v, &w)| (*y, *z) = mix(u, v, w));
            Ok(len)
        };
        let outputs = (f32::vec(c.most, 9)?, u8::vec(c.most, 9)?);
        c.sweep(outputs, run, |(ys, zs), len| Ok(digest(&ys[..len]) ^ digest(&zs[..len])))
    }),
    ("grid", 4, |c| {
        store(c, 9, |ys: &mut [u32]| {
            let [rows, columns] = grid_shape(ys.len());
            ys.par_chunks_exact_mut(columns).enumerate().for_each(|(row, ys)| {
                ys.iter_mut().enumerate().for_each(|(column, y)| *y = (row ^ column) as u32);
            });
            rows * columns
        })
    }),
    ("sum-u8", 1, |c| reduce(c, |xs| digest_bytes(&[sum(xs)], 0))),
    ("dot-f64", 8, |c| {
        let ys = f64::vec(c.most, 1)?;
        reduce(c, |xs: &[f64]| {
            digest_bytes(&[xs.par_iter().zip(&ys).map(|(x, y)| x * y).sum::<f64>()], 0)
        })
    }),
    ("argmax", 4, |c| {
        reduce(c, |xs: &[f32]| {
            let placed = xs.par_iter().copied().enumerate();
            placed.reduce(|| (0, f32::MIN), |a, b| if b.1 > a.1 { b } else { a }).0 as u64
        })
    }),
    ("bounds-12", 12, |c| {
        let none = || [9.0, -9.0].map(|x| Floats { at: [x; 3] });
        reduce(c, |xs| digest_bytes(&xs.par_iter().map(|&x| [x, x]).reduce(none, enclose), 0))
    }),
    ("moments", 4, |c| {
        // Two passes are stable too, and faster here than a division for each element.
        reduce(c, |xs: &[f32]| {
            let (wide, len) = (xs.par_iter().map(|&x| f64::from(x)), xs.len() as f64);
            let mean = wide.clone().sum::<f64>() / len;
            (wide.map(|x| (x - mean) * (x - mean)).sum::<f64>() / len * 1e6) as u64
        })
    }),
    ("stats-u8", 1, |c| {
        reduce(c, |xs: &[u8]| {
            let (sum, low, high) = (xs.par_iter().map(|&x| (u64::from(x), x, x)))
                .reduce(|| (0, 255, 0), |a, b| (a.0 + b.0, a.1.min(b.1), a.2.max(b.2)));
            sum << 16 | u64::from(low) << 8 | u64::from(high)
        })
    }),
    ("store+count-u16", 2, |c| {
        let xs = u16::vec(c.most, 0)?;
        let halve = |(y, x): (&mut u16, &u16)| {
            *y = x / 2;
            u64::from(*y > 9999)
        };
        let run = |ys: &mut Vec<u16>, len| {
            Ok((len, ys[..len].par_iter_mut().zip(&xs).map(halve).sum::<u64>()))
        };
        c.sweep(u16::vec(c.most, 9)?, run, |ys, (len, count)| Ok(digest(&ys[..len]) ^ count))
    }),
    ("recipe-sum", 8, |c| {
        reduce(c, |xs: &[f64]| {
            let energy: f64 = xs.par_iter().filter(|&&x| x > 0.0).map(|x| x * x).sum();
            // The sum of no floats is -0.0.
            digest_bytes(&[energy + 0.0], 0)
        })
    }),
    ("scan-u8", 4, |c| scan(c, |x: u8| u32::from(x % 4), false)),
    ("scan-f64", 8, |c| scan(c, |x: f64| x, true)),
    ("filter-u8", 1, |c| filter(c, |&x| bright(x))),
    ("filter-28", 28, |c| filter(c, |x: &Floats<7>| x.at[0] > 0.4)),
    ("filter-100", 100, |c| filter(c, |x: &Floats<25>| x.at[0] > 0.0)),
    ("bins-u8", 1, |c| count::<u8>(c, 256)),
    ("bins-u16", 16, |c| count::<u16>(c, 1 << 16)),
    ("scatter-f64", 8, |c| {
        let (cells, weights) = (u32::vec(c.most, 0)?, f64::vec(c.most, 1)?);
        let run = |grid: &mut Vec<f64>, len| {
            let pairs = cells[..len].par_iter().map(|&cell| cell as usize % 1000);
            add(grid, &scatter(pairs.zip(weights.par_iter().copied()), 1000));
            Ok(())
        };
        c.sweep(vec![0.0; 1000], run, |grid, ()| Ok(digest(grid)))
    }),
    ("host-map", 4, |c| map(c, root)),
    ("host-sum", 1, |c| reduce(c, |xs| digest(&[sum(xs)]))),
    ("host-filter", 1, |c| filter(c, |&x| bright(x))),
];

/// `run` says how many elements it has written.
fn store<T: Sample>(case: &Case, seed: u64, run: impl Fn(&mut [T]) -> usize) -> Result<()> {
    let run = |ys: &mut Vec<T>, len| Ok(run(&mut ys[..len]));
    case.sweep(T::vec(case.most, seed)?, run, |ys, len| Ok(digest(&ys[..len])))
}

fn map<T: Sample, U: Sample>(case: &Case, op: impl Fn(T) -> U + Sync) -> Result<()> {
    let xs = T::vec(case.most, 0)?;
    store(case, 9, |ys| {
        ys.par_iter_mut().zip(&xs).for_each(|(y, &x)| *y = op(x));
        ys.len()
    })
}

/// `run` returns the digest.
fn reduce<T: Sample>(case: &Case, run: impl Fn(&[T]) -> u64) -> Result<()> {
    case.sweep(T::vec(case.most, 0)?, |xs, len| Ok(run(&xs[..len])), |_, digest| Ok(digest))
}

fn sum(xs: &[u8]) -> u64 {
    xs.par_iter().map(|&x| u64::from(x)).sum()
}

/// rayon has no scan, so this sums chunks and then scans each from its start.
fn scan<T: Sample, U: Term>(
    case: &Case,
    lift: impl Fn(T) -> U + Sync,
    inclusive: bool,
) -> Result<()> {
    const CHUNK: usize = 1 << 16;
    let xs = T::vec(case.most, 0)?;
    store(case, 9, |ys: &mut [U]| {
        let chunks = xs[..ys.len()].par_chunks(CHUNK);
        let earlier = chunks.clone().take((ys.len() - 1) / CHUNK);
        let mut starts = vec![U::default()];
        starts.par_extend(earlier.map(|xs| xs.iter().fold(U::default(), |sum, &x| sum + lift(x))));
        (1..starts.len()).for_each(|i| starts[i] = starts[i - 1] + starts[i]);
        (ys.par_chunks_mut(CHUNK), chunks, starts).into_par_iter().for_each(|(ys, xs, mut sum)| {
            for (y, &x) in ys.iter_mut().zip(xs) {
                let before = sum;
                sum = sum + lift(x);
                *y = if inclusive { sum } else { before };
            }
        });
        ys.len()
    })
}

fn filter<T: Sample>(case: &Case, keeps: impl Fn(&T) -> bool + Sync) -> Result<()> {
    let xs = T::vec(case.most, 0)?;
    let run = |ys: &mut Vec<T>, len| {
        ys.clear();
        ys.par_extend(xs[..len].par_iter().filter(|x| keeps(x)));
        Ok(())
    };
    case.sweep(T::vec(case.most, 9)?, run, |ys, ()| Ok(digest(ys)))
}

trait Term: Sample + Default + std::ops::Add<Output = Self> {}
impl<T: Sample + Default + std::ops::Add<Output = T>> Term for T {}

fn add<T: Term>(sums: &mut [T], more: &[T]) {
    sums.iter_mut().zip(more).for_each(|(sum, &x)| *sum = *sum + x);
}

/// Each share of the input gets bins of its own.
fn scatter<T: Term>(pairs: impl IndexedParallelIterator<Item = (usize, T)>, len: usize) -> Vec<T> {
    let share = (pairs.len() / rayon::current_num_threads() / 2).max(4 * len);
    let deposit = |mut bins: Vec<T>, (bin, weight): (usize, T)| {
        bins[bin] = bins[bin] + weight;
        bins
    };
    let shares = pairs.with_min_len(share).fold(|| vec![T::default(); len], deposit);
    let merged = shares.reduce_with(|mut sums, more| {
        add(&mut sums, &more);
        sums
    });
    merged.expect("there is input")
}

fn count<T: Sample + Into<usize>>(case: &Case, bins: usize) -> Result<()> {
    let run =
        |xs: &mut Vec<T>, len| Ok(scatter(xs[..len].par_iter().map(|&x| (x.into(), 1_u64)), bins));
    case.sweep(T::vec(case.most, 0)?, run, |_, counts| Ok(digest(&counts)))
}

fn main() -> Result<()> {
    CASES.iter().try_for_each(|&(name, bytes, workload)| {
        Case::chosen(format!("sweep-cpu-{name}"), "rayon", bytes, HOST_BYTES)
            .map_or(Ok(()), |case| workload(&case))
    })
}
