//! Random numbers and portable functions, on both back ends.

mod distributions;
mod generator;
mod loops;
mod portable;
mod stages;

/// Checks that the columns of a table have no correlation, in value or in size, beyond chance.
#[track_caller]
fn assert_unrelated<const N: usize>(rows: &[[f32; N]]) {
    let count = rows.len() as f64;
    let standard = |column: usize, power: i32| {
        let values = rows.iter().map(|row| f64::from(row[column]).powi(power));
        let mean = values.clone().sum::<f64>() / count;
        let variance = values.clone().map(|x| (x - mean).powi(2)).sum::<f64>() / count;
        Vec::from_iter(values.map(|x| (x - mean) / variance.sqrt()))
    };
    let columns = Vec::from_iter((0..2 * N).map(|i| standard(i / 2, 1 + i as i32 % 2)));
    for (i, a) in columns.iter().enumerate() {
        for (j, b) in columns[..i / 2 * 2].iter().enumerate() {
            let correlation = a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>() / count;
            let (i, j) = (i / 2, j / 2);
            assert!(correlation.abs() < 5.0 / count.sqrt(), "{i} and {j}: {correlation}");
        }
    }
}
