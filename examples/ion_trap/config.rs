//! The file that describes a trap and its scan.

use super::Result;
use super::parts::{Drift, Fate, Ion, Kick, Part, Quadrupole, gaussian, thermal_velocity};
use gpu_ops::factory::Recipe;
use gpu_ops::prelude::*;
use gpu_ops::random::Rng;
use gpu_ops::vector::Vec3;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use std::ops::Range;

const MOST_IONS: usize = 1 << 24;
const MOST_STEPS: f64 = 1e12;
/// With this many, each integrator still puts the stability edge within 1%.
const FEWEST_STEPS_IN_A_CYCLE: f64 = 16.0;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    pub precision: Precision,
    pub integrator: Integrator,
    pub step: f64,
    pub duration: f64,
    pub ions: Cloud,
    pub subsystems: Recipe,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Precision {
    F32,
    F64,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Integrator {
    Euler,
    Leapfrog,
    Yoshida,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Cloud {
    pub count: usize,
    pub radius: f64,
    pub kelvin: f64,
    pub seed: u64,
    pub species: Vec<Species>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Species {
    pub mass: f64,
    pub abundance: f64,
}

/// The subsystems, in one precision.
pub struct Trap<T> {
    pub rods: Quadrupole<T>,
    /// What each step does, in order.
    pub parts: Vec<Part<T>>,
}

impl Integrator {
    /// When each kick comes, and how strong it is, as fractions of a step. The ion drifts between them.
    fn kicks(self) -> Vec<(f64, f64)> {
        let outer = 1.0 / (2.0 - 1.259_921_049_894_873_2);
        match self {
            Self::Euler => vec![(0.0, 1.0)],
            Self::Leapfrog => vec![(0.5, 1.0)],
            Self::Yoshida => {
                vec![(outer / 2.0, outer), (0.5, 1.0 - 2.0 * outer), (1.0 - outer / 2.0, outer)]
            }
        }
    }
}

impl Config {
    pub fn parse(text: &str) -> Result<Self> {
        let config: Self = toml::from_str(text)?;
        let Cloud { count, radius, kelvin, species, .. } = &config.ions;
        positive("the scan", [("step", config.step), ("duration", config.duration)])?;
        not_negative("the ions", [("radius", *radius), ("kelvin", *kelvin)])?;
        for it in species {
            positive("a species", [("mass", it.mass), ("abundance", it.abundance)])?;
        }
        require(!species.is_empty(), "`species` is empty")?;
        require(
            (1..=MOST_IONS).contains(count),
            &format!("`count` must be from 1 to {MOST_IONS}"),
        )?;
        let steps = config.duration / config.step;
        require(
            (1.0..=MOST_STEPS).contains(&steps),
            &format!("`duration` must be from 1 to {MOST_STEPS:e} steps"),
        )?;
        Ok(config)
    }

    pub fn steps(&self) -> u64 {
        (self.duration / self.step).round() as u64
    }

    /// Makes the subsystems by name. Fields act at each of the integrator's kicks, and the others
    /// once at the end of the step.
    pub fn trap<T: Float + DeserializeOwned>(&self, device: &Device) -> Result<Trap<T>> {
        let (mut rods, mut fields, mut events) = (Vec::new(), Vec::new(), Vec::new());
        for mut part in self.subsystems.to_list::<Part<T>>()? {
            self.check(&part)?;
            match &mut part {
                Part::Quadrupole(it) => rods.push(*it),
                Part::FieldMap(it) => it.volts.slopes = it.volts.slopes.to_device(device)?,
                _ => {}
            }
            let is_event = matches!(part, Part::BufferGas(_) | Part::Detector(_));
            if is_event { events.push(part) } else { fields.push(part) }
        }
        let [rods] = rods[..] else { return Err("a trap needs exactly one `quadrupole`".into()) };
        require(
            events.iter().any(|it| matches!(it, Part::Detector(_))),
            "a trap needs a `detector`",
        )?;

        let (mut parts, mut from) = (Vec::new(), 0.0);
        for (to, share) in self.integrator.kicks() {
            parts.push(Part::Drift(Drift { from, to }));
            parts.extend_from_slice(&fields);
            parts.push(Part::Kick(Kick { share: T::of(share) }));
            from = to;
        }
        parts.push(Part::Drift(Drift { from, to: 1.0 }));
        parts.extend(events);
        Ok(Trap { rods, parts })
    }

    fn check<T: Float>(&self, part: &Part<T>) -> Result<()> {
        match part {
            Part::Quadrupole(it) => {
                positive(
                    "`quadrupole`",
                    [
                        ("radius", it.radius.to_f64()),
                        ("megahertz", it.megahertz),
                        ("ramp", it.ramp),
                    ],
                )?;
                not_negative("`quadrupole`", [("volts", it.volts)])?;
                require(it.dc.is_finite(), "`dc` of `quadrupole` must be finite")?;
                let longest = 1.0 / (FEWEST_STEPS_IN_A_CYCLE * it.megahertz);
                require(
                    self.step <= longest,
                    &format!("`step` must be at most {longest}, to follow the RF"),
                )
            }
            Part::EndCaps(it) => {
                positive("`end_caps`", [("half_length", it.half_length)])?;
                require(it.volts.is_finite(), "`volts` of `end_caps` must be finite")
            }
            Part::FieldMap(it) => positive("`field_map`", [("half_width", it.half_width)]),
            Part::BufferGas(it) => {
                positive("`buffer_gas`", [("mass", it.mass)])?;
                not_negative("`buffer_gas`", [("kelvin", it.kelvin), ("rate", it.rate)])?;
                require(
                    it.rate.to_f64() * self.step <= 1.0,
                    "`rate` of `buffer_gas` is over one collision a step",
                )
            }
            Part::Detector(it) => {
                positive("`detector`", [("distance", it.distance), ("half_width", it.half_width)])
            }
            Part::Drift(_) | Part::Kick(_) => {
                Err("`drift` and `kick` are the integrator's, not subsystems".into())
            }
        }
    }

    /// Some ions of a thermal cloud, in which each species has its share.
    pub fn cloud<T: Float>(&self, indices: Range<usize>) -> Vec<Ion<T>> {
        let Cloud { count, radius, kelvin, seed, ref species } = self.ions;
        let total: f64 = species.iter().map(|it| it.abundance).sum();
        let (mut ions, mut share) = (Vec::new(), 0.0);
        for it in species {
            share += it.abundance / total;
            let end = (share * count as f64).round() as usize;
            for index in indices.start + ions.len()..end.min(indices.end) {
                let (rng, mass) = (&mut Rng::new(seed, index as u64), T::of(it.mass));
                ions.push(Ion {
                    time: 0.0,
                    step: T::of(self.step),
                    mass,
                    position: gaussian(rng, T::of(radius)),
                    velocity: thermal_velocity(rng, mass, T::of(kelvin)),
                    field: Vec3::ZERO,
                    fate: Fate::Trapped,
                });
            }
        }
        ions
    }
}

fn require(holds: bool, otherwise: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(otherwise.into()) }
}

fn not_negative<T: Float, const N: usize>(owner: &str, values: [(&str, T); N]) -> Result<()> {
    values.into_iter().try_for_each(|(name, value)| {
        let holds = value >= T::ZERO && value.is_finite();
        require(
            holds,
            &format!("`{name}` of {owner} must be finite and not negative, but is {value}"),
        )
    })
}

fn positive<T: Float, const N: usize>(owner: &str, values: [(&str, T); N]) -> Result<()> {
    not_negative(owner, values)?;
    values.into_iter().try_for_each(|(name, value)| {
        require(value > T::ZERO, &format!("`{name}` of {owner} cannot be zero"))
    })
}
