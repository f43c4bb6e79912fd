//! The ways to run an operator's CUDA.

use crate::{Answer, Error, Input, Outcome, Panic, Spec};
use gpu_ops::{Device, Elementwise, Fused, Operator, Pipeline};
use gpu_ops_kernels::{Arch, Nvrtc};

/// A GPU reports only the lowest element that fails, so each fault takes a run, of this many.
const WINDOW: usize = 300;

/// What to do with the CUDA.
#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    /// Run it on the host, through g++ and its undefined-behaviour sanitizer.
    Emulate,
    /// Only compile it with NVRTC, for an H100.
    Nvrtc,
    /// Run it on the first GPU.
    Gpu,
}

impl std::str::FromStr for Mode {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        match name {
            "emulate" => Ok(Self::Emulate),
            "nvrtc" => Ok(Self::Nvrtc),
            "gpu" => Ok(Self::Gpu),
            _ => Err(format!("`{name}` is not `emulate`, `nvrtc` or `gpu`").into()),
        }
    }
}

/// Cases that share one operator, so that one compilation serves them all.
pub struct Batch {
    pub(crate) cases: &'static [Spec],
    pub(crate) rust: fn(Input) -> Answer,
    operator: Box<dyn Cuda>,
}

trait Cuda: Sync {
    fn text(&self) -> gpu_ops::Result<String>;
    fn emulate(&self, inputs: &[Input]) -> Vec<Outcome>;
    fn launch(&self, device: &Device, inputs: &[Input]) -> gpu_ops::Result<Vec<Answer>>;
}

impl<Op: Operator<Input, Output = Answer> + Elementwise + Copy + Sync> Cuda for Op {
    fn text(&self) -> gpu_ops::Result<String> {
        Fused::new(*self, &[]).cuda::<Input>()
    }

    fn emulate(&self, inputs: &[Input]) -> Vec<Outcome> {
        let results = gpu_ops_suite::emulate(self, inputs).into_iter();
        results
            .map(|result| result.map_err(|it| Panic { message: it.message, at: it.at }))
            .collect()
    }

    fn launch(&self, device: &Device, inputs: &[Input]) -> gpu_ops::Result<Vec<Answer>> {
        Fused::new(*self, &[]).apply(device, inputs)
    }
}

impl Batch {
    /// An operator, the function that it was made of, and the cases that it chooses among.
    pub fn new<Op>(operator: Op, rust: fn(Input) -> Answer, cases: &'static [Spec]) -> Self
    where
        Op: Operator<Input, Output = Answer> + Elementwise + Copy + Sync + 'static,
    {
        Self { cases, rust, operator: Box::new(operator) }
    }

    /// An outcome for each input, unless the mode only compiles.
    pub(crate) fn run(&self, mode: Mode, inputs: &[Input]) -> Result<Vec<Outcome>, Error> {
        match mode {
            Mode::Emulate => Ok(self.operator.emulate(inputs)),
            Mode::Gpu => self.launch(&Device::cuda(0)?, inputs),
            Mode::Nvrtc => {
                Nvrtc::find()?.compile(&self.operator.text()?, Arch(90))?;
                Ok(Vec::new())
            }
        }
    }

    /// Finds the faults in order, then runs the other inputs together. That run would fail if a
    /// fault had ever been reported in place of a lower one.
    fn launch(&self, device: &Device, inputs: &[Input]) -> Result<Vec<Outcome>, Error> {
        let mut outcomes: Vec<Outcome> = Vec::new();
        while outcomes.len() < inputs.len() {
            let (start, end) = (outcomes.len(), inputs.len().min(outcomes.len() + WINDOW));
            match self.operator.launch(device, &inputs[start..end]) {
                Ok(_) => outcomes.resize(end, Ok([0; 2])),
                Err(gpu_ops::Error::Fault(fault)) => {
                    outcomes.resize(start + fault.index as usize, Ok([0; 2]));
                    let at = format!("{}:{}", fault.file, fault.line);
                    outcomes.push(Err(Panic { message: fault.message, at }));
                }
                Err(error) => return Err(error.into()),
            }
        }
        let passing = inputs.iter().zip(&outcomes).filter(|pair| pair.1.is_ok());
        let answers =
            self.operator.launch(device, &passing.map(|pair| *pair.0).collect::<Vec<_>>())?;
        outcomes.iter_mut().flatten().zip(answers).for_each(|(slot, answer)| *slot = answer);
        Ok(outcomes)
    }
}
