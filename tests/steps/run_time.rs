//! Loops whose stages are chosen at run time.

use crate::pendulum::*;
use gpu_ops::factory::Recipe;
use gpu_ops::prelude::*;
use gpu_ops::stages::{Steps, Total, Until};
use gpu_ops::{DynSteps, compose};
use gpu_ops_suite::{Outcome, on_both_back_ends};

on_both_back_ends!(
    a_list_of_enums_loops_fused_or_not,
    a_recipe_loops_between_other_stages,
    a_recipe_observes,
);

#[gpu_operator]
#[derive(Clone, Copy)]
enum Part {
    Pull(Pull),
    Swing(Swing),
}

fn a_list_of_enums_loops_fused_or_not(device: &Device) -> Outcome {
    let (first, parts) = (bobs(1025), vec![Part::Pull(Pull { push: PUSH }), Part::Swing(Swing)]);
    let fused = DynSteps::new(2..50).fuse(&parts).until(IsOver).every(25, compose(Speed, Total));
    let mut states = device.upload(&first)?;
    let totals = fused.build()?.simulate(&mut states)?[0].get::<Scalar<f32>>(0)?;
    assert_eq!(states.to_vec()?, after(&first, 2..50));
    assert_eq!(totals, [25, 50].map(|end| tree_sum(&speeds(&after(&first, 2..end)))));

    let unfused = pipeline![Steps(2..50, [parts as Vec<Part>, Until(IsOver)])];
    assert!(unfused.is_compiled_for::<Bob>());
    assert_eq!(unfused.apply(device, &first)?, after(&first, 2..50));
    Ok(())
}

const BODY: &str = r#"{ pull = { push = 0.25 } }, "swing", { until = "is_over" }"#;

fn recipe(stages: &str) -> gpu_ops::Result<Recipe> {
    Recipe::from_toml(&format!("stages = [{stages}]"))
}

fn a_recipe_loops_between_other_stages(device: &Device) -> Outcome {
    let steps = |first, count| {
        format!("{{ steps = {{ first = {first}, count = {count}, body = [{BODY}] }} }}")
    };
    let stages = format!(r#"{}, {{ filter = "is_over" }}, {}, "speed""#, steps(4, 30), steps(0, 9));
    let first = bobs(1025);
    let mut expected = after(&first, 4..34);
    expected.retain(|bob| is_over(*bob));
    assert_eq!(recipe(&stages)?.build::<Bob>()?.apply::<f32>(device, &first)?, speeds(&expected));
    Ok(())
}

fn a_recipe_observes(device: &Device) -> Outcome {
    let observers = r#"{ every = { period = 20, sink = { sinks = [["speed", "total"], { pick = [7, 2] }] } } },
        { every = { period = 8, sink = "store" } }"#;
    let recipe = recipe(&format!("{BODY}, {observers}"))?.repeat(0..20);
    let run = Recipe::from_toml(&recipe.to_toml()?)?.build::<Bob>()?;
    let (first, last) = (bobs(100), after(&bobs(100), 0..20));
    let mut states = device.upload(&first)?;
    for refused in [run.run(&states), run.apply_all(device, &first)] {
        assert!(refused.is_err_and(|error| error.to_string().contains("`simulate`")));
    }

    let seen = run.simulate(&mut states)?;
    assert_eq!(seen[0].get::<Scalar<f32>>(0)?, [tree_sum(&speeds(&last))]);
    assert_eq!(seen[0].get::<Buffer<Bob>>(1)?, [[last[7], last[2]]]);
    assert_eq!(seen[1].get::<Buffer<Bob>>(0)?, [after(&first, 0..8), after(&first, 0..16)]);
    Ok(())
}

#[test]
fn a_bad_loop_names_its_stage_and_the_cause() -> Outcome {
    let looped = |body: &str| format!("{{ steps = {{ count = 5, body = [{body}] }} }}");
    let every = |period, sink| format!("{{ every = {{ period = {period}, sink = {sink} }} }}");
    let stored = every(1, r#""store""#);
    for (stages, expected) in [
        (looped(r#""speed""#), "stage 1.1 (`speed`): an operator of a loop must return the type"),
        (
            looped(r#""swing", { until = "speed" }"#),
            "stage 1.2 (`until`): `until` needs an operator",
        ),
        (looped(r#""swing", "untill""#), "the nearest is `until`"),
        (looped(&looped(r#""swing""#)), "loops do not nest"),
        (looped(""), "its `body` has no operator"),
        (looped(&format!(r#"{stored}, "swing""#)), "observers come last"),
        (looped(&format!(r#""swing", {stored}"#)) + r#", "speed""#, "the recipe's only stage"),
        (looped(&format!(r#""swing", {}"#, every(0, r#""store""#))), "at least 1"),
        (r#"{ steps = { cuont = 5, body = "swing" } }"#.to_owned(), "the nearest is `count`"),
        (r#"{ steps = { count = -5, body = "swing" } }"#.to_owned(), "`count` is wrong"),
        (r#"{ until = "is_over" }"#.to_owned(), "belongs in the `body` of `steps`"),
        (r#"{ filter = "is_over" }, { pick = [1] }"#.to_owned(), "no filter can come before it"),
    ] {
        let error = recipe(&stages)?.build::<Bob>().expect_err(&stages).to_string();
        assert!(error.contains(expected), "{error}");
    }

    let mut states = Device::cpu().upload(&bobs(3))?;
    let kept = looped(&format!(r#""swing", {}"#, every(1, r#"{ filter = "is_over" }"#)));
    let error = recipe(&kept)?.build::<Bob>()?.simulate(&mut states).expect_err("it filters");
    assert!(error.to_string().contains("an observer cannot scan, or store after a filter"));
    let error = recipe(r#""swing""#)?.build::<Bob>()?.simulate(&mut states).expect_err("no loop");
    assert!(error.to_string().contains("one loop"));
    Ok(())
}
