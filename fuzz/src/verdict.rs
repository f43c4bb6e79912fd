//! When two outcomes count as the same.

use crate::{Answer, Outcome};

/// Whether they agree, and if so by how many ULP they differ. `file` holds the operators, and
/// `float` is the type and tolerance of a transcendental result.
pub fn distance(
    rust: &Outcome,
    cuda: &Outcome,
    file: &str,
    float: Option<(&str, u32)>,
) -> Option<f64> {
    match (rust, cuda, float) {
        (Ok(rust), Ok(cuda), None) => (rust == cuda).then_some(0.0),
        (Ok(rust), Ok(cuda), Some((ty, most))) => {
            Some(ulps(*rust, *cuda, ty)).filter(|&ulps| ulps <= most.into())
        }
        (Err(rust), Err(cuda), _) => {
            // Where Rust names a line inside std, the GPU names the user's.
            let is_placed =
                rust.at == cuda.at || (!rust.at.starts_with(file) && cuda.at.starts_with(file));
            (is_placed && reads_as(&cuda.message, &rust.message)).then_some(0.0)
        }
        _ => None,
    }
}

/// The GPU shows `?` for a value that is not a number, or needs over 64 bits.
fn reads_as(cuda: &str, rust: &str) -> bool {
    let Some((before, after)) = cuda.split_once('?') else { return cuda == rust };
    let Some(rest) = rust.strip_prefix(before) else { return false };
    let is_plain = |text: &str| text.parse::<i64>().is_ok() || text.parse::<u64>().is_ok();
    let mut splits = (1..=rest.len()).filter_map(|end| rest.split_at_checked(end));
    splits.any(|(value, rest)| !is_plain(value) && reads_as(after, rest))
}

/// The answers are two `f64`s each. The unit is the ULP, in `ty`, of the larger.
fn ulps(rust: Answer, cuda: Answer, ty: &str) -> f64 {
    let is_single = ty.ends_with("f32");
    let most = if is_single { f32::MAX.into() } else { f64::MAX };
    let (rust, cuda) = (rust.map(f64::from_bits), cuda.map(f64::from_bits));
    let apart = |(a, b): (f64, f64)| {
        let size = rust
            .into_iter()
            .filter(|x| x.is_finite())
            .fold(a.abs().min(most), |size, x| size.max(x.abs()));
        let ulp =
            size - if is_single { (size as f32).next_down().into() } else { size.next_down() };
        match (a.is_nan(), b.is_nan()) {
            _ if a.to_bits() == b.to_bits() => 0.0,
            (true, true) => 0.0,
            // The sign of a zero is no matter of rounding. Infinity is one step past the largest.
            (false, false) if a != b => {
                (a.clamp(-most, most) - b.clamp(-most, most)).abs() / ulp
                    + f64::from(a.is_infinite() != b.is_infinite())
            }
            _ => f64::INFINITY,
        }
    };
    rust.into_iter().zip(cuda).map(apart).fold(0.0, f64::max)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Panic;

    #[test]
    fn panics_must_match_in_message_and_line() {
        let panic = |message: &str, at: &str| Err(Panic { message: message.into(), at: at.into() });
        let agree = |rust, cuda| distance(&rust, &cuda, "a.rs", None).is_some();
        assert!(agree(panic("x: Some(1)", "a.rs:1"), panic("x: ?", "a.rs:1")));
        assert!(agree(panic("x", "/rustc/core.rs:9"), panic("x", "a.rs:1")));
        assert!(!agree(panic("x: 1", "a.rs:1"), panic("x: ?", "a.rs:1")));
        assert!(!agree(panic("x", "a.rs:1"), panic("x", "a.rs:2")));
        assert!(!agree(panic("x", "a.rs:1"), panic("y", "a.rs:1")));
        assert!(!agree(panic("x", "a.rs:1"), Ok([0; 2])));
        assert!(!agree(Ok([0, 1]), Ok([0; 2])));
    }

    #[test]
    fn ulps_count_steps_between_floats() {
        let apart =
            |a: f32, b: f32| ulps([f64::from(a).to_bits(), 0], [f64::from(b).to_bits(), 0], "f32");
        assert_eq!(apart(1.5, 1.5_f32.next_up().next_up()), 2.0);
        assert_eq!(apart(0.0, 0.0_f32.next_up()), 1.0);
        assert_eq!(apart(f32::NAN, -f32::NAN), 0.0);
        assert_eq!(apart(f32::MAX, f32::INFINITY), 1.0);
        assert!(apart(f32::INFINITY, 1.0) > 1e6);
        assert_eq!(apart(0.0, -0.0), f64::INFINITY);
        assert_eq!(apart(1.0, f32::NAN), f64::INFINITY);
    }
}
