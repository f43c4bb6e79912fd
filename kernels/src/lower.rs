//! From a pipeline's type to its plan. `pipeline!` and the running program both come through here.
//!
//! A stock stage is known by its name, and is laid out as a record of its type arguments. A loop
//! starts with its range, and an observer with its period.

use crate::plan::layout_of;
use crate::{Layout, Loop, Observer, Op, Plan, Sink, Stage, Terminal, Type, Weight};

/// Gives what an operator returns for an input, or `None` if it does not take that input.
pub type OutputOf<'a> = &'a mut dyn FnMut(&Type, &Type) -> Option<Type>;

impl Plan {
    /// The plan of the pipeline whose type is `stages`, or `None` if they do not fit together.
    ///
    /// `input` is an element, a `Tuple` for a zip, or `Unit` for no buffer at all.
    pub fn lower(stages: &Type, input: &Type, output_of: OutputOf) -> Option<Self> {
        let inputs = match parts(input) {
            ("Unit" | "Tuple", fields) => fields.to_vec(),
            _ => vec![input.clone()],
        };
        let mut lowering = Lowering { output_of };
        let pipeline = Op { ty: stages.clone(), offset: 0 };
        let (trunk, sinks) = lowering.branch(pipeline, input.clone())?;
        Some(Self { inputs, stages: trunk, sinks, parameters: layout_of(stages) })
    }
}

struct Lowering<'a> {
    output_of: OutputOf<'a>,
}

impl Lowering<'_> {
    /// The stages of a chain, and the sinks that it ends in.
    fn branch(&mut self, chain: Op, mut value: Type) -> Option<(Vec<Stage>, Vec<Sink>)> {
        let mut nodes = flatten(chain).into_iter();
        let mut stages = Vec::new();
        while let Some(node) = nodes.next() {
            if let Some(sinks) = self.sinks(&node, &value) {
                return nodes.next().is_none().then_some((stages, sinks?));
            }
            stages.push(self.stage(node, &mut value)?);
        }
        Some((stages, vec![Sink { stages: Vec::new(), terminal: store(value) }]))
    }

    /// Lowers a stage, and replaces `value` with what it passes on.
    fn stage(&mut self, node: Op, value: &mut Type) -> Option<Stage> {
        let fields = fields(&node);
        let stage = match (parts(&node.ty).0, &fields[..]) {
            ("Filter", [predicate]) => {
                let verdict = (self.output_of)(&predicate.ty, value)?;
                return (parts(&verdict).0 == "bool").then(|| Stage::Filter(predicate.clone()));
            }
            ("FilterMap", [op]) => {
                let output = (self.output_of)(&op.ty, value)?;
                let ("Option", [kept]) = parts(&output) else { return None };
                *value = kept.clone();
                Stage::FilterMap(op.clone())
            }
            ("Scan" | "ExclusiveScan", [combine, initial @ ..]) => {
                let fits = initial.iter().all(|initial| initial.ty == *value);
                let (combine, initial) = (combine.clone(), initial.first().map(|it| it.offset));
                (fits && self.combines(&combine, value)).then_some(())?;
                Stage::Scan { value: value.clone(), combine, initial }
            }
            ("Steps", [steps, body]) => Stage::Loop(self.looped(steps.offset, body, value)?),
            ("With", [result]) => {
                *value = tuple(vec![value.clone(), result.ty.clone()]);
                Stage::Map(node)
            }
            _ => {
                *value = (self.output_of)(&node.ty, value)?;
                Stage::Map(node)
            }
        };
        Some(stage)
    }

    fn looped(&mut self, steps: usize, body: &Op, state: &Type) -> Option<Loop> {
        let (until, observers, mut value) = (Vec::new(), Vec::new(), state.clone());
        let mut looped = Loop { state: state.clone(), steps, until, body: Vec::new(), observers };
        for node in flatten(body.clone()) {
            match (parts(&node.ty).0, &fields(&node)[..]) {
                ("Until", [predicate]) => looped.until.push(predicate.clone()),
                ("Every" | "Tuple", _) => self.observe(&node, state, &mut looped.observers)?,
                _ => {
                    value = (self.output_of)(&node.ty, &value)?;
                    looped.body.push(node);
                }
            }
        }
        (value == *state).then_some(looped)
    }

    fn observe(&mut self, node: &Op, state: &Type, observers: &mut Vec<Observer>) -> Option<()> {
        match (parts(&node.ty).0, &fields(node)[..]) {
            ("Tuple", several) => {
                several.iter().try_for_each(|it| self.observe(it, state, observers))
            }
            ("Every", [period, sink]) => {
                let sinks = self.fork(std::slice::from_ref(sink), state)?;
                observers.push(Observer { period: period.offset, sinks });
                Some(())
            }
            _ => None,
        }
    }

    /// `None` if `node` is no sink, and `Some(None)` if it is one that does not take `value`.
    fn sinks(&mut self, node: &Op, value: &Type) -> Option<Option<Vec<Sink>>> {
        let fields = fields(node);
        let terminal = match (parts(&node.ty).0, &fields[..]) {
            ("Tuple", branches) => return Some(self.fork(branches, value)),
            ("Store", []) => Some(store(value.clone())),
            ("Pick", []) => {
                Some(Terminal::Pick { store: Box::new(store(value.clone())), chosen: node.offset })
            }
            ("Reduce" | "ReduceThen", [combine, finish @ ..]) => {
                self.reduce(combine, finish.first(), value)
            }
            ("CountBins", []) => is_bin(value).then_some(Terminal::Count),
            (name @ ("ScatterAdd" | "UnorderedScatterAdd"), []) => weight(value)
                .map(|weight| Terminal::ScatterAdd { weight, exact: name == "ScatterAdd" }),
            _ => return None,
        };
        Some(terminal.map(|terminal| vec![Sink { stages: Vec::new(), terminal }]))
    }

    /// A plan forks once, so each sink of an inner fork repeats the stages that lead to it.
    fn fork(&mut self, branches: &[Op], value: &Type) -> Option<Vec<Sink>> {
        let mut all = Vec::new();
        for branch in branches {
            let (shared, sinks) = self.branch(branch.clone(), value.clone())?;
            all.extend(
                sinks
                    .into_iter()
                    .map(|sink| Sink { stages: [&*shared, &sink.stages].concat(), ..sink }),
            );
        }
        Some(all)
    }

    fn reduce(&mut self, combine: &Op, finish: Option<&Op>, value: &Type) -> Option<Terminal> {
        self.combines(combine, value).then_some(())?;
        let finish = match finish {
            Some(finish) => {
                let layout = Layout::record(&[Layout::scalar(1), layout_of(value)]);
                (self.output_of)(&finish.ty, &Type::named("Option", vec![value.clone()], layout))?;
                finish.clone()
            }
            None => Op { ty: Type::named("Unchanged", Vec::new(), Layout::record(&[])), offset: 0 },
        };
        Some(Terminal::Reduce { value: value.clone(), combine: combine.clone(), finish })
    }

    fn combines(&mut self, op: &Op, value: &Type) -> bool {
        (self.output_of)(&op.ty, &tuple(vec![value.clone(); 2])).as_ref() == Some(value)
    }
}

fn parts(ty: &Type) -> (&str, &[Type]) {
    match ty {
        Type::Named { name, args, .. } => (name, args),
        Type::Const(_) => ("", &[]),
    }
}

fn tuple(fields: Vec<Type>) -> Type {
    let layout = Layout::record(&fields.iter().map(layout_of).collect::<Vec<_>>());
    Type::named("Tuple", fields, layout)
}

/// The fields of a stock stage, each with its place in the parameters.
fn fields(node: &Op) -> Vec<Op> {
    let (name, arguments) = parts(&node.ty);
    let count = || Type::named("u64", Vec::new(), Layout::scalar(8));
    let first = match name {
        "Steps" => Some(tuple(vec![count(); 2])),
        "Every" => Some(count()),
        _ => None,
    };
    let mut end = node.offset;
    let place = |ty: &Type| {
        let layout = layout_of(ty);
        let offset = end.next_multiple_of(layout.align);
        end = offset + layout.size;
        Op { ty: ty.clone(), offset }
    };
    first.iter().chain(arguments).map(place).collect()
}

fn flatten(node: Op) -> Vec<Op> {
    match parts(&node.ty).0 {
        "Then" => fields(&node).into_iter().flat_map(flatten).collect(),
        _ => vec![node],
    }
}

fn store(value: Type) -> Terminal {
    match parts(&value) {
        ("Tuple", fields) => Terminal::Unzip(fields.to_vec()),
        _ => Terminal::Store(value),
    }
}

fn is_bin(ty: &Type) -> bool {
    matches!(parts(ty).0, "u8" | "u16" | "u32" | "u64" | "usize")
}

fn weight(deposit: &Type) -> Option<Weight> {
    match parts(deposit) {
        ("Tuple", [bin, weight]) if is_bin(bin) => Weight::of(weight),
        ("Array", [pair, _]) if parts(pair).0 == "Tuple" => weight(pair),
        _ => None,
    }
}
