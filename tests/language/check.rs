//! Runs an operator every way that it can run, against a direct call of its function.

use gpu_ops::prelude::*;
use gpu_ops::{Context, Fused, Operator};
use gpu_ops_kernels::{Arch, Nvrtc};
use gpu_ops_suite::{Outcome, emulate};
use std::fmt::Debug;

/// The relative error allowed where a case calls transcendental functions, in units of `EPSILON`.
pub const APPROXIMATE: f64 = 16.0;

/// Equal bits, or both NaN, or no further apart than the tolerance.
pub trait Agrees: Element + Debug {
    fn agrees(self, expected: Self, tolerance: f64) -> bool;
}

macro_rules! agrees {
    (floats: $($float:ty)*; others: $($other:ty)*) => {
        $(impl Agrees for $float {
            fn agrees(self, expected: Self, tolerance: f64) -> bool {
                let is_close = (self - expected).abs() < tolerance as Self * Self::EPSILON * expected.abs();
                self.to_bits() == expected.to_bits() || (self.is_nan() && expected.is_nan()) || is_close
            }
        })*
        $(impl Agrees for $other {
            fn agrees(self, expected: Self, _: f64) -> bool {
                self == expected
            }
        })*
    };
}
agrees!(floats: f32 f64; others: bool u8 i32 u32 i64 u64);

impl<T: Agrees, const N: usize> Agrees for [T; N] {
    fn agrees(self, expected: Self, tolerance: f64) -> bool {
        self.into_iter().zip(expected).all(|(a, b)| a.agrees(b, tolerance))
    }
}

/// Any operator, as a single stage.
#[gpu_operator]
struct Whole<A>(A);

#[gpu_operator]
impl<A> Whole<A> {
    fn apply<In>(&self, x: In, #[context] context: &mut Context) -> A::Output
    where
        A: Operator<In>,
    {
        self.0.call(x, context)
    }
}

/// Where an operator runs.
pub enum Runner {
    On(Device),
    /// Its CUDA, under g++.
    Emulated,
}

impl Runner {
    pub fn run<In: Element, Op>(
        &self,
        operator: Op,
        inputs: &[In],
    ) -> Result<Vec<Op::Output>, Box<dyn std::error::Error>>
    where
        Op: Operator<In, Output: Element> + Sync,
    {
        let Self::On(device) = self else {
            let results = emulate(&operator, inputs);
            Nvrtc::find()?.compile(&Fused::new(Whole(operator), &[]).cuda::<In>()?, Arch(90))?;
            return results
                .into_iter()
                .map(|result| {
                    result.map_err(|fault| {
                        describe(&fault.message, &fault.operator, &fault.at, fault.index).into()
                    })
                })
                .collect();
        };
        Fused::new(Whole(operator), &[]).apply(device, inputs).map_err(|error| match error {
            gpu_ops::Error::Fault(it) => {
                describe(&it.message, &it.operator, &format!("{}:{}", it.file, it.line), it.index)
                    .into()
            }
            other => other.into(),
        })
    }

    pub fn check<In: Element + Debug, Op>(
        &self,
        operator: Op,
        reference: impl Fn(In) -> Op::Output,
        inputs: &[In],
        tolerance: f64,
    ) -> Outcome
    where
        Op: Operator<In, Output: Agrees> + Sync,
    {
        for (&input, found) in inputs.iter().zip(self.run(operator, inputs)?) {
            let expected = reference(input);
            assert!(
                found.agrees(expected, tolerance),
                "for {input:?}, expected {expected:?} and found {found:?}"
            );
        }
        Ok(())
    }
}

/// A fault, in one form for every runner.
pub fn describe(message: &str, operator: &str, at: &str, index: u64) -> String {
    format!("{operator} on element {index} at {at}: {message}")
}

/// Makes a test on each runner of each `fn name(&Runner) -> Outcome`.
#[macro_export]
macro_rules! on_every_runner {
    ($($test:ident),+ $(,)?) => {
        $crate::on_every_runner!(@in cpu, Runner::On(gpu_ops::Device::cpu()), cfg(test), $($test)+);
        $crate::on_every_runner!(@in emulated, Runner::Emulated, cfg(test), $($test)+);
        $crate::on_every_runner!(@in gpu, Runner::On(gpu_ops_suite::gpu()), ignore = "needs a GPU", $($test)+);
    };
    (@in $module:ident, $runner:expr, $attribute:meta, $($test:ident)+) => {
        mod $module {
            use $crate::check::Runner;

            $(#[test]
            #[$attribute]
            fn $test() -> gpu_ops_suite::Outcome {
                super::$test(&$runner)
            })+
        }
    };
}

/// Tests `code::case` on `INPUTS`.
#[macro_export]
macro_rules! case {
    (exact, $In:ty => $Out:ty) => { $crate::case!(0.0, $In => $Out); };
    (approx, $In:ty => $Out:ty) => { $crate::case!($crate::check::APPROXIMATE, $In => $Out); };
    ($tolerance:expr, $In:ty => $Out:ty) => {
        #[gpu_ops::gpu_operator]
        fn under_test(x: $In) -> $Out {
            code::case(x)
        }

        fn agrees_with_rustc(runner: &$crate::check::Runner) -> gpu_ops_suite::Outcome {
            runner.check(UnderTest, code::case, INPUTS, $tolerance)
        }

        $crate::on_every_runner!(agrees_with_rustc);
    };
}
