//! Times many kinds of pipeline at many lengths, on both back ends. See docs/sweep.md.

mod method;
mod operators;

use gpu_ops::factory::Recipe;
use gpu_ops::prelude::*;
use gpu_ops::stages::*;
use gpu_ops::{Result, Table};
use half::f16;
use method::{Case, DEVICE_BYTES, HOST_BYTES, digest, digest_bytes, ends};
use operators::*;

type Workload = fn(&Bench) -> Result<()>;

/// Each case's name, the bytes of its widest element (or more, if it is slow), and its work.
const CASES: &[(&str, usize, Workload)] = &[
    ("map-f16", 2, |b| b.map::<f16, _>(|xs, ys| pipeline![Brighten].run_into(xs, ys))),
    ("map-100", 100, |b| b.map::<Floats<25>, _>(|xs, ys| pipeline![Mirror].run_into(xs, ys))),
    ("heavy", 16, |b| b.map::<f32, _>(|xs, ys| pipeline![Heavy].run_into(xs, ys))),
    ("branches", 4, |b| b.map::<u32, _>(|xs, ys| pipeline![Branches].run_into(xs, ys))),
    ("literal", 4, |b| b.map::<u8, _>(|xs, ys| pipeline![Weigh].run_into(xs, ys))),
    ("gather", 4, |b| {
        let table = Table::upload(&b.device, &f32::vec(1 << 16, 0)?, [1 << 16])?;
        let gather = pipeline![LookUp { table }];
        b.map::<u16, _>(|xs, ys| gather.run_into(xs, ys))
    }),
    ("recipe-map", 8, |b| {
        let stages =
            "stages = [{ offset = { amount = 3 } }, 'square', { scale = { factor = 0.5 } }]";
        let cubic = Recipe::from_toml(stages)?.build::<f64>()?;
        b.map::<f64, f64>(|xs, ys| cubic.run_into(xs, ys).map(drop))
    }),
    ("in-place-12", 12, |b| {
        b.store(b.input::<Floats<3>>(0)?, |xs, len| {
            pipeline![Turn].run_in_place(xs.slice_mut(..len)?).map(|()| len)
        })
    }),
    ("in-place-zip", 8, |b| {
        let (xs, axpy) = (b.input::<f64>(1)?, pipeline![|y: f64, x: f64| 0.5 * x + y]);
        b.store(b.input::<f64>(0)?, |ys, len| {
            axpy.run_in_place((ys.slice_mut(..len)?, xs.slice(..len)?)).map(|()| len)
        })
    }),
    ("zip-unzip", 8, |b| {
        let (us, vs, ws) = (b.input::<u8>(0)?, b.input::<f32>(1)?, b.input::<f64>(2)?);
        let run = |(ys, zs): &mut (Buffer<f32>, Buffer<u8>), len| {
            let from = (us.slice(..len)?, vs.slice(..len)?, ws.slice(..len)?);
            pipeline![Mix].run_into(from, (ys.slice_mut(..len)?, zs.slice_mut(..len)?))?;
            b.device.wait().map(|()| len)
        };
        let outputs = (b.output()?, b.output()?);
        b.case.sweep(outputs, run, |(ys, zs), len| Ok(digest_of(ys, len)? ^ digest_of(zs, len)?))
    }),
    ("grid", 4, |b| {
        b.store(b.output::<u32>()?, |ys, len| {
            let shape = grid_shape(len);
            let cells = shape[0] * shape[1];
            let pattern = pipeline![Grid { shape }, |at: [u64; 2]| (at[0] ^ at[1]) as u32];
            pattern.run_into(&b.device, ys.slice_mut(..cells)?).map(|()| cells)
        })
    }),
    ("sum-u8", 1, |b| b.reduce(|xs| Ok(digest_bytes(&[sum().run(xs)?.get()?], 0)))),
    ("dot-f64", 8, |b| {
        let (ys, dot) = (b.input::<f64>(1)?, pipeline![|x: f64, y: f64| x * y, Total]);
        b.reduce::<f64>(|xs| Ok(digest_bytes(&[dot.run((xs, ys.slice(..xs.len())?))?.get()?], 0)))
    }),
    ("argmax", 4, |b| {
        b.reduce::<f32>(|xs| Ok(pipeline![ArgMax].run(xs)?.get()?.map_or(0, |(at, _)| at)))
    }),
    ("bounds-12", 12, |b| {
        let bounds = pipeline![|x: Floats<3>| [x, x], Reduce(Enclose)];
        b.reduce::<Floats<3>>(|xs| Ok(bounds.run(xs)?.get()?.map_or(0, |it| digest_bytes(&it, 0))))
    }),
    ("moments", 4, |b| {
        b.reduce::<f32>(|xs| Ok((pipeline![Moments].run(xs)?.get()?.variance() * 1e6) as u64))
    }),
    ("stats-u8", 1, |b| {
        let stats = pipeline![|x: u8| x, ([|x: u8| x as u64, Total], Min, Max)];
        b.reduce::<u8>(|xs| {
            let (sum, low, high) = stats.run(xs)?.to_host()?;
            Ok([low, high].into_iter().flatten().fold(sum, |all, x| all << 8 | u64::from(x)))
        })
    }),
    ("store+count-u16", 2, |b| {
        let xs = b.input::<u16>(0)?;
        let halve = pipeline![|x: u16| x / 2, (Store, [Filter(|x: u16| x > 9999), Count])];
        let run = |ys: &mut Buffer<u16>, len| {
            let count = halve.run_into(xs.slice(..len)?, ys.slice_mut(..len)?)?.1;
            b.device.wait()?;
            Ok((len, count.get()?))
        };
        b.case.sweep(b.output()?, run, |ys, (len, count)| Ok(digest_of(ys, len)? ^ count))
    }),
    ("recipe-sum", 8, |b| {
        let stages = "stages = [{ filter = 'is_positive' }, 'square', 'total']";
        let energy = Recipe::from_toml(stages)?.build::<f64>()?;
        b.reduce(|xs| Ok(digest_bytes(&[energy.run(xs)?.get::<Scalar<f64>>(0)?.get()?], 0)))
    }),
    ("scan-u8", 4, |b| {
        let offsets = pipeline![|x: u8| x as u32 % 4, ExclusiveScan(Plus, 0_u32)];
        b.map::<u8, _>(|xs, ys| offsets.run_into(xs, ys))
    }),
    ("scan-f64", 8, |b| b.map::<f64, _>(|xs, ys| pipeline![Scan(Plus)].run_into(xs, ys))),
    ("filter-u8", 1, |b| b.filter::<u8>(|xs, ys| pipeline![Filter(Bright)].run_into(xs, ys))),
    ("filter-28", 28, |b| {
        let few = pipeline![Filter(|x: Floats<7>| x.at[0] > 0.4)];
        b.filter::<Floats<7>>(|xs, ys| few.run_into(xs, ys))
    }),
    ("filter-100", 100, |b| {
        let half = pipeline![Filter(|x: Floats<25>| x.at[0] > 0.0)];
        b.filter::<Floats<25>>(|xs, ys| half.run_into(xs, ys))
    }),
    ("bins-u8", 1, |b| b.count::<u8>(|xs| pipeline![|x: u8| x, CountBins { len: 256 }].run(xs))),
    ("bins-u16", 16, |b| {
        b.count::<u16>(|xs| pipeline![|x: u16| x, CountBins { len: 1 << 16 }].run(xs))
    }),
    ("scatter-f64", 8, |b| {
        let (cells, weights) = (b.input::<u32>(0)?, b.input::<f64>(1)?);
        let deposit =
            pipeline![|cell: u32, w: f64| (cell % 1000, w), UnorderedScatterAdd { len: 1000 }];
        b.store(b.device.zeros::<f64>(1000)?, |grid, len| {
            deposit.run_into((cells.slice(..len)?, weights.slice(..len)?), grid).map(|()| 1000)
        })
    }),
    ("host-map", 4, |b| {
        b.host(|xs, ys| pipeline![Root].apply_into(&b.device, xs, ys).map(|()| xs.len()))
    }),
    ("host-sum", 1, |b| {
        b.host(|xs, ys| sum().apply(&b.device, xs).map(|sum| ys[0] = sum).map(|()| 1))
    }),
    ("host-filter", 1, |b| {
        b.host(|xs, ys| Ok(pipeline![Filter(Bright)].apply_into(&b.device, xs, ys)? as usize))
    }),
];

#[gpu_operator]
fn look_up(x: u16, #[param] table: &Table<f32>) -> f32 {
    table[[x as usize]]
}

#[gpu_operator(register)]
fn is_positive(x: f64) -> bool {
    x > 0.0
}

#[gpu_operator]
fn extend(x: u8) -> u64 {
    x as u64
}

pipeline!(Sum = <Extend, Total>);

fn sum() -> Sum {
    Sum::new(Extend, Total)
}

struct Bench {
    case: Case,
    device: Device,
}

type From<'a, T> = gpu_ops::Slice<'a, T>;
type To<'a, T> = gpu_ops::SliceMut<'a, T>;

impl Bench {
    fn input<T: Sample>(&self, seed: u64) -> Result<Buffer<T>> {
        T::buffer(&self.device, self.case.most, seed)
    }

    fn output<T: Sample>(&self) -> Result<Buffer<T>> {
        self.input(9)
    }

    /// `run` says how many elements of `ys` it has written.
    fn store<T: Sample>(
        &self,
        ys: Buffer<T>,
        run: impl Fn(&mut Buffer<T>, usize) -> Result<usize>,
    ) -> Result<()> {
        let run = |ys: &mut _, len| run(ys, len).and_then(|len| self.device.wait().map(|()| len));
        self.case.sweep(ys, run, digest_of)
    }

    fn map<T: Sample, U: Sample>(&self, run: impl Fn(From<T>, To<U>) -> Result<()>) -> Result<()> {
        let xs = self.input(0)?;
        self.store(self.output()?, |ys, len| {
            run(xs.slice(..len)?, ys.slice_mut(..len)?).map(|()| len)
        })
    }

    fn filter<T: Sample>(&self, run: impl Fn(From<T>, To<T>) -> Result<Scalar<u64>>) -> Result<()> {
        let xs = self.input(0)?;
        self.store(self.output()?, |ys, len| {
            Ok(run(xs.slice(..len)?, ys.slice_mut(..len)?)?.get()? as usize)
        })
    }

    /// `run` returns the digest.
    fn reduce<T: Sample>(&self, run: impl Fn(From<T>) -> Result<u64>) -> Result<()> {
        self.case.sweep(self.input(0)?, |xs, len| run(xs.slice(..len)?), |_, digest| Ok(digest))
    }

    fn count<T: Sample>(&self, run: impl Fn(From<T>) -> Result<Buffer<u64>>) -> Result<()> {
        let run = |xs: &mut Buffer<T>, len| {
            run(xs.slice(..len)?).and_then(|counts| self.device.wait().map(|()| counts))
        };
        self.case.sweep(self.input(0)?, run, |_, counts| digest_of(&counts, counts.len()))
    }

    fn host<T: Sample>(&self, run: impl Fn(&[u8], &mut [T]) -> Result<usize>) -> Result<()> {
        let (xs, ys) = (u8::vec(self.case.most, 0)?, T::vec(self.case.most, 9)?);
        let run = |ys: &mut Vec<T>, len| run(&xs[..len], &mut ys[..len]);
        self.case.sweep(ys, run, |ys, len| Ok(digest(&ys[..len])))
    }
}

/// The [`digest`] of the first `len` elements.
fn digest_of<T: Sample>(buffer: &Buffer<T>, len: usize) -> Result<u64> {
    let add = |hash, end| Ok(digest_bytes(&buffer.slice(end)?.to_vec()?, hash));
    ends(len).into_iter().try_fold(len as u64, add)
}

fn main() -> Result<()> {
    // Holding the device keeps its memory and queue from one case to the next.
    let mut gpu = None;
    for side in ["cpu", "gpu"] {
        for &(name, bytes, workload) in CASES {
            let on_host = side == "cpu" || name.starts_with("host");
            let budget = if on_host { HOST_BYTES } else { DEVICE_BYTES };
            let name = format!("sweep-{side}-{name}");
            if std::env::args().any(|argument| argument == "--list") {
                println!("{name}");
            } else if let Some(case) = Case::chosen(name, "gpu-ops", bytes, budget) {
                if side == "gpu" && gpu.is_none() {
                    gpu = Some(Device::cuda(0)?);
                }
                workload(&Bench { case, device: gpu.clone().unwrap_or_else(Device::cpu) })?;
            }
        }
    }
    Ok(())
}
