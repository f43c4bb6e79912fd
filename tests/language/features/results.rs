//! `Result` with `?`, conversions between errors, and `Option`'s combinators.

#[gpu_ops::gpu]
mod code {
    #[derive(Clone, Copy, Debug, PartialEq)]
    enum Failure {
        Negative,
        TooLarge(i32),
        Odd,
    }
    struct Overflow(i32);
    impl From<Overflow> for Failure {
        fn from(error: Overflow) -> Self {
            Self::TooLarge(error.0)
        }
    }

    fn narrow(x: i32) -> Result<u8, Overflow> {
        u8::try_from(x).map_err(|_| Overflow(x % 1000))
    }

    fn halve(x: i32) -> Result<i32, Failure> {
        if x < 0 {
            return Err(Failure::Negative);
        }
        let small = narrow(x)?;
        (small % 2 == 0).then(|| i32::from(small) / 2).ok_or(Failure::Odd)
    }

    fn named(x: i32) -> Result<i32, &'static str> {
        if x == 7 { Err("seven") } else { Ok(x) }
    }

    pub fn case(x: i32) -> [i32; 6] {
        let mut best = None;
        for candidate in [3, x % 10, 5] {
            if best.is_none_or(|best| candidate > best) {
                best = Some(candidate)
            }
        }
        let mut slot: Option<i32> = x.checked_mul(3);
        *slot.get_or_insert(4) -= 1;
        [
            match halve(x).and_then(halve) {
                Ok(n) => n,
                Err(Failure::TooLarge(n)) => -n,
                Err(other) => -i32::from(other == Failure::Odd),
            },
            named(x).unwrap_or(-7),
            best.filter(|n| n % 2 == 1).xor(None).unwrap_or_default(),
            slot.take().zip(best).map_or(0, |(a, b)| a ^ b) + i32::from(slot.is_none()),
            (1..5).try_fold(x, |product, n| product.checked_mul(n)).unwrap_or(-1),
            'found: {
                for n in 2..9 {
                    if x % n == 0 {
                        break 'found n;
                    }
                }
                0
            },
        ]
    }
}

const INPUTS: &[i32] = &[0, 1, -1, 7, 12, 200, 300, i32::MAX];

crate::case!(exact, i32 => [i32; 6]);
