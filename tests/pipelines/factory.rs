//! Pipelines chosen at run time: recipes, the registry, fused lists and `compose`.

use crate::samples::{assert_same, for_each_input};
use gpu_ops::factory::{self, Recipe};
use gpu_ops::prelude::*;
use gpu_ops::stages::{Filter, Map, Plus, Scan, Store, Total};
use gpu_ops::{DynPipeline, Error, Operator, compose, ops};
use gpu_ops_kernels::{Arch, Nvrtc};
use gpu_ops_suite::{Outcome, on_both_back_ends};
use serde::Deserialize;
use signal_operators as _;
use std::collections::BTreeMap;

on_both_back_ends!(
    a_recipe_gives_the_bits_of_the_same_pipeline,
    operators_take_every_role,
    parameters_can_be_structured,
    given_buffers_are_checked_and_filled,
    a_fault_names_its_registered_operator,
    a_list_of_enums_fuses,
    values_compose_in_generic_code,
);

/// Whether it is past a limit.
///
/// Only the first paragraph is listed.
#[gpu_operator(register)]
fn exceeds<T: Float>(x: T, #[param] limit: T) -> bool {
    x > limit
}

#[gpu_operator(register(u8, u16))]
fn halved<T: gpu_ops::Number>(x: T) -> Option<u32> {
    let x = x.cast::<u32>();
    if x & 1 == 0 { Some(x / 2) } else { None }
}

#[gpu_operator(register)]
fn mix(a: u32, b: u32) -> u32 {
    a ^ b
}

#[gpu]
#[derive(Clone, Copy, Deserialize)]
enum Edge {
    Zero,
    Repeat(u32),
}

#[gpu_operator(register)]
fn look_up(i: u32, #[param] near: [u32; 40], #[param] far: &[u32], #[param] edge: Edge) -> u32 {
    match edge {
        _ if i < 40 => near[i as usize],
        Edge::Zero => 0,
        Edge::Repeat(period) => far[(i % period) as usize],
    }
}

#[gpu_operator(register)]
#[derive(Clone)]
struct EndCap {
    depth: f32,
}

#[gpu_operator]
impl EndCap {
    fn apply(&self, x: f32) -> f32 {
        x.min(self.depth)
    }
}

#[gpu_operator(register)]
#[derive(Clone)]
enum Part {
    EndCap(EndCap),
    Gain(ops::Scale<f32>),
    Flip(ops::Negate),
}

mod one {
    #[gpu_ops::gpu_operator(register)]
    fn twin(x: u8) -> u8 {
        x | 1
    }

    /// It hides the stock operator.
    #[gpu_ops::gpu_operator(register)]
    fn tanh(x: u8) -> u8 {
        !x
    }
}

mod two {
    #[gpu_ops::gpu_operator(register)]
    fn twin(x: u8) -> u8 {
        x | 2
    }
}

fn recipe(stages: &str) -> gpu_ops::Result<Recipe> {
    Recipe::from_toml(&format!("stages = [{stages}]"))
}

const REPORT: &str = r#"
    { offset = { amount = 3 } },
    { soft_clip = { limit = 9.5 } },
    { filter = { exceeds = { limit = -1 } } },
    { sinks = ["store", ["square", "total"], { sinks = ["count", "to_u8"] }] },
"#;

fn a_recipe_gives_the_bits_of_the_same_pipeline(device: &Device) -> Outcome {
    let report = recipe(REPORT)?.build::<f32>()?;
    let expected = pipeline![
        |x: f32| signal_operators::soft_clip(x + 3.0, 9.5),
        Filter(Exceeds { limit: -1.0 }),
        (Store, [ops::Square, Total]),
    ];
    for_each_input::<f32>(device, |_, input| {
        let (stored, total) = expected.run(input)?.to_host()?;
        let mut results = report.run(input)?;
        assert_eq!(results.count(), 4);
        assert_eq!(results.get::<Scalar<f32>>(1)?.get()?.to_bits(), total.to_bits());
        assert_eq!(results.get::<Scalar<u64>>(2)?.get()?, stored.len() as u64);
        assert_same(&results.get::<Buffer<u8>>(3)?.to_vec()?, stored.iter().map(|&x| x as u8));
        assert_same(&results.take::<Buffer<f32>>(0)?.to_vec()?, stored);
        Ok(())
    })
}

fn operators_take_every_role(device: &Device) -> Outcome {
    let stages = r#"{ filter_map = "halved" }, { sinks = [
        { scan = "plus" }, { exclusive_scan = { op = "mix", first = 8 } }, { reduce = "mix" },
    ] }"#;
    let results = recipe(stages)?.build::<u16>()?.run(&device.upload(&[2, 3, 4, 12])?)?;
    assert_eq!(results.get::<Buffer<u32>>(0)?.to_vec()?, [1, 3, 9]);
    assert_eq!(results.get::<Buffer<u32>>(1)?.to_vec()?, [8, 9, 11]);
    assert_eq!(results.get::<Scalar<Option<u32>>>(2)?.get()?, Some(5));

    let (xs, zipped) = (device.upload(&[1, 6])?, recipe(r#""mix""#)?.build::<(u32, u32)>()?);
    let results = zipped.run((&xs, &device.upload(&[3, 3])?))?;
    assert_eq!(results.get::<Buffer<u32>>(0)?.to_vec()?, [2, 5]);
    let wrong = results.get::<Buffer<f32>>(0).unwrap_err().to_string();
    assert_eq!(wrong, "result 0 is a `Buffer<u32>`, not a `Buffer<f32>`");
    Ok(())
}

fn looking_up(edge: &str) -> gpu_ops::Result<DynPipeline<u32>> {
    let near = Vec::from_iter(100..140);
    recipe(&format!("{{ look_up = {{ near = {near:?}, far = [7, 8], edge = {edge} }} }}"))?.build()
}

fn parameters_can_be_structured(device: &Device) -> Outcome {
    let (zero, repeat) = (looking_up("'Zero'")?, looking_up("{ Repeat = 2 }")?);
    assert_eq!(zero.apply::<u32>(device, &[39, 41])?, [139, 0]);
    assert_eq!(repeat.apply::<u32>(device, &[0, 41])?, [100, 8]);
    assert_eq!(zero.cuda()?, repeat.cuda()?, "parameters are not in the kernel");
    Ok(())
}

fn given_buffers_are_checked_and_filled(device: &Device) -> Outcome {
    let build = |stages| recipe(stages)?.build::<f64>();
    let (mut xs, mut ys) = (device.upload(&[-2.0, 3.0])?, device.zeros::<f64>(2)?);
    let positive = build("{ filter = { exceeds = { limit = 0 } } }")?;
    assert_eq!(positive.run_into(&xs, &mut ys)?.get::<Scalar<u64>>(0)?.get()?, 1);
    build("'square'")?.run_in_place(&mut xs)?;

    for refused in
        [positive, build("'to_u8'")?, build("'total'")?, build("{ sinks = ['abs', 'abs'] }")?]
    {
        assert!(matches!(refused.run_in_place(&mut xs), Err(Error::Invalid { .. })));
    }
    assert!(matches!(build("'to_f32'")?.run_into(&xs, &mut ys), Err(Error::Invalid { .. })));
    assert_eq!((xs, ys).to_host()?, (vec![4.0, 9.0], vec![3.0, 0.0]));
    Ok(())
}

fn a_fault_names_its_registered_operator(device: &Device) -> Outcome {
    let outcome = looking_up("{ Repeat = 3 }")?.apply::<u32>(device, &[1, 42, 44, 47]);
    assert!(matches!(outcome, Err(Error::Fault(it)) if it.operator == "look_up" && it.index == 2));
    Ok(())
}

fn a_list_of_enums_fuses(device: &Device) -> Outcome {
    let mut parts = recipe("'flip', { end_cap = { depth = 1 } }, 'flip'")?.to_list::<Part>()?;
    parts.push(factory::create("gain", BTreeMap::from([("factor", 2)]))?);
    let fused = DynPipeline::fuse(&parts, Store)?;
    assert_eq!(fused.apply::<f32>(device, &[-5.0, 4.0])?, [-2.0, 8.0]);
    assert!(!fused.cuda()?.contains("Part_"), "no dispatch is left");

    let results = DynPipeline::fuse(&parts[..0], Total)?.run(&device.upload(&[1.0, 2.0])?)?;
    assert_eq!(results.get::<Scalar<f32>>(0)?.get()?, 3.0);
    Ok(())
}

fn values_compose_in_generic_code(device: &Device) -> Outcome {
    fn sums<Op>(device: &Device, op: Op) -> gpu_ops::Result<Vec<i32>>
    where
        Op: Operator<i32, Output = i32> + Copy + Sync,
    {
        compose(compose(Map(op), Map(op)), Scan(Plus)).apply(device, &[1, 2, 3])
    }
    assert_eq!(sums(device, ops::Square)?, [1, 17, 98]);
    assert_eq!(sums(device, ops::Offset { amount: 1 })?, [3, 7, 12]);
    Ok(())
}

#[test]
fn the_cuda_of_a_recipe_compiles() -> Outcome {
    for text in [recipe(REPORT)?.build::<f32>()?.cuda()?, looking_up("'Zero'")?.cuda()?] {
        assert!(!Nvrtc::find()?.compile(&text, Arch(90))?.cubin.is_empty());
    }
    Ok(())
}

#[test]
fn the_registry_lists_types_parameters_and_docs() {
    let all = factory::operators();
    let listed = |name| all.iter().find(|it| it.name == name).expect("it is registered");
    assert_eq!(listed("exceeds").doc, "Whether it is past a limit.");
    assert_eq!(listed("soft_clip").module, "signal_operators");
    let signatures = listed("exceeds").signatures.iter();
    let types = signatures
        .map(|it| [&*it.input, &*it.output, it.parameters[0].name, &*it.parameters[0].type_name]);
    assert_same(
        &Vec::from_iter(types),
        ["f32", "f64"].map(|float| [float, "bool", "limit", float]),
    );
}

#[test]
fn recipes_are_written_back() -> Outcome {
    let read = recipe(REPORT)?;
    let through_json = Recipe::from_json(&read.to_json()?)?;
    assert_eq!(Recipe::from_toml(&read.to_toml()?)?, read);
    assert_eq!(through_json.to_toml()?, read.to_toml()?);

    let built = Recipe::new()
        .then("abs", ())?
        .then("scale", BTreeMap::from([("factor", f64::INFINITY)]))?;
    assert_eq!(built, recipe("'abs', { scale = { factor = inf } }")?);
    assert!(built.to_json().is_err() && Recipe::from_json(r#"{"stage": []}"#).is_err());
    Ok(())
}

#[test]
fn names_are_hidden_by_the_users_and_told_apart_by_module() -> Outcome {
    let both = recipe("'tanh', 'pipelines::factory::two::twin'")?.build::<u8>()?;
    assert_eq!(both.apply::<u8>(&Device::cpu(), &[255])?, [2]);
    Ok(())
}

#[test]
fn each_mistake_names_its_stage_and_cause() {
    let deep = format!("{}'abs'{}", "{ sinks = [".repeat(9), "] }".repeat(9));
    let cases = [
        (
            "'abs', 'sqare'",
            "stage 2 (`sqare`): there is no operator `sqare`; the nearest is `square`",
        ),
        (
            "'to_u8', 'twin'",
            "write `pipelines::factory::one::twin` or `pipelines::factory::two::twin`",
        ),
        ("'scale'", "stage 1 (`scale`): the parameter `factor` is missing"),
        ("{ scale = { facter = 1 } }", "no parameter `facter`; the nearest is `factor`"),
        ("{ scale = { factor = '1; asm(' } }", "the parameter `factor` is wrong"),
        ("{ linearise = { coefficients = [1] } }", "`coefficients` needs 3 values, not 1"),
        ("'to_u8', 'sqrt'", "stage 2 (`sqrt`): it receives `u8`, but takes `f32` or `f64`"),
        ("{ filter = 'abs' }", "in `abs`, a filter needs an operator that returns `bool`"),
        (
            "{ sinks = ['min', ['total', 'abs']] }",
            "stage 1.2.2 (`abs`): no stage can follow a sink",
        ),
        ("'to_u8', 'halved'", "stage 2 (`halved`): a buffer cannot hold `Option<u32>`"),
        ("{ histogram = { low = 1, high = 0, bins = 2 } }", "cannot divide the range 1.0..0.0"),
        ("{ sinks = [] }", "it takes a list of sinks"),
        ("{ abs = {}, sqrt = {} }", "stage 1: a stage is a name, or a table of one name"),
        ("", "at least one stage"),
        (&"'abs',".repeat(257), "stage 257 (`abs`): a run-time pipeline has at most 256 stages"),
        (&deep, "can nest at most 8 deep"),
    ];
    for (stages, expected) in cases {
        let message = recipe(stages).and_then(|it| it.build::<f32>()).unwrap_err().to_string();
        assert!(message.contains(expected), "{stages}: {message}");
    }
    let unknown = factory::create::<Part>("endcap", ()).map(drop).unwrap_err().to_string();
    assert_eq!(unknown, "`endcap`: there is no variant `endcap`; the nearest is `end_cap`");
}

#[gpu_operator(register)]
fn capped(x: f64, #[param] limit: Option<f64>) -> f64 {
    x.min(limit.unwrap_or(x))
}

#[test]
fn values_survive_both_formats() -> Outcome {
    for limit in [None, Some(0.451_753_951_452_625_65)] {
        let recipe = Recipe::new().then("capped", BTreeMap::from([("limit", limit)]))?;
        for read in [Recipe::from_toml(&recipe.to_toml()?)?, Recipe::from_json(&recipe.to_json()?)?]
        {
            let results = read.build::<f64>()?.apply::<f64>(&Device::cpu(), &[9.0])?;
            assert_eq!(results, [limit.unwrap_or(9.0)]);
        }
    }
    Ok(())
}

#[test]
fn files_are_read_as_people_write_them() -> Outcome {
    let marked = Recipe::from_json("\u{feff}{\"stages\": [\r\n{\"store\": {}}]}")?;
    assert_eq!(marked.build::<f32>()?.apply::<f32>(&Device::cpu(), &[2.0])?, [2.0]);
    let repeated = Recipe::from_json(r#"{"stages": [{"abs": {}, "abs": {}}]}"#);
    assert!(repeated.unwrap_err().to_string().contains("the key `abs` is repeated"));
    let titled = Recipe::from_toml("title = 'x'\nstages = ['abs']");
    assert!(titled.unwrap_err().to_string().contains("and nothing else"));
    Ok(())
}
