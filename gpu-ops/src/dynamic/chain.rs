//! A list of erased stages, and the sinks that it ends in.

use super::erased::{AnySink, AnyTransform, Part, State};
use super::{DynSteps, Results};
use crate::cpu::{Tile, Tiling};
use crate::encoder::Encoder;
use crate::pipeline::{Description, Run, Targets, Writer};
use crate::stages::Store;
use crate::{Result, Value};
use gpu_ops_kernels::{Layout, Type, type_id};
use std::any::Any;

/// On the device it is `Then<stages.., Tuple<sinks..>>`, which lowers as any pipeline's type does.
pub struct Chain {
    stages: Vec<Box<dyn AnyTransform>>,
    sinks: Vec<Box<dyn AnySink>>,
    /// The id and layout of the whole, and those of the tuple.
    whole: (u64, Layout),
    tuple: (u64, Layout),
}

/// The state of each stage, and of each sink.
type States = (Vec<State>, Vec<State>);

fn record(name: &str, fields: impl Iterator<Item = (u64, Layout)>) -> (u64, Layout) {
    let (ids, layouts): (Vec<_>, Vec<_>) = fields.unzip();
    (type_id(name, &ids), Layout::record(&layouts))
}

impl Chain {
    /// Each stage must have been made for what the one before it gives, and each sink for the last.
    pub fn new(stages: Vec<Box<dyn AnyTransform>>, sinks: Vec<Box<dyn AnySink>>) -> Self {
        let tuple = record("Tuple", sinks.iter().map(|sink| (sink.id(), sink.layout())));
        let whole =
            record("Then", stages.iter().map(|stage| (stage.id(), stage.layout())).chain([tuple]));
        Self { stages, sinks, whole, tuple }
    }

    /// Its one stage, if that is a loop over `T` and only a store of the states follows.
    pub(super) fn only_loop<T: 'static>(&self) -> Option<&DynSteps<T>> {
        match (&self.stages[..], &self.sinks[..]) {
            ([only], [sink]) if sink.id() == Store::ID => only.as_loop()?.downcast_ref(),
            _ => None,
        }
    }
}

impl Part for Chain {
    fn id(&self) -> u64 {
        self.whole.0
    }

    fn layout(&self) -> Layout {
        self.whole.1
    }

    fn describe(&self, description: &mut Description) -> Type {
        let mut fields: Vec<_> =
            self.stages.iter().map(|stage| stage.describe(description)).collect();
        let sinks = self.sinks.iter().map(|sink| sink.describe(description)).collect();
        fields.push(Type::named("Tuple", sinks, self.tuple.1));
        Type::named("Then", fields, self.whole.1)
    }

    fn encode(&self, out: &mut Encoder) {
        out.record(self.whole.1, |out| {
            self.stages.iter().for_each(|stage| stage.encode(out));
            out.record(self.tuple.1, |out| self.sinks.iter().for_each(|sink| sink.encode(out)));
        });
    }
}

impl AnySink for Chain {
    fn writers(&self) -> Vec<Writer> {
        self.sinks.iter().flat_map(|sink| sink.writers()).collect()
    }

    fn open(&self, run: &mut Run, given: bool, results: &mut Results) -> Result<()> {
        self.sinks.iter().try_for_each(|sink| sink.open(run, given, results))
    }

    fn prepare(&self, tiling: &Tiling, targets: &mut Targets) -> Result<State> {
        let stages =
            self.stages.iter().map(|stage| stage.prepare(tiling)).collect::<Result<_>>()?;
        let sinks = self.sinks.iter().map(|sink| sink.prepare(tiling, targets));
        Ok(Box::<States>::new((stages, sinks.collect::<Result<_>>()?)))
    }

    fn consume(&self, state: &State, tile: &Tile, input: &dyn Any) {
        let (stages, sinks): &States =
            (&**state as &dyn Any).downcast_ref().expect("`prepare` made it");
        let mut latest: Option<Box<dyn Any>> = None;
        for (stage, state) in self.stages.iter().zip(stages) {
            latest = Some(stage.transform(state, tile, latest.as_deref().unwrap_or(input)));
        }
        for (sink, state) in self.sinks.iter().zip(sinks) {
            sink.consume(state, tile, latest.as_deref().unwrap_or(input));
        }
    }

    fn finish(&self, state: State, whole: &Tile) {
        let states: Box<States> = (state as Box<dyn Any>).downcast().expect("`prepare` made it");
        self.sinks.iter().zip(states.1).for_each(|(sink, state)| sink.finish(state, whole));
    }
}
