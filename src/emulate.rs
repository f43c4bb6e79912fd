//! Runs an operator's CUDA on the host, so that the translator is tested where there is no GPU.

use gpu_ops::__private::{Encoder, Source};
use gpu_ops::{Element, Operator, Value};
use gpu_ops_kernels::{Fault, FaultRecord, HEADERS};
use std::fs::{self, File};
use std::process::Command;

/// What the operator's CUDA gives for each input, compiled by g++ with its undefined-behaviour
/// sanitizer. This does not replace a GPU, where casts and math functions are other code.
///
/// # Panics
///
/// If g++ is missing or rejects the text, or the sanitizer finds anything.
pub fn emulate<In: Value, Op: Operator<In, Output: Element>>(
    operator: &Op,
    inputs: &[In],
) -> Vec<Result<Op::Output, Fault>> {
    let (mut source, mut stdin) = (Source::default(), Vec::new());
    let (op, input, _) =
        (Op::describe(&mut source), In::describe(&mut source), Op::Output::describe(&mut source));
    let main = include_str!("emulate.cpp");
    let text = format!(
        "#include \"stages.cuh\"\nnamespace gpu {{\n{source}using Op = {op};\nusing In = {input};\n}}\n{main}"
    );
    let mut write = |encode: &dyn Fn(&mut Encoder)| {
        let mut encoder = Encoder::default();
        encode(&mut encoder);
        stdin.extend_from_slice(encoder.bytes());
    };
    write(&|out| operator.encode(out));
    inputs.iter().for_each(|input| write(&|out| input.encode(out)));

    let results =
        build_and_run(&text, &stdin).unwrap_or_else(|error| panic!("cannot emulate {op}: {error}"));
    let read = |result: &[u8]| {
        let (record, value) = result.split_first_chunk().expect("a record comes first");
        // SAFETY: these are the bytes of the C++ form of an `Element`, which is laid out alike.
        FaultRecord::decode(record).map_or_else(
            || Ok(unsafe { value.as_ptr().cast::<Op::Output>().read_unaligned() }),
            Err,
        )
    };
    let results: Vec<_> =
        results.chunks_exact(FaultRecord::SIZE + size_of::<Op::Output>()).map(read).collect();
    assert_eq!(results.len(), inputs.len());
    results
}

fn build_and_run(text: &str, stdin: &[u8]) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    let path = |name: &str| folder.path().join(name);
    for (name, text) in HEADERS.iter().chain(&[("main.cpp", text)]) {
        fs::write(path(name), text)?;
    }
    fs::write(path("stdin"), stdin)?;
    let flags = "-std=c++20 -w -ffp-contract=off -fsanitize=undefined,float-cast-overflow -fno-sanitize-recover=all";
    let (mut compile, mut run) = (Command::new("g++"), Command::new(path("main")));
    compile.args(flags.split(' ')).arg(path("main.cpp")).arg("-o").arg(path("main"));
    run.arg(path("results")).stdin(File::open(path("stdin"))?);
    for mut command in [compile, run] {
        let output =
            command.output().map_err(|error| format!("{:?}: {error}", command.get_program()))?;
        print!("{}", String::from_utf8_lossy(&output.stdout));
        if !output.status.success() {
            let (log, kept) = (String::from_utf8_lossy(&output.stderr), folder.keep());
            return Err(format!("{}, in {}:\n{log}", output.status, kept.display()).into());
        }
    }
    Ok(fs::read(path("results"))?)
}
