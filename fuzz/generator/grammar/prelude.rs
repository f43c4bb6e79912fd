// What the generated operators share. It is translated as they are.

/// A hash in which every NaN is alike, since Rust does not specify their bits.
pub trait Digest { fn digest(&self) -> u64; }

pub const fn mix(a: u64, b: u64) -> u64 { (a ^ (a >> 29)).wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(b).wrapping_add(1) }
fn narrow(x: u128) -> u64 { ((x >> 64) as u64).wrapping_mul(0xff51_afd7_ed55_8ccd).wrapping_add(x as u64) }

/// For operations that would show a NaN's bits.
pub fn tame<F: Float>(x: F) -> F { if x.is_nan() { F::NAN } else { x } }
pub fn tame_f16(x: f16) -> f16 { if x.is_nan() { f16::NAN } else { x } }
pub fn tame_bf16(x: bf16) -> bf16 { if x.is_nan() { bf16::NAN } else { x } }

impl Digest for f32 { fn digest(&self) -> u64 { tame(*self).to_bits() as u64 } }
impl Digest for f64 { fn digest(&self) -> u64 { tame(*self).to_bits() } }
impl Digest for f16 { fn digest(&self) -> u64 { tame_f16(*self).to_bits() as u64 } }
impl Digest for bf16 { fn digest(&self) -> u64 { tame_bf16(*self).to_bits() as u64 } }
impl Digest for () { fn digest(&self) -> u64 { 0 } }
impl Digest for Ordering { fn digest(&self) -> u64 { *self as u64 } }
impl Digest for Level { fn digest(&self) -> u64 { *self as u64 } }
impl Digest for Fixed { fn digest(&self) -> u64 { self.0.digest() } }
impl<T: Digest> Digest for &T { fn digest(&self) -> u64 { T::digest(*self) } }
impl<T: Digest> Digest for &mut T { fn digest(&self) -> u64 { T::digest(&**self) } }
impl<T: Digest> Digest for &[T] { fn digest(&self) -> u64 { <[T]>::digest(*self) } }
impl<T: Digest> Digest for &mut [T] { fn digest(&self) -> u64 { <[T]>::digest(&**self) } }
impl<T: Digest> Digest for Complex<T> { fn digest(&self) -> u64 { mix(self.re.digest(), self.im.digest()) } }
impl<T: Digest, U: Digest> Digest for Pair<T, U> { fn digest(&self) -> u64 { mix(self.first.digest(), self.second.digest()) } }
impl<T: Digest, U: Digest> Digest for (T, U) { fn digest(&self) -> u64 { mix(self.0.digest(), self.1.digest()) } }
impl<T: Digest, U: Digest, V: Digest> Digest for (T, U, V) {
    fn digest(&self) -> u64 { mix(mix(self.0.digest(), self.1.digest()), self.2.digest()) }
}
impl<T: Digest, U: Digest, V: Digest, W: Digest> Digest for (T, U, V, W) {
    fn digest(&self) -> u64 { mix(mix(self.0.digest(), self.1.digest()), mix(self.2.digest(), self.3.digest())) }
}
impl<T: Digest> Digest for Option<T> {
    fn digest(&self) -> u64 { if let Some(x) = self { mix(1, x.digest()) } else { 0 } }
}
impl<T: Digest, E: Digest> Digest for Result<T, E> {
    fn digest(&self) -> u64 { match self { Ok(x) => mix(1, x.digest()), Err(error) => mix(2, error.digest()) } }
}
impl<T: Digest> Digest for Choice<T> {
    fn digest(&self) -> u64 {
        match self { Self::Empty => 0, Self::One(x) => mix(1, x.digest()), Self::Two { left, right } => mix(left.digest(), *right as u64) }
    }
}
impl<T: Digest, const N: usize> Digest for [T; N] { fn digest(&self) -> u64 { self.as_slice().digest() } }
impl<T: Digest> Digest for [T] {
    fn digest(&self) -> u64 {
        let mut digest = 0;
        for i in 0..self.len() { digest = mix(digest, self[i].digest()); }
        digest
    }
}

/// The result of a transcendental function, for the judge to measure.
pub fn real<F: Float>(x: F) -> [u64; 2] { pair((x, F::ZERO)) }
pub fn complex<F: Float>(z: Complex<F>) -> [u64; 2] { pair((z.re, z.im)) }
pub fn pair<F: Float>((a, b): (F, F)) -> [u64; 2] { [a.to_f64().to_bits(), b.to_f64().to_bits()] }

/// Each of these uses all that one of the iterator traits offers.
pub fn forwards<I: Iterator<Item: Digest>>(mut iter: I, n: usize) -> u64 {
    let start = mix(iter.next().digest(), iter.nth(n).digest());
    iter.fold(start, |digest, x| mix(digest, x.digest()))
}
pub fn both_ways<I: DoubleEndedIterator>(mut iter: I, n: usize) -> u64 where I::Item: Digest {
    let end = mix(iter.next_back().digest(), iter.nth_back(n % 2).digest());
    mix(end, forwards(iter, n / 2))
}
pub fn measured<I>(mut iter: I, n: usize) -> u64 where I: DoubleEndedIterator + ExactSizeIterator, I::Item: Digest {
    let before = mix(iter.len() as u64, if n > 2 { iter.next().digest() } else { 0 });
    mix(mix(before, iter.len() as u64), both_ways(iter, n))
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Pair<T, U> { pub first: T, pub second: U }

impl<T: Copy, U: Copy> Pair<T, U> {
    pub const fn swapped(self) -> Pair<U, T> { Pair { second: self.first, first: self.second } }
    pub fn first_mut(&mut self) -> &mut T { &mut self.first }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Choice<T> { #[default] Empty, One(T), Two { left: T, right: u8 } }

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[repr(i16)]
pub enum Level { High = 300, Low = -3, #[default] Middle }

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fixed(pub i32);

impl Fixed {
    pub const UNIT: Self = Self(1 << Self::POINT);
    const POINT: u32 = 2;
}
impl Add for Fixed { type Output = Self; fn add(self, other: Self) -> Self { Self(self.0 + other.0) } }
impl Mul<i16> for Fixed { type Output = Self; fn mul(self, k: i16) -> Self { Self((self.0 * k as i32) >> Self::POINT) } }
impl Neg for Fixed { type Output = Self; fn neg(self) -> Self { Self(-self.0) } }
impl SubAssign for Fixed { fn sub_assign(&mut self, other: Self) { self.0 -= other.0 } }
impl From<i8> for Fixed { fn from(x: i8) -> Self { Self::UNIT * x.into() } }
impl Deref for Fixed { type Target = i32; fn deref(&self) -> &i32 { &self.0 } }
impl DerefMut for Fixed { fn deref_mut(&mut self) -> &mut i32 { &mut self.0 } }

#[derive(Clone, Copy)]
pub struct Ring<T, const N: usize>(pub [T; N], pub PhantomData<T>);

impl<T, const N: usize> Index<i8> for Ring<T, N> {
    type Output = T;
    fn index(&self, i: i8) -> &T { &self.0[i.rem_euclid(N as i8) as usize] }
}
impl<T, const N: usize> IndexMut<i8> for Ring<T, N> {
    fn index_mut(&mut self, i: i8) -> &mut T { &mut self.0[i as usize % N] }
}

pub trait Scale {
    type Wide: Digest;
    const FACTOR: u8 = 3;
    fn widen(self) -> Self::Wide;
    fn scaled(self) -> u64 where Self: Sized { self.widen().digest().wrapping_mul(Self::FACTOR as u64) }
}
impl Scale for u8 { type Wide = u32; fn widen(self) -> u32 { u32::from(self) << 20 } }
impl Scale for f32 { type Wide = f64; const FACTOR: u8 = 7; fn widen(self) -> f64 { self.into() } }
impl<T: Scale> Scale for Option<T> {
    type Wide = Option<T::Wide>;
    const FACTOR: u8 = T::FACTOR + 1;
    fn widen(self) -> Self::Wide { self.map(T::widen) }
}

#[derive(Clone, Copy)]
pub struct Halves(pub u8);

impl Iterator for Halves {
    type Item = u8;
    fn next(&mut self) -> Option<u8> {
        self.0 /= 2;
        (self.0 > 0).then_some(self.0)
    }
}

pub const fn pick<T: Copy>(first: bool, a: T, b: T) -> T { if first { a } else { b } }
pub fn twice<T>(x: T, mut f: impl FnMut(T) -> T) -> T { let once = f(x); f(once) }
pub fn call<T, U, G: FnOnce(T) -> U>(x: T, f: G) -> U { f(x) }
pub fn constant<T: Copy>(x: T) -> impl Fn() -> T { move || x }
pub fn store<T>(place: &mut T, value: T) { *place = value }
pub fn horner<N: Number, const L: usize>(terms: [N; L], x: N) -> N {
    let mut total = N::ZERO;
    for term in terms { total *= x; total += term; }
    total
}
pub fn blend<F: Float>(a: F, b: F) -> F { (-a).mul_add(F::of(0.1), b / F::PI).abs().sqrt() % F::EPSILON.recip() }
pub fn spread<N: Number>(a: N, b: N) -> N { if a < b { b - a } else { a / b + a % b } }
pub fn at<T: Copy, C: IndexMut<usize, Output = T>>(mut container: C, to: usize, from: usize) -> C { container[to] = container[from]; container }

pub static SQUARES: [u16; 6] = { let (mut all, mut i) = ([0; 6], 0); while i < all.len() { all[i] = (i * i) as u16; i += 1; } all };
