//! The ion trap, against Mathieu's equation and the kinetic theory of gases.

#[path = "../../examples/ion_trap/main.rs"]
#[expect(dead_code, reason = "its `main` is not called")]
mod example;

use example::XENON;
use example::config::Config;
use example::parts::{BufferGas, Fate, Ion};
use example::scan::{self, Scan, listed};
use gpu_ops::prelude::*;
use gpu_ops::stages::Steps;
use gpu_ops_suite::{Outcome, on_both_back_ends};
use std::ops::ControlFlow;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn edited(edits: &[(&str, &str)]) -> Result<Config> {
    Config::parse(&edits.iter().fold(XENON.to_owned(), |text, (old, new)| {
        assert!(text.contains(old), "{old}");
        text.replace(old, new)
    }))
}

/// A fast scan of a few ions.
fn brief(integrator: &str, precision: &str) -> Result<Config> {
    edited(&[
        ("count = 2000", "count = 12"),
        ("step = 0.03125", "step = 0.0625"),
        ("duration = 2000", "duration = 600"),
        ("ramp = 0.009", "ramp = 0.03"),
        ("= \"leapfrog\"", &format!("= {integrator:?}")),
        ("= \"f32\"", &format!("= {precision:?}")),
    ])
}

fn run(config: &Config, device: &Device) -> Result<Scan> {
    scan::scan(config, device, |_| ControlFlow::Continue(()))
}

#[track_caller]
fn assert_all_leave_at_the_edge(scan: &Scan) {
    assert!(2 * scan.detected().count() >= scan.outcomes.len());
    for it in &scan.outcomes {
        assert!(it.fate != Fate::Trapped && (it.q / 0.908 - 1.0).abs() < 0.01, "{it:?}");
    }
}

fn ions_leave_at_the_stability_edge(device: &Device) -> Outcome {
    for (integrator, precision) in [("euler", "f32"), ("leapfrog", "f64"), ("yoshida", "f32")] {
        let config = brief(integrator, precision)?;
        let scan = run(&config, device)?;
        assert_all_leave_at_the_edge(&scan);
        assert!(!device.is_gpu() || scan.outcomes == run(&config, &Device::cpu())?.outcomes);
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn the_default_scan_resolves_the_isotopes() -> Outcome {
    let config = Config::parse(XENON)?;
    let scan = run(&config, &gpu_ops_suite::gpu())?;
    assert_all_leave_at_the_edge(&scan);
    let spectrum = scan.spectrum(144);
    for species in config.ions.species {
        let peak = spectrum.iter().filter(|bin| (bin.0 - 0.25 - species.mass).abs() < 0.5);
        let share = 100.0 * peak.map(|bin| bin.1).sum::<f64>() / scan.detected().count() as f64;
        assert!((share - species.abundance).abs() < 3.0, "{}: {share}", species.mass);
    }
    Ok(())
}

fn the_kernel_built_in_gives_the_same_bits(device: &Device) -> Outcome {
    let config = brief("leapfrog", "f32")?;
    let unfused = listed(config.steps(), config.trap::<f32>(device)?.parts);
    assert!(unfused.is_compiled_for::<Ion<f32>>());
    assert!(listed::<f64>(0, Vec::new()).is_compiled_for::<Ion<f64>>());
    let ions = unfused.apply(device, &config.cloud::<f32>(0..config.ions.count))?;
    let rods = config.trap::<f32>(device)?.rods;
    let ends = ions.iter().map(|ion| (ion.fate, rods.q_mass(ion.time) / f64::from(ion.mass)));
    assert!(ends.eq(run(&config, device)?.outcomes.iter().map(|it| (it.fate, it.q))));
    Ok(())
}

fn the_gas_brings_ions_to_its_temperature(device: &Device) -> Outcome {
    let cold = edited(&[("kelvin = 300\n", "kelvin = 0\n")])?.cloud::<f64>(0..usize::MAX);
    let argon = BufferGas { mass: 40.0, kelvin: 500.0, rate: 16.0, seed: 2 };
    let ions = pipeline![Steps(0..60, [argon as BufferGas<f64>])].apply(device, &cold)?;
    // In SI units.
    let energy =
        |ion: &Ion<f64>| 0.5 * ion.mass * 1.660_539e-27 * ion.velocity.length_squared() * 1e6;
    let kelvin = ions.iter().map(energy).sum::<f64>() / ions.len() as f64 / (1.5 * 1.380_649e-23);
    assert!((kelvin / 500.0 - 1.0).abs() < 0.07, "{kelvin}");
    Ok(())
}

/// Both make a potential of `5 (z² - (x² + y²) / 2) / 20²` volts in the plane `z = 0`.
#[test]
fn a_field_map_pushes_as_the_potential_that_it_samples() -> Outcome {
    use example::parts::{Potential, end_caps, field_map};
    let volts = |x: i32, y: i32| -5.0 * f64::from(x * x + y * y) / 800.0 + 0.1 * f64::from(x);
    let rows = Vec::from_iter((-4..=4).map(|y| Vec::from_iter((-4..=4).map(|x| volts(x, y)))));
    let mut mapped = Config::parse(XENON)?.cloud::<f64>(0..1)[0];
    mapped.position = [1.3, -2.6, 0.0].into();
    let mut exact = mapped;
    field_map(&mut mapped, 4.0, &Potential::try_from(rows)?);
    end_caps(&mut exact, 20.0, 5.0);
    // The map has a slope along x as well.
    exact.field.x -= 0.1;
    assert!(mapped.field.distance(exact.field) < 1e-12, "{:?}", mapped.field);
    Ok(())
}

#[test]
fn a_bad_file_names_its_mistake() {
    for (old, new, expected) in [
        ("end_caps =", "endcaps =", "the nearest is `end_caps`"),
        ("ramp = 0.009", "rmap = 0.009", "the nearest is `ramp`"),
        ("= \"leapfrog\"", "= \"rk4\"", "expected one of `euler`, `leapfrog`, `yoshida`"),
        ("duration =", "durations =", "unknown field `durations`"),
        ("step = 0.03125", "step = 0.5", "`step` must be at most 0.0625"),
        ("step = 0.03125", "step = nan", "`step` of the scan must be finite"),
        ("count = 2000", "count = 0", "`count` must be from 1"),
        ("mass = 4.003", "mass = -4", "`mass` of `buffer_gas` must be finite and not negative"),
        ("[-0.40, -0.03, ", "[", "must be a square"),
        (
            "detector = { distance = 3.5, half_width",
            "end_caps = { half_length = 9, volts",
            "needs a `detector`",
        ),
        ("end_caps = { half_length = 20, volts", "kick = { share", "the integrator's"),
    ] {
        let outcome = edited(&[(old, new)]).and_then(|it| it.trap::<f32>(&Device::cpu()));
        let error = outcome.err().expect(new).to_string();
        assert!(error.contains(expected), "{error}");
    }
}

on_both_back_ends!(
    ions_leave_at_the_stability_edge,
    the_kernel_built_in_gives_the_same_bits,
    the_gas_brings_ions_to_its_temperature,
);
