// Conversions between types.

pub trait From<T> { fn from(value: T) -> Self; }
pub trait Into<T> { fn into(self) -> T; }
impl<T> From<T> for T { fn from(value: T) -> T { value } }
impl<T, U: From<T>> Into<U> for T { fn into(self) -> U { U::from(self) } }

// Exactly std's pairs, because which impls exist decides what a literal's type is.
each! { [To Sources]
    [u8 {[bool]}]
    [u16 {[bool] [u8]}]
    [u32 {[bool] [char] [u8] [u16]}]
    [u64 {[bool] [char] [u8] [u16] [u32]}]
    [u128 {[bool] [char] [u8] [u16] [u32] [u64]}]
    [usize {[bool] [u8] [u16]}]
    [i8 {[bool]}]
    [i16 {[bool] [u8] [i8]}]
    [i32 {[bool] [u8] [u16] [i8] [i16]}]
    [i64 {[bool] [u8] [u16] [u32] [i8] [i16] [i32]}]
    [i128 {[bool] [u8] [u16] [u32] [u64] [i8] [i16] [i32] [i64]}]
    [isize {[bool] [u8] [i8] [i16]}]
    [f32 {[bool] [u8] [u16] [i8] [i16]}]
    [f64 {[bool] [u8] [u16] [u32] [i8] [i16] [i32] [f32]}]
    [char {[u8]}]
=>
    each! { [Source] Sources => impl From<Source> for To { fn from(value: Source) -> To { value as To } } }
}

impl<T> From<T> for Option<T> { fn from(value: T) -> Self { Some(value) } }
impl<T> From<[T; 2]> for (T, T) { fn from([a, b]: [T; 2]) -> Self { (a, b) } }
impl<T> From<[T; 3]> for (T, T, T) { fn from([a, b, c]: [T; 3]) -> Self { (a, b, c) } }
impl<T> From<(T, T)> for [T; 2] { fn from((a, b): (T, T)) -> Self { [a, b] } }
impl<T> From<(T, T, T)> for [T; 3] { fn from((a, b, c): (T, T, T)) -> Self { [a, b, c] } }

pub trait TryFrom<T> {
    type Error;
    fn try_from(value: T) -> Result<Self, Self::Error>;
}

pub trait TryInto<T> {
    type Error;
    fn try_into(self) -> Result<T, Self::Error>;
}

impl<T, U: TryFrom<T>> TryInto<U> for T {
    type Error = U::Error;
    fn try_into(self) -> Result<U, U::Error> { U::try_from(self) }
}

#[derive(Clone, PartialEq)]
struct TryFromIntError;
struct TryFromSliceError;

impl<A: Int, B: Int> TryFrom<A> for B {
    type Error = TryFromIntError;
    fn try_from(value: A) -> Result<B, TryFromIntError> {
        let converted = value as B;
        if converted as A == value && (converted < 0) == (value < 0) { Ok(converted) } else { Err(TryFromIntError) }
    }
}

impl<T, const N: usize> TryFrom<&[T]> for [T; N] {
    type Error = TryFromSliceError;
    fn try_from(slice: &[T]) -> Result<Self, TryFromSliceError> {
        if slice.len() == N { Ok(array__from_fn(|i| *element(slice, i))) } else { Err(TryFromSliceError) }
    }
}

#[cuda("bit_cast<To>(value)")]
fn bit_cast<From, To>(value: From) -> To {}

impl<T: Number> T {
    fn to_le_bytes(self) -> T::Bytes { bit_cast(self) }
    fn to_ne_bytes(self) -> T::Bytes { bit_cast(self) }
    fn to_be_bytes(self) -> T::Bytes { bit_cast(bit_cast::<T, T::Unsigned>(self).swap_bytes()) }
    fn from_le_bytes(bytes: T::Bytes) -> T { bit_cast(bytes) }
    fn from_ne_bytes(bytes: T::Bytes) -> T { bit_cast(bytes) }
    fn from_be_bytes(bytes: T::Bytes) -> T { bit_cast(bit_cast::<T::Bytes, T::Unsigned>(bytes).swap_bytes()) }
}

impl bool {
    fn then<T>(self, value: impl Fn() -> T) -> Option<T> { if self { Some(value()) } else { None } }
    fn then_some<T>(self, value: T) -> Option<T> { if self { Some(value) } else { None } }
}
