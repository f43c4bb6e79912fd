//! What the host works out for a plan. The kernels' results are tested through pipelines.

use gpu_ops_kernels::*;

const H100: Gpu = Gpu { multiprocessors: 132, shared_per_block: 227 << 10 };
const T4: Gpu = Gpu { multiprocessors: 40, shared_per_block: 64 << 10 };

/// Every operator of these plans is `Any`, which does what its input suggests.
const OPERATORS: &str = "
struct Any {};
template <class T> struct Operator_call<Any, Tuple<T, T>> {
  static GPU_FN T call(Context&, Any*, Tuple<T, T> x, Context*) { return x._1; }
};
template <class T> struct Operator_call<Any, Option<T>> {
  static GPU_FN T call(Context&, Any*, Option<T> x, Context*) { return x.Some._0; }
};
template <usize N> struct Operator_call<Any, Array<u8, N>> {
  static GPU_FN bool call(Context& cx, Any*, Array<u8, N> x, Context*) {
    cx.failed = N == 3 && x.at[0] == 0;
    return x.at[0] > 9;
  }
};
";

fn op() -> Op {
    Op { ty: Type::named("Any", Vec::new(), Layout::scalar(1)), offset: 0 }
}

fn bytes(len: usize) -> Type {
    let byte = Type::named("u8", Vec::new(), Layout::scalar(1));
    Type::named("Array", vec![byte, Type::Const(len as i128)], Layout { size: len, align: 1 })
}

fn reduce(size: usize) -> Terminal {
    Terminal::Reduce { value: bytes(size), combine: op(), finish: op() }
}

fn scan(size: usize) -> Stage {
    Stage::Scan { value: bytes(size), combine: op(), initial: None }
}

fn plan(inputs: &[usize], stages: &[Stage], terminals: &[Terminal]) -> Plan {
    let sink = |terminal: &Terminal| Sink { stages: Vec::new(), terminal: terminal.clone() };
    Plan {
        inputs: inputs.iter().copied().map(bytes).collect(),
        stages: stages.to_vec(),
        sinks: terminals.iter().map(sink).collect(),
        parameters: Layout::scalar(1),
    }
}

fn launch(plan: Plan, gpu: Gpu, len: u64, bins: u64) -> Result<Launch, Error> {
    let outputs = [Output { len: bins, ..Output::default() }; 8];
    let call = Call { len, inputs: &[0; 8], outputs: &outputs, ..Call::default() };
    let mut launch = Launch::default();
    Kernel::new(plan)?.prepare(gpu, &call, &mut launch).map(|()| launch)
}

fn compile(plan: Plan, archs: &[Arch]) -> Result<Vec<Image>, Error> {
    let mut source = Source::default();
    source.add(&[Piece {
        name: "Any".into(),
        sections: ["", "", OPERATORS, "", ""].map(Into::into),
    }]);
    Nvrtc::find()?.compile_all(&Kernel::new(plan)?.cuda(&source), archs)
}

#[test]
fn scratch_memory_is_under_a_hundredth_of_a_large_input() -> Result<(), Error> {
    for size in [1, 2, 4, 8, 28, 128] {
        let store = Terminal::Store(bytes(size));
        let plans = [
            plan(&[size], &[Stage::Filter(op()), scan(size)], &[store]),
            plan(&[size], &[], &[reduce(8), reduce(size), reduce(size), reduce(24)]),
        ];
        for plan in plans {
            let len = (1 << 30) / size as u64;
            let scratch = launch(plan.clone(), H100, len, len)?.scratch();
            assert!(scratch.tagged + scratch.zeroed < (1 << 30) / 100, "{scratch:?} for {plan:?}");
        }
    }
    Ok(())
}

#[test]
fn shared_memory_fits_whatever_the_elements_and_bins() -> Result<(), Error> {
    let exact = Terminal::ScatterAdd { weight: Weight::F64, exact: true };
    for (gpu, size) in [H100, T4].into_iter().flat_map(|gpu| (1..300).map(move |size| (gpu, size)))
    {
        for bins in [0, 1, 100, 4096, 50_000, 1 << 24] {
            let terminals = [Terminal::Count, exact.clone(), Terminal::Store(bytes(size))];
            let launch = launch(plan(&[size, size], &[], &terminals), gpu, 1 << 28, bins)?;
            assert!(launch.grids()[0].shared <= gpu.shared_per_block, "{size} bytes, {bins} bins");
        }
    }
    Ok(())
}

#[test]
fn a_grid_covers_lengths_past_32_bits() -> Result<(), Error> {
    let plan = plan(&[1], &[], &[Terminal::Store(bytes(1))]);
    let Shape { threads, items, .. } = Shape::of(&plan);
    let grid = launch(plan, H100, (1 << 32) + 1, 0)?.grids()[0];
    assert_eq!(grid.blocks as usize, (1 << 32) / (threads * items) + 1);
    Ok(())
}

#[test]
fn each_limit_is_an_error_that_names_it() {
    let named = |plan, len, bins| match launch(plan, H100, len, bins) {
        Err(Error::Limit { what, .. }) => what,
        other => panic!("{other:?}"),
    };
    let count = || plan(&[1], &[], &[Terminal::Count]);
    assert_eq!(named(count(), u64::MAX, 1), "elements");
    assert_eq!(named(count(), 1, 1 << 31), "bins");

    assert_eq!(
        named(plan(&[1], &[], &[reduce(1025)]), 1, 1),
        "bytes of scanned and reduced values"
    );
    assert_eq!(named(plan(&[1], &[], &vec![reduce(1); 40]), 1, 1), "buffers, results and scans");
}

#[test]
fn a_kernel_can_fail_only_if_an_operator_can() -> Result<(), Error> {
    for (size, can_fail) in [(3, true), (4, false)] {
        let plan = plan(&[size], &[Stage::Filter(op())], &[reduce(size)]);
        assert_eq!(compile(plan, &[Arch(90)])?[0].can_fail(), can_fail);
    }
    Ok(())
}

#[test]
fn the_skeletons_compile_for_every_default_architecture() -> Result<(), Error> {
    let plan =
        plan(&[32], &[Stage::Filter(op()), scan(32)], &[Terminal::Store(bytes(32)), reduce(32)]);
    for image in compile(plan, &Arch::DEFAULT)? {
        assert!(image.cubin.starts_with(b"\x7fELF"));
        assert_eq!(image.ptx.contains("griddepcontrol.wait"), image.arch.can_overlap());
    }
    Ok(())
}

#[test]
fn an_error_carries_the_compilers_message() -> Result<(), Error> {
    let error = Nvrtc::find()?.compile("int x = nowhere;", Arch(90)).unwrap_err();
    assert!(error.to_string().contains(r#""nowhere" is undefined"#), "{error}");
    Ok(())
}
