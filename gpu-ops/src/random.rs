//! Random numbers that are the same on every back end, however a run is filtered or split.
//!
//! ```
//! use gpu_ops::{prelude::*, random::Rng};
//!
//! #[gpu_operator]
//! fn blur(x: f32, #[param] width: f32, #[rng] rng: &mut Rng) -> f32 {
//!     x + width * rng.normal::<f32>()
//! }
//!
//! let blurred = pipeline![Blur { width: 0.1, seed: 7 }].apply(&Device::auto()?, &[1.0, 2.0])?;
//! assert_eq!(blurred[1], blur(2.0, 0.1, &mut Rng::new(7, 1)));
//! # Ok::<(), gpu_ops::Error>(())
//! ```

pub use generator::Rng;
pub use ranges::{Integer, IntegerRange};

/// The Philox4x32-10 function of Salmon, Moraes, Dror and Shaw: 128 random bits for each counter.
#[crate::gpu]
pub fn philox4x32_10(counter: [u32; 4], key: [u32; 2]) -> [u32; 4] {
    let ([mut a, mut b, mut c, mut d], [mut low, mut high]) = (counter, key);
    for _ in 0..10 {
        let (p, q) = (a.carrying_mul(0xd251_1f53, 0), c.carrying_mul(0xcd9e_8d57, 0));
        (a, b, c, d) = (q.1 ^ b ^ low, q.0, p.1 ^ d ^ high, p.0);
        (low, high) = (low.wrapping_add(0x9e37_79b9), high.wrapping_add(0xbb67_ae85));
    }
    [a, b, c, d]
}

#[crate::gpu]
mod ranges {
    use gpu_ops::Number;
    use std::ops::{Range, RangeInclusive};

    /// A primitive integer of up to 64 bits.
    pub trait Integer: Number {
        #[doc(hidden)]
        const FITS_A_WORD: bool = true;
    }

    impl Integer for u8 {}
    impl Integer for u16 {}
    impl Integer for u32 {}
    impl Integer for u64 {
        const FITS_A_WORD: bool = false;
    }
    impl Integer for usize {
        const FITS_A_WORD: bool = false;
    }
    impl Integer for i8 {}
    impl Integer for i16 {}
    impl Integer for i32 {}
    impl Integer for i64 {
        const FITS_A_WORD: bool = false;
    }
    impl Integer for isize {
        const FITS_A_WORD: bool = false;
    }

    /// `a..b` or `a..=b`.
    pub trait IntegerRange<T> {
        /// Its least and greatest values, unless it is empty.
        fn ends(self) -> Option<(T, T)>;
    }

    impl<T: Integer> IntegerRange<T> for Range<T> {
        fn ends(self) -> Option<(T, T)> {
            if self.start < self.end { Some((self.start, self.end - T::ONE)) } else { None }
        }
    }

    impl<T: Integer> IntegerRange<T> for RangeInclusive<T> {
        fn ends(self) -> Option<(T, T)> {
            if self.is_empty() { None } else { Some((*self.start(), *self.end())) }
        }
    }
}

#[crate::gpu]
mod generator {
    use super::{Integer, IntegerRange, philox4x32_10};
    use crate::portable::{is_single, ln_of_normal, sin_cos, sin_cos_of_small};
    use crate::vector::{Vec2, Vec3};
    use gpu_ops::{Context, Float, Number};

    /// In a loop, this many draws of each call come from blocks that neighbouring steps share. A
    /// loop runs those steps together, so that it computes each block once.
    const SHARED_DRAWS: u32 = 4;

    // What a shared block is used for. Steps may draw different things, and must not overlap.
    const WORDS: u32 = 0x8000_0000;
    const SINGLE_NORMALS: u32 = 0x9000_0000;
    const DOUBLE_NORMALS: u32 = 0xa000_0000;

    const TWO_TO_32: f64 = 4_294_967_296.0;

    /// The random numbers of one element, in one stage and one step.
    ///
    /// An operator asks for it with `#[rng] rng: &mut Rng`, and may pass it on to helpers.
    #[derive(Clone, Debug)]
    pub struct Rng {
        key: u64,
        index: u64,
        step: u64,
        group: u64,
        /// How many of the shared draws are gone.
        shared: u32,
        /// How many blocks of its own it has used.
        blocks: u32,
        /// The last of them, of which the first `unused` words are yet to be drawn.
        words: [u32; 4],
        unused: u32,
        /// Normals come in pairs.
        spare_single: Option<f32>,
        spare_double: Option<f64>,
    }

    impl Rng {
        /// What a pipeline's first random stage gets for the element at `index`, outside any loop.
        pub fn new(seed: u64, index: u64) -> Self {
            Self {
                key: seed,
                index,
                step: 0,
                group: 0,
                shared: SHARED_DRAWS,
                blocks: 0,
                words: [0; 4],
                unused: 0,
                spare_single: None,
                spare_double: None,
            }
        }

        // The assembler knows a kernel that draws by this name.
        #[doc(hidden)]
        pub fn for_stage(seed: u64, context: &Context) -> Self {
            // SplitMix64's mixer, so that no stage has the key that a nearby seed gives another.
            let z = context.stream;
            let z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
            let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
            let shared = if context.in_loop { 0 } else { SHARED_DRAWS };
            Self {
                step: context.step,
                group: context.group,
                shared,
                ..Self::new(seed ^ z ^ (z >> 31), context.index)
            }
        }

        /// 32 random bits.
        pub fn next_u32(&mut self) -> u32 {
            if self.shared < SHARED_DRAWS {
                let (a, b) = self.shared_pair(WORDS);
                return if self.step & 1 == 0 { a } else { b };
            }
            if self.unused == 0 {
                (self.words, self.unused) = (self.block(self.step, self.blocks), 4);
                self.blocks = self.blocks.wrapping_add(1);
            }
            // Shifting keeps the words in registers, where indexing would not.
            let [word, b, c, d] = self.words;
            (self.words, self.unused) = ([b, c, d, 0], self.unused.wrapping_sub(1));
            word
        }

        /// 64 random bits.
        pub fn next_u64(&mut self) -> u64 {
            join(self.next_u32(), self.next_u32())
        }

        /// Uniform in `[0, 1)`: a multiple of 2^-24 for an `f32`, and of 2^-53 for an `f64`.
        pub fn uniform<T: Float>(&mut self) -> T {
            let units: T = if is_single::<T>() {
                (self.next_u32() >> 8).cast()
            } else {
                (self.next_u64() >> 11).cast()
            };
            units * (T::EPSILON * T::of(0.5))
        }

        /// Normal, with mean 0 and variance 1. An `f32` reaches 6.7, and an `f64` 9.4.
        pub fn normal<T: Float>(&mut self) -> T {
            if is_single::<T>() { self.single_normal().cast() } else { self.double_normal().cast() }
        }

        /// Exponential, with mean 1. An `f32` reaches 22.8, and an `f64` 45.
        #[inline(always)]
        pub fn exponential<T: Float>(&mut self) -> T {
            let u: T = if is_single::<T>() {
                positive_single(self.next_u32()).cast()
            } else {
                positive_double(self.next_u64()).cast()
            };
            T::ZERO - ln_of_normal(u)
        }

        /// Uniform among the integers of `a..b` or `a..=b`, to one part in 2^32.
        ///
        /// # Panics
        ///
        /// If the range is empty.
        pub fn range<T: Integer>(&mut self, range: impl IntegerRange<T>) -> T {
            let Some((first, last)) = range.ends() else {
                panic!("cannot draw from an empty range")
            };
            // A random fraction, with 32 bits more than `T` has, times the count.
            let span = last.cast::<u64>().wrapping_sub(first.cast());
            let offset = if T::FITS_A_WORD {
                let count = span.wrapping_add(1);
                let (high, low) = (self.next_u32() as u64, self.next_u32() as u64);
                high.wrapping_mul(count).wrapping_add(low.wrapping_mul(count) >> 32) >> 32
            } else {
                let count = span as u128 + 1;
                let (high, low) = (self.next_u64() as u128, self.next_u32() as u128);
                (high.wrapping_mul(count).wrapping_add(low.wrapping_mul(count) >> 32) >> 64) as u64
            };
            first.cast::<u64>().wrapping_add(offset).cast()
        }

        /// Uniform on the unit circle.
        pub fn direction_2d<T: Float>(&mut self) -> Vec2<T> {
            let (y, x) = sin_cos(T::TAU * self.uniform::<T>());
            Vec2::new(x, y)
        }

        /// Uniform on the unit sphere.
        pub fn direction<T: Float>(&mut self) -> Vec3<T> {
            let z = self.uniform::<T>().mul_add(T::of(2.0), T::EPSILON * T::of(0.5) - T::ONE);
            let around = self.direction_2d::<T>() * z.mul_add(-z, T::ONE).sqrt();
            Vec3::new(around.x, around.y, z)
        }

        #[inline(always)]
        fn single_normal(&mut self) -> f32 {
            if self.shared < SHARED_DRAWS {
                let (a, b) = self.shared_pair(SINGLE_NORMALS);
                let (even, odd) = single_normals(a, b);
                return if self.step & 1 == 0 { even } else { odd };
            }
            if let Some(spare) = self.spare_single.take() {
                return spare;
            }
            let (first, second) = single_normals(self.next_u32(), self.next_u32());
            self.spare_single = Some(second);
            first
        }

        #[inline(always)]
        fn double_normal(&mut self) -> f64 {
            if self.shared < SHARED_DRAWS {
                let [a, b, c, d] = self.shared_block(DOUBLE_NORMALS | (self.step as u32 & 2) << 8);
                let (even, odd) = double_normals(join(a, b), join(c, d));
                return if self.step & 1 == 0 { even } else { odd };
            }
            if let Some(spare) = self.spare_double.take() {
                return spare;
            }
            let (first, second) = double_normals(self.next_u64(), self.next_u64());
            self.spare_double = Some(second);
            first
        }

        /// The half of a block that belongs to this step and its neighbour.
        fn shared_pair(&mut self, purpose: u32) -> (u32, u32) {
            let [a, b, c, d] = self.shared_block(purpose);
            if self.step & 2 == 0 { (a, b) } else { (c, d) }
        }

        fn shared_block(&mut self, purpose: u32) -> [u32; 4] {
            self.shared = self.shared.wrapping_add(1);
            self.block(self.group, purpose | self.shared)
        }

        /// The counter has 48 bits each for the time and the index.
        fn block(&self, time: u64, number: u32) -> [u32; 4] {
            let high = (time >> 32) as u32 ^ ((self.index >> 32) as u32).rotate_left(16);
            philox4x32_10(
                [time as u32, number, self.index as u32, high],
                [self.key as u32, (self.key >> 32) as u32],
            )
        }
    }

    fn join(low: u32, high: u32) -> u64 {
        (low as u64) | (high as u64) << 32
    }

    /// Uniform in `(0, 1]`, and finer towards zero, which makes the tails.
    fn positive_single(bits: u32) -> f32 {
        (bits as f32).mul_add((1.0 / TWO_TO_32) as f32, (0.5 / TWO_TO_32) as f32)
    }

    fn positive_double(bits: u64) -> f64 {
        (bits as f64 + 0.5) * (1.0 / (TWO_TO_32 * TWO_TO_32))
    }

    #[inline(always)]
    fn single_normals(a: u32, b: u32) -> (f32, f32) {
        let angle = (b << 1) as i32 as f32 * (f32::FRAC_PI_2 / TWO_TO_32 as f32);
        box_muller(positive_single(a), angle, f32::from_bits(b))
    }

    #[inline(always)]
    fn double_normals(a: u64, b: u64) -> (f64, f64) {
        let angle = (b << 1) as i64 as f64 * (f64::FRAC_PI_2 / (TWO_TO_32 * TWO_TO_32));
        box_muller(positive_double(a), angle, f64::from_bits(b))
    }

    /// The square root of a finite number that is at least 1e-30. A GPU then needs no branch.
    // SAFETY: the C++ only does arithmetic.
    #[gpu(unsafe(cuda = "return moderate_sqrt(x);"))]
    fn moderate_sqrt<T: Float>(x: T) -> T {
        x.sqrt()
    }

    /// Two independent normals. `angle` is within 45 degrees, where polynomials are short:
    /// doubling it covers half the circle, and `sign` chooses which half.
    #[inline(always)]
    fn box_muller<T: Float>(u: T, angle: T, sign: T) -> (T, T) {
        let diameter =
            moderate_sqrt(ln_of_normal(u).mul_add(T::of(-8.0), T::of(1e-30))).copysign(sign);
        let (sin, cos) = sin_cos_of_small(angle);
        (diameter * sin * cos, diameter * sin.mul_add(-sin, T::of(0.5)))
    }
}
