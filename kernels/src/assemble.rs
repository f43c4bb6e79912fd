//! Writes a plan as CUDA text: the operators, then a `Pipeline` that `skeleton.cuh` runs.

use crate::kernel::{Cell, FINISH_THREADS};
use crate::streams::observer_stream;
use crate::tuning::MOST_STAGED_BYTES;
use crate::{Kernel, Loop, Op, Source, Stage, Terminal, Type};
use std::mem::take;

/// The bodies of the functions of `Pipeline`, as they are written.
#[derive(Default)]
struct Writer {
    begin: Vec<String>,
    round: Vec<String>,
    end_tile: Vec<String>,
    end: Vec<String>,
    finish: Vec<String>,
    ports: usize,
    values: usize,
    /// Whether any operator draws random numbers.
    draws: bool,
    /// Whether each round starts by loading from a buffer.
    loads: bool,
    /// The offsets of the operators that have been given a stream. The `n`th has `s{n}`.
    numbered: Vec<usize>,
    /// Within an observer: the lines that run once, before its loop.
    before_loop: Option<Vec<String>>,
}

impl Kernel {
    /// The program for NVRTC. `operators` must define every type that the plan names.
    pub fn cuda(&self, operators: &Source) -> String {
        let mut writer = Writer { draws: operators.draws(), ..Writer::default() };
        if self.stencil.is_none() {
            self.write_pipeline(&mut writer);
        }

        let loops = self.plan.loops().next().is_some();
        // Any other kernel may touch memory outside its rounds.
        let only_maps =
            !(self.is_persistent() || self.looks_back || loops) && writer.end_tile.is_empty();
        let constants = [
            ("THREADS", self.shape.threads),
            ("ITEMS", self.shape.items),
            ("PREFETCH", self.shape.prefetch / self.read_bytes().max(1)),
            ("MOST_ROUNDS", self.shape.rounds),
            ("PORTS", self.ports.len().max(1)),
            ("STAGING_PER_WARP", self.staging_per_warp),
            ("MOST_STAGED_BYTES", MOST_STAGED_BYTES),
            ("PERSISTENT", self.is_persistent().into()),
            ("REDUCES", (!writer.end_tile.is_empty()).into()),
            ("LOOKS_BACK", self.looks_back.into()),
            ("NOTED_ROWS", self.noted_rows()),
            ("LOOPS", loops.into()),
            ("WAITS_AT_LOAD", (writer.loads && only_maps && writer.finish.is_empty()).into()),
            ("DRAWS", writer.draws.into()),
            ("NODE_ALIGN", self.node_align()),
            ("PARAMETER_SIZE", self.plan.parameters.size),
            ("PARAMETERS_IN_MEMORY", self.reads_parameters_from_memory().into()),
            ("PARAMETER_ALIGN", self.plan.parameters.align),
        ]
        .map(|(name, value)| format!("constexpr u32 {name} = {value};\n"))
        .concat();
        let functions = [
            ("begin(const Block& block)", &writer.begin),
            ("round(const Warp& warp)", &writer.round),
            ("end_tile(const Block& block)", &writer.end_tile),
            ("end(const Block& block)", &writer.end),
        ]
        .map(|(signature, body)| {
            format!("  static GPU_FN void {signature} {{{}}}\n", block(body, 2))
        })
        .concat();
        let entry = |name: &str, bounds: String, body: &[String]| {
            format!(
                "\nextern \"C\" __global__ void __launch_bounds__({bounds}) {name}(\n    \
                 const __grid_constant__ Launch launch, const __grid_constant__ Parameters parameters) \
                 {{{}}}\n",
                block(&[&["Block block(launch, parameters);".to_owned()], body].concat(), 0)
            )
        };
        let bounds = format!("THREADS, {}", if loops { 1 } else { self.shape.resident });
        let (skeleton, definitions, main) = match self.stencil() {
            Some(stencil) => (crate::stencil::HEADER, stencil.cuda(), "run_stencil<Stencil>"),
            None => {
                ("skeleton.cuh", format!("struct Pipeline {{\n{functions}}};\n"), "run<Pipeline>")
            }
        };
        let mut entries = entry(Self::MAIN, bounds, &[format!("{main}(block);")]);
        if !writer.finish.is_empty() {
            entries += &entry(Self::FINISH, FINISH_THREADS.to_string(), &writer.finish);
        }
        format!(
            "#include \"stages.cuh\"\n\nnamespace gpu {{\n{operators}}}  // namespace gpu\n\n\
             namespace gpu::kernel {{\n{constants}}}\n#include \"{skeleton}\"\n\n\
             namespace gpu::kernel {{\n\n{definitions}{entries}\n\
             }}  // namespace gpu::kernel\n"
        )
    }

    fn write_pipeline(&self, writer: &mut Writer) {
        writer.round.extend(writer.draws.then(|| "const u64 s0 = 0;".to_owned()));
        let source = writer.inputs(self);
        // A lone sink takes all the stages as its own, so that it can choose when to run them.
        let alone = self.plan.sinks.len() == 1;
        let (shared, own) =
            self.plan.stages.split_at(if alone { 0 } else { self.plan.stages.len() });
        let trunk = writer.stages(source, shared);
        for sink in &self.plan.sinks {
            let stages = [own, &sink.stages].concat();
            writer.sink(&trunk, &stages, &sink.terminal, self.plan.is_filtered(sink));
        }
        debug_assert_eq!(writer.ports, self.ports.len());
    }

    fn read_bytes(&self) -> usize {
        self.plan.inputs.iter().map(|input| crate::plan::layout_of(input).size).sum()
    }
}

/// The inside of a pair of braces that are indented by `depth`.
fn block(lines: &[String], depth: usize) -> String {
    if lines.is_empty() {
        return String::new();
    }
    let indent = " ".repeat(depth);
    lines.iter().map(|line| format!("\n{indent}  {line}")).collect::<String>() + "\n" + &indent
}

/// An operator, as a type that knows where its value is.
pub(crate) fn operator(op: &Op) -> String {
    format!("Parameter<{}, {}>", op.ty, op.offset)
}

/// The type and the items of each buffer that a store of `x` fills.
fn columns<'a>(store: &'a Terminal, x: &'a str) -> impl Iterator<Item = (&'a Type, String)> {
    store.stored().iter().enumerate().map(move |(field, ty)| match store {
        Terminal::Unzip(_) => (ty, format!("project({x}, [](auto x) {{ return x._{field}; }})")),
        _ => (ty, x.to_owned()),
    })
}

impl Writer {
    fn port(&mut self) -> usize {
        self.ports += 1;
        self.ports - 1
    }

    /// Names the value of `expression`.
    fn bind(&mut self, expression: String) -> String {
        let name = format!("x{}", self.values);
        self.values += 1;
        self.round.push(format!("auto {name} = {expression};"));
        name
    }

    /// The last argument of a stage that advances the stream of random numbers by `streams`. A stage
    /// that several sinks repeat has one stream.
    fn stream(&mut self, offset: usize, streams: &str) -> String {
        if !self.draws {
            return String::new();
        }
        let n = self.numbered.iter().position(|&known| known == offset).unwrap_or_else(|| {
            let n = self.numbered.len();
            self.numbered.push(offset);
            self.round.push(format!("const u64 s{} = s{n} + {streams};", n + 1));
            n
        });
        format!(", s{n}")
    }

    fn inputs(&mut self, kernel: &Kernel) -> String {
        let inputs = kernel.plan.inputs.iter().zip(&kernel.input_offsets);
        let inputs: Vec<_> =
            inputs.map(|(ty, offset)| format!("Input<{ty}, {}, {offset}>", self.port())).collect();
        self.loads = !inputs.is_empty();
        self.bind(format!("load<{}>(warp)", inputs.join(", ")))
    }

    fn stages(&mut self, mut x: String, stages: &[Stage]) -> String {
        for stage in stages {
            let function = match stage {
                Stage::Loop(looped) => {
                    x = self.looped(&x, looped);
                    continue;
                }
                Stage::Map(op) => format!("map<{}>", operator(op)),
                Stage::Filter(op) => format!("filter<{}>", operator(op)),
                Stage::FilterMap(op) => format!("filter_map<{}>", operator(op)),
                Stage::Scan { value, combine, initial } => {
                    let initial = initial.map(|offset| format!(", Parameter<{value}, {offset}>"));
                    let (port, combine) = (self.port(), operator(combine));
                    format!("scan<{port}, {combine}{}>", initial.unwrap_or_default())
                }
            };
            let stream = match stage {
                Stage::Map(op) | Stage::Filter(op) | Stage::FilterMap(op) => {
                    self.stream(op.offset, &format!("streams<{}>(warp, {x})", operator(op)))
                }
                _ => String::new(),
            };
            x = self.bind(format!("{function}(warp, {x}{stream})"));
        }
        x
    }

    fn looped(&mut self, x: &str, looped: &Loop) -> String {
        let list = |ops: &[Op]| Vec::from_iter(ops.iter().map(operator));
        let step = [vec![looped.state.to_string()], list(&looped.body)].concat().join(", ");
        let stream = self.stream(looped.steps, &format!("streams<Step<{step}>>(warp)"));
        let name = format!("Loop<Stops<{}>, Step<{step}>>", list(&looped.until).join(", "));
        let steps = format!("Parameter<Stretch, {}>::of(warp.block)", looped.steps);
        if looped.observers.is_empty() {
            return self.bind(format!("{name}::run(warp, {x}, {steps}{stream})"));
        }

        let x = self.bind(x.to_owned());
        let (mut outside, numbered) = (take(&mut self.round), take(&mut self.numbered));
        let mut inside = vec![format!("clock.tick<{name}>(warp, {x}{stream});")];
        for (i, observer) in looped.observers.iter().enumerate() {
            self.before_loop = Some(outside);
            self.numbered.clear();
            self.round.push("const Warp& warp = seen;".to_owned());
            self.round
                .extend(self.draws.then(|| format!("const u64 s0 = {}ull;", observer_stream(i))));
            for sink in &observer.sinks {
                self.sink(&x, &sink.stages, &sink.terminal, false);
            }
            inside.push(format!("if (Warp seen = warp; clock.is_due({i}, seen)) {{"));
            inside.extend(self.round.drain(..).map(|line| format!("  {line}")));
            inside.push("}".to_owned());
            outside = self.before_loop.take().expect("it was set above");
        }
        let periods = looped.observers.iter().map(|it| format!("Parameter<u64, {}>", it.period));
        let clock = format!("Clock<{}>", Vec::from_iter(periods).join(", "));
        outside.push(format!("{clock} clock(warp.block, {steps}, {x}.live);"));
        outside.push("_Pragma(\"unroll 1\") while (clock.left) {".to_owned());
        outside.extend(inside.iter().map(|line| format!("  {line}")));
        outside.push("}".to_owned());
        (self.round, self.numbered) = (outside, numbered);
        x
    }

    fn sink(&mut self, trunk: &str, stages: &[Stage], terminal: &Terminal, filtered: bool) {
        // `compact` runs the last maps itself, without streams.
        let mut late = String::new();
        let mut early = stages;
        if filtered && !self.draws && matches!(terminal, Terminal::Store(_)) {
            while let [rest @ .., Stage::Map(op)] = early {
                late = format!(", {}{late}", operator(op));
                early = rest;
            }
        }
        let mut x = self.stages(trunk.to_owned(), early);

        if let Terminal::Reduce { value, combine, finish } = terminal {
            let (port, combine, finish) = (self.port(), operator(combine), operator(finish));
            let (kind, last, lines) = match self.before_loop {
                Some(_) => ("Series", "finish", &mut self.finish),
                None => ("Reduction", "end_tile", &mut self.end_tile),
            };
            let reduction = format!("{kind}<{port}, {value}, {combine}>");
            lines.push(format!("{reduction}::{last}<{finish}>(block);"));
            self.round.push(format!("{reduction}::add(warp, {x});"));
        } else if let Terminal::Pick { store, chosen } = terminal {
            let places = format!("places{}", self.ports);
            let find = format!("auto {places} = find_chosen<Parameter<Pick, {chosen}>>(warp);");
            self.before_loop.as_mut().unwrap_or(&mut self.round).push(find);
            for (ty, items) in columns(store, &x) {
                let port = self.port();
                self.round.push(format!("pick<{ty}, {port}>(warp, {items}, {places});"));
            }
        } else if let Some(cell) = Cell::of(terminal) {
            self.bins(&x, cell);
        } else {
            let count = self.ports + terminal.stored().len();
            if filtered {
                x = self.bind(format!("place<{count}>(warp, {x})"));
            }
            for (ty, items) in columns(terminal, &x) {
                let port = self.port();
                self.round.push(if filtered {
                    format!("compact<{ty}, {port}, {count}{late}>(warp, {items}, {x}.place);")
                } else {
                    format!("store<{ty}, {port}>(warp, {items});")
                });
            }
            self.ports += usize::from(filtered);
        }
    }

    fn bins(&mut self, x: &str, cell: Cell) {
        let policy = match cell {
            Cell::Count => "Counter".to_owned(),
            Cell::Unordered(weight) => format!("Unordered<{}>", weight.name()),
            Cell::Exact(weight) => format!("Exact<{}, {}>", weight.name(), weight.exact_words()),
        };
        let bins = format!("Bins<{}, {policy}>", self.port());
        self.begin.push(format!("{bins}::clear(block);"));
        self.round.push(format!("{bins}::add(warp, {x});"));
        self.end.push(format!("{bins}::merge(block);"));
        if cell.scratch_bytes() > 0 {
            self.finish.push(format!("{bins}::finish(block);"));
        }
    }
}
