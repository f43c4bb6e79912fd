//! A progress bar and pictures for the terminal, shared by the examples.
#![allow(dead_code, reason = "each example uses a part")]

use console::Style;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::ops::ControlFlow;
use textplots::{Chart, LabelBuilder, LabelFormat, Plot, Shape};

/// The width of a picture, in characters.
const COLUMNS: usize = 72;

/// A progress callback that draws a bar on stderr, if that is a terminal, until it is dropped.
pub fn progress(label: &str, total: u64) -> impl FnMut(u64) -> ControlFlow<()> + use<> {
    let style = ProgressStyle::with_template("{msg} {bar:40.cyan/blue} {percent:>3}%, {eta} left");
    let bar = ProgressBar::new(total)
        .with_style(style.expect("the template is well formed"))
        .with_message(label.to_owned())
        .with_finish(ProgressFinish::AndClear);
    move |done| {
        bar.set_position(done);
        ControlFlow::Continue(())
    }
}

/// Prints curves through `(x, y)` points, on shared axes.
pub fn plot(title: &str, curves: &[&[(f64, f64)]]) {
    let narrow = |curve: &&[(f64, f64)]| curve.iter().map(|&(x, y)| (x as f32, y as f32)).collect();
    let curves: Vec<Vec<_>> = curves.iter().map(narrow).collect();
    let (left, right) = range(curves.iter().flatten().map(|point| point.0.into()));
    let shapes: Vec<_> = curves.iter().map(|curve| Shape::Lines(curve)).collect();
    let label = || LabelFormat::Custom(Box::new(|value| short(value.into())));
    let mut chart = Chart::new(2 * COLUMNS as u32, 60, left as f32, right as f32);
    println!("{title}");
    let chart = chart.x_label_format(label()).y_label_format(label());
    shapes.iter().fold(chart, Plot::lineplot).display();
}

/// Prints a field whose rows have `width` values: in colour on a terminal, and otherwise in ASCII.
pub fn image<T: Copy + Into<f64>>(title: &str, values: &[T], width: usize) {
    let (low, high) = range(values.iter().map(|&value| value.into()));
    println!("{title}, from {} to {}", short(low), short(high));
    // A character is twice as tall as it is wide, and shows two pixels.
    let height = values.len() / width;
    let lines = (COLUMNS * height / width / 2).clamp(1, COLUMNS / 2);
    let level = |row: usize, column: usize| {
        let (y, x) =
            ((2 * row + 1) * height / (4 * lines), (2 * column + 1) * width / (2 * COLUMNS));
        (values[y * width + x].into() - low) / (high - low)
    };
    for line in 0..lines {
        let cell = |column| pixels(level(2 * line, column), level(2 * line + 1, column));
        println!("{}", String::from_iter((0..COLUMNS).map(cell)));
    }
}

/// One character, for two levels between 0 and 1.
fn pixels(upper: f64, lower: f64) -> String {
    if !console::colors_enabled() {
        return char::from(b" .:-=+*#%@"[(((upper + lower) * 5.0) as usize).min(9)]).into();
    }
    let [a, b] = [upper, lower].map(|level| colorous::INFERNO.eval_continuous(level));
    Style::new().true_color(a.r, a.g, a.b).on_true_color(b.r, b.g, b.b).apply_to('▀').to_string()
}

fn range(values: impl Iterator<Item = f64>) -> (f64, f64) {
    values.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), x| (low.min(x), high.max(x)))
}

/// Four significant digits.
fn short(value: f64) -> String {
    let rounded = format!("{value:.3e}");
    let is_moderate = value == 0.0 || (1e-3..1e6).contains(&value.abs());
    if is_moderate { rounded.parse().unwrap_or(value).to_string() } else { rounded }
}
