//! The ways to write `pipeline!`, and what each embeds.

use gpu_ops::prelude::*;
use gpu_ops::stages::{Filter, FilterMap, Max, Store, Then, Total};
use gpu_ops_suite::{Outcome, on_both_back_ends};
use test_operators::{Calibrate, CalibrateThenHalve as Imported};

on_both_back_ends!(
    parameters_change_between_launches,
    one_source_serves_both_precisions,
    pipelines_nest,
    values_name_their_types,
    operators_come_from_other_crates,
    other_input_types_compile_at_first_use,
    the_longest_pipeline_runs,
);

#[gpu_operator]
fn offset(x: f32, #[param] amount: f32) -> f32 {
    x + amount
}

#[gpu_operator]
fn square<T: Float>(x: T) -> T {
    x * x
}

#[gpu_operator]
fn relax<T: Float>(x: T, #[param] rate: T) -> T {
    x * (T::of(1.0) - rate)
}

#[gpu_operator]
fn above(x: f32, #[param] limit: f32) -> bool {
    x > limit
}

pipeline!(
    /// A pipeline takes attributes.
    #[derive(Clone, Copy)]
    OffsetThenSquare = <Offset, Square>
);
pipeline!(Twice<T> = <Relax<T>, Relax<T>>);
pipeline!(Large = <Filter<Then<OffsetThenSquare, Above>>>);
pipeline!(Report = <Large, Twice<f32>, (Store, Then<Square, Total>)>);

fn parameters_change_between_launches(device: &Device) -> Outcome {
    let mut pipeline = OffsetThenSquare::new(Offset { amount: 3.0 }, Square);
    assert!(pipeline.is_compiled_for::<f32>());
    assert_eq!(pipeline.apply(device, &[1.0, 2.0])?, [16.0, 25.0]);
    pipeline.stages_mut().0.amount = -1.0;
    assert_eq!(pipeline.apply(device, &[1.0, 3.0])?, [0.0, 4.0]);
    assert_eq!(pipeline.stages().0.amount, -1.0);
    Ok(())
}

fn one_source_serves_both_precisions(device: &Device) -> Outcome {
    fn run<T: Float>(device: &Device) -> gpu_ops::Result<[Vec<T>; 2]> {
        let rate = T::of(0.5);
        let half = Relax { rate };
        let item = Twice::new(half, half);
        let expression = pipeline![Relax { rate }, Square, half as Relax<T>];
        assert!(item.is_compiled_for::<T>() && expression.is_compiled_for::<T>());
        Ok([item.apply(device, &[T::of(0.1)])?, expression.apply(device, &[T::of(8.0)])?])
    }
    assert_eq!(run::<f32>(device)?, [[0.025], [8.0]]);
    assert_eq!(run::<f64>(device)?, [[0.025], [8.0]]);
    Ok(())
}

fn pipelines_nest(device: &Device) -> Outcome {
    let inner = OffsetThenSquare::new(Offset { amount: 1.0 }, Square);
    let large = Large::new(Filter(Then(inner, Above { limit: 5.0 })));
    let half = Relax { rate: 0.5 };
    let report = Report::new(large, Twice::new(half, half), (Store, Then(Square, Total)));
    assert!(report.is_compiled_for::<f32>());
    assert_eq!(report.apply(device, &[1.0, 4.0, -8.0])?, (vec![1.0, -2.0], 5.0));

    let outer = pipeline![inner as OffsetThenSquare, pipeline![Square, |x: f32| -x], Max];
    assert!(outer.is_compiled_for::<f32>());
    assert_eq!(outer.apply(device, &[2.0, 1.0])?, Some(-16.0));
    Ok(())
}

#[gpu_operator]
#[derive(Clone, Copy)]
struct Wrap {
    period: i32,
}

#[gpu_operator]
impl Wrap {
    fn new(bits: u32) -> Self {
        Self { period: 1 << bits }
    }

    fn apply(&self, x: i32) -> i32 {
        x.rem_euclid(self.period)
    }
}

fn values_name_their_types(device: &Device) -> Outcome {
    let (wrap, divisor) = (Wrap::new(4), 3);
    let pipeline = pipeline![
        wrap as Wrap,
        Wrap::new(3),
        FilterMap(|x: i32, #[param] divisor: i32| if x > 0 { Some(x / divisor) } else { None }),
        |x: i32| x as f32,
        self::Offset { amount: 0.5 },
    ];
    assert!(pipeline.is_compiled_for::<i32>());
    assert_eq!(pipeline.apply(device, &[-1, 8, 20])?, [2.5, 1.5]);
    Ok(())
}

/// This package does not depend on the crate that `Calibrate` takes its helpers from.
fn operators_come_from_other_crates(device: &Device) -> Outcome {
    let calibrate = Calibrate { gain: 2.0 };
    let imported = test_operators::calibrate_then_halve(2.0);
    let pipeline = pipeline![calibrate as Calibrate, imported as Imported, Square];
    assert!(pipeline.is_compiled_for::<f32>());
    // Calibrating gives 2 * (x + 10) + 1.
    assert_eq!(pipeline.apply(device, &[-9.0])?, [13.5 * 13.5]);
    Ok(())
}

fn other_input_types_compile_at_first_use(device: &Device) -> Outcome {
    let total = pipeline![Total];
    assert!(total.is_compiled_for::<f32>() && total.is_compiled_for::<f64>());
    assert!(!total.is_compiled_for::<i16>());
    assert_eq!(total.apply(device, &[3_i16, -5])?, -2);
    Ok(())
}

#[gpu_operator]
fn one_more(x: f32) -> f32 {
    x + 1.0
}

macro_rules! eight_times {
    ($($stage:ident)*) => {
        pipeline![$($stage, $stage, $stage, $stage, $stage, $stage, $stage, $stage),*]
    };
}

fn the_longest_pipeline_runs(device: &Device) -> Outcome {
    let longest = eight_times!(OneMore OneMore OneMore OneMore OneMore OneMore OneMore OneMore);
    assert!(longest.is_compiled_for::<f32>());
    assert_eq!(longest.apply(device, &[0.5])?, [64.5]);
    Ok(())
}

#[test]
fn users_can_read_the_generated_cuda() -> Outcome {
    let text = OffsetThenSquare::new(Offset { amount: 3.0 }, Square).cuda::<f32>()?;
    assert_eq!(text.matches("__global__").count(), 1);
    assert!(text.contains("offset") && text.contains("square"));
    Ok(())
}
