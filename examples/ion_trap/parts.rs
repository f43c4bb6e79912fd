//! The ion, and the operators that act on it. Units are millimetres, microseconds, volts, kelvins
//! and daltons.

use gpu_ops::portable::cos;
use gpu_ops::prelude::*;
use gpu_ops::random::Rng;
use gpu_ops::vector::{Vec2, Vec3};
use gpu_ops::{Number, Table};
use serde::Deserialize;

/// The elementary charge and Boltzmann's constant, in these units.
#[gpu]
pub const CHARGE: f64 = 96.485_332;
#[gpu]
const BOLTZMANN: f64 = 8.314_463e-3;

#[gpu]
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    Trapped,
    Detected,
    HitRod,
    HitEndCap,
}

#[gpu]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ion<T> {
    /// It stops when the ion does. An `f32` would lose the RF's phase in a long scan.
    pub time: f64,
    /// The length of a step.
    pub step: T,
    pub mass: T,
    pub position: Vec3<T>,
    pub velocity: Vec3<T>,
    /// The electric field: subsystems add to it, and a kick uses it up.
    pub field: Vec3<T>,
    pub fate: Fate,
}

#[gpu_operator]
pub fn has_left<T: Float>(ion: Ion<T>) -> bool {
    ion.fate != Fate::Trapped
}

/// Keeps the first fate that an ion meets.
#[gpu]
fn meet<T>(ion: &mut Ion<T>, fate: Fate, happens: bool) {
    if happens && ion.fate == Fate::Trapped {
        ion.fate = fate;
    }
}

#[gpu]
pub fn gaussian<T: Float>(rng: &mut Rng, width: T) -> Vec3<T> {
    Vec3::new(rng.normal::<T>(), rng.normal::<T>(), rng.normal::<T>()) * width
}

#[gpu]
pub fn thermal_velocity<T: Float>(rng: &mut Rng, mass: T, kelvin: T) -> Vec3<T> {
    gaussian(rng, (T::of(BOLTZMANN) * kelvin / mass).sqrt())
}

/// Four hyperbolic rods, whose potential is `(dc + amplitude cos(phase)) (x² - y²) / radius²`.
#[gpu_operator(register)]
#[derive(Clone, Copy)]
pub struct Quadrupole<T> {
    pub radius: T,
    pub megahertz: f64,
    pub volts: f64,
    pub ramp: f64,
    pub dc: T,
}

#[gpu_operator]
impl<T: Float> Quadrupole<T> {
    fn apply(&self, ion: &mut Ion<T>) {
        let phase = T::TAU * T::of((self.megahertz * ion.time).fract());
        let volts = self.dc + T::of(self.amplitude(ion.time)) * cos(phase);
        let (Vec3 { x, y, .. }, area) = (ion.position, self.radius * self.radius);
        ion.field += Vec3::new(-x, y, T::ZERO) * (volts * (T::of(2.0) / area));
        // The gaps between the rods end at twice the radius.
        let is_inside = (x * x - y * y).abs() < area && x * x + y * y < T::of(4.0) * area;
        meet(ion, Fate::HitRod, !is_inside);
    }

    fn amplitude(&self, time: f64) -> f64 {
        self.volts + self.ramp * time
    }

    /// Mathieu's `q`, times the mass.
    pub fn q_mass(&self, time: f64) -> f64 {
        let speed = f64::TAU * self.megahertz * self.radius.to_f64();
        4.0 * CHARGE * self.amplitude(time) / (speed * speed)
    }
}

/// Hold ions along the axis, with the potential `volts (z² - (x² + y²) / 2) / half_length²`.
#[gpu_operator(register)]
pub fn end_caps<T: Float>(ion: &mut Ion<T>, #[param] half_length: T, #[param] volts: T) {
    let Vec3 { x, y, z } = ion.position;
    ion.field += Vec3::new(x, y, T::of(-2.0) * z) * (volts / (half_length * half_length));
    meet(ion, Fate::HitEndCap, z.abs() >= half_length);
}

/// A static field across the axis, interpolated on a square grid.
#[gpu_operator(register)]
pub fn field_map<T: Float>(
    ion: &mut Ion<T>,
    #[param] half_width: T,
    #[param] volts: &Potential<T>,
) {
    let cells_per_length =
        (volts.slopes.shape()[0] as f64 - 1.0).cast::<T>() / (half_width + half_width);
    let at = [ion.position.y, ion.position.x].map(|along| (along + half_width) * cells_per_length);
    let slope = volts.slopes.interpolate(at) * cells_per_length;
    ion.field -= Vec3::new(slope.x, slope.y, T::ZERO);
}

/// A potential, kept as its gradient in volts for each cell.
#[gpu]
#[derive(Clone, Deserialize)]
#[serde(try_from = "Vec<Vec<f64>>", bound = "T: Float")]
pub struct Potential<T> {
    pub slopes: Table<Vec2<T>, 2>,
}

impl<T: Float> TryFrom<Vec<Vec<f64>>> for Potential<T> {
    type Error = String;

    fn try_from(rows: Vec<Vec<f64>>) -> Result<Self, String> {
        let side = rows.len();
        if side < 2
            || rows.iter().any(|row| row.len() != side || !row.iter().all(|v| v.is_finite()))
        {
            return Err("it must be a square of finite numbers, with at least two rows".into());
        }
        let slope = |i: usize, volts: &dyn Fn(usize) -> f64| {
            let (before, after) = (i.saturating_sub(1), (i + 1).min(side - 1));
            T::of((volts(after) - volts(before)) / (after - before) as f64)
        };
        let gradient = |cell: usize| {
            let (y, x) = (cell / side, cell % side);
            Vec2::new(slope(x, &|x| rows[y][x]), slope(y, &|y| rows[y][x]))
        };
        let slopes = Vec::from_iter((0..side * side).map(gradient));
        let slopes = Table::upload(&Device::cpu(), &slopes, [side; 2]);
        Ok(Self { slopes: slopes.map_err(|error| error.to_string())? })
    }
}

/// Langevin collisions: elastic, at a rate that does not depend on speed, and in any direction.
#[gpu_operator(register)]
pub fn buffer_gas<T: Float>(
    ion: &mut Ion<T>,
    #[param] mass: T,
    #[param] kelvin: T,
    #[param] rate: T,
    #[rng] rng: &mut Rng,
) {
    if rng.uniform::<T>() < rate * ion.step {
        let relative = ion.velocity - thermal_velocity(rng, mass, kelvin);
        let scattered = rng.direction::<T>() * relative.length();
        ion.velocity += (scattered - relative) * (mass / (mass + ion.mass));
    }
}

/// Catches the ions that reach a window at `x = ±distance`.
#[gpu_operator(register)]
pub fn detector<T: Float>(ion: &mut Ion<T>, #[param] distance: T, #[param] half_width: T) {
    let Vec3 { x, y, .. } = ion.position;
    meet(ion, Fate::Detected, x.abs() >= distance && y.abs() < half_width);
}

/// Coasts from one fraction of a step to another.
#[gpu_operator(register)]
pub fn drift<T: Float>(ion: &mut Ion<T>, #[step] n: u64, #[param] from: f64, #[param] to: f64) {
    ion.position += ion.velocity * (T::of(to - from) * ion.step);
    ion.time = (n as f64 + to) * ion.step.to_f64();
}

/// Accelerates in the field for a share of a step.
#[gpu_operator(register)]
pub fn kick<T: Float>(ion: &mut Ion<T>, #[param] share: T) {
    ion.velocity += ion.field * (T::of(CHARGE) * share * ion.step / ion.mass);
    ion.field = Vec3::ZERO;
}

/// Anything that a step can hold. To add a subsystem, write its operator and list it here.
#[gpu_operator(register)]
#[derive(Clone)]
pub enum Part<T> {
    Quadrupole(Quadrupole<T>),
    EndCaps(EndCaps<T>),
    FieldMap(FieldMap<T>),
    BufferGas(BufferGas<T>),
    Detector(Detector<T>),
    Drift(Drift),
    Kick(Kick<T>),
}
