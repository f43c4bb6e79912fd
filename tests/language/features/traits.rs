//! Associated types, supertraits, blanket impls, derives, conversions, `Index`, `Deref` and `Iterator`.

#[gpu_ops::gpu]
mod code {
    use std::cmp::Ordering;
    use std::ops::{AddAssign, Deref, DerefMut, Index, IndexMut, Neg};

    trait Zero: Copy {
        const ZERO: Self;
    }
    impl Zero for i64 {
        const ZERO: i64 = 0;
    }
    impl<T: Zero, const N: usize> Zero for [T; N] {
        const ZERO: Self = [T::ZERO; N];
    }

    trait Measure {
        type Unit: Into<i64>;
        fn measure(&self) -> Self::Unit;
    }
    trait Doubled: Measure {
        fn doubled(&self) -> i64 {
            2 * self.measure().into()
        }
    }
    impl<T: Measure> Doubled for T {}
    impl Measure for u8 {
        type Unit = u16;
        fn measure(&self) -> u16 {
            u16::from(*self) + 1
        }
    }
    impl<A: Measure, B: Measure> Measure for (A, B) {
        type Unit = i64;
        fn measure(&self) -> i64 {
            self.0.doubled() - self.1.measure().into()
        }
    }

    #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
    enum Level {
        Low,
        Middle(u8, bool),
        High { by: i8 },
    }

    #[derive(Clone, Default, PartialEq, PartialOrd)]
    struct Key {
        major: u8,
        minor: f32,
    }

    struct Grid<T, const W: usize, const H: usize>([[T; W]; H]);

    impl<T, const W: usize, const H: usize> Index<(usize, usize)> for Grid<T, W, H> {
        type Output = T;
        fn index(&self, (x, y): (usize, usize)) -> &T {
            &self.0[y % H][x % W]
        }
    }
    impl<T, const W: usize, const H: usize> IndexMut<(usize, usize)> for Grid<T, W, H> {
        fn index_mut(&mut self, (x, y): (usize, usize)) -> &mut Self::Output {
            &mut self.0[y % H][x % W]
        }
    }

    #[derive(Clone, Copy)]
    struct Metres(i64);
    impl Deref for Metres {
        type Target = i64;
        fn deref(&self) -> &i64 {
            &self.0
        }
    }
    impl DerefMut for Metres {
        fn deref_mut(&mut self) -> &mut i64 {
            &mut self.0
        }
    }
    impl From<u8> for Metres {
        fn from(x: u8) -> Self {
            Self(x.into())
        }
    }
    impl Neg for Metres {
        type Output = Self;
        fn neg(self) -> Self {
            Metres(-self.0)
        }
    }
    impl AddAssign<i64> for Metres {
        fn add_assign(&mut self, rhs: i64) {
            **self += rhs
        }
    }
    impl std::fmt::Display for Metres {
        fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            f.write_str(&format!("{} m", self.0))
        }
    }

    struct Collatz(u32);
    impl Iterator for Collatz {
        type Item = u32;
        fn next(&mut self) -> Option<Self::Item> {
            self.0 = match self.0 {
                0 | 1 => return None,
                n if n % 2 == 0 => n / 2,
                n => 3 * n + 1,
            };
            Some(self.0)
        }
    }

    fn total<I>(values: I) -> i64
    where
        I: IntoIterator<Item: Into<i64>>,
    {
        values.into_iter().map(Into::into).sum()
    }
    fn level(x: u8) -> Level {
        match x % 3 {
            0 => Level::Low,
            1 => Level::Middle(x, x > 9),
            _ => Level::High { by: x as i8 },
        }
    }

    pub fn case(x: u8) -> [i64; 10] {
        let mut grid = Grid::<i64, 3, 2>(Zero::ZERO);
        grid[(x as usize, 1)] = 5;
        grid[(1, x as usize)] += i64::from(x);
        let mut length: Metres = x.into();
        length += 4;
        let (a, b) = (level(x), level(x / 2));
        let key = Key { major: x % 2, minor: if x == 3 { f32::NAN } else { x as f32 } };
        let order = match key.partial_cmp(&Key { minor: 5.0, ..Key::default() }) {
            Some(order) => order as i64,
            None => 9,
        };
        [
            (x, (3u8, x)).doubled(),
            grid[(1, 1)] * 7 + grid[(2, 1)],
            (-length).abs() + *length,
            a.cmp(&b).then(Ordering::Less).reverse() as i64,
            i64::from(a.max(b) == a) + 2 * i64::from(a > Level::Low),
            order,
            i64::from(key.clone() != key),
            total(Collatz(x.into()).filter(|n| n % 3 == 1).take(20)),
            total([x, 4]),
            i64::from((x, 2) < (8, x)) + i64::from([x, 1] >= [5, 2]) + i64::from(Some(x) > Some(4)),
        ]
    }
}

const INPUTS: &[u8] = &[0, 1, 2, 3, 5, 8, 13, 77, 200, 255];

crate::case!(exact, u8 => [i64; 10]);
