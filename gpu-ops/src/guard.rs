//! What the macros' checks call, so that rustc confirms what the translator assumed.
//! Apart from the `const fn`s, nothing here ever runs.

use crate::{Context, Value};
use gpu_ops_kernels::type_id;

/// Makes the rest of a check copy unreachable.
pub const fn never() -> ! {
    unreachable!()
}

/// Stands for `panic!` and its relatives.
pub const fn panic<T>(_format: &str, _values: T) -> ! {
    never()
}

/// Stands for `println!` and its relatives.
pub const fn print<T>(_format: &str, _values: T) {
    never()
}

/// A literal's type, as an associated type, so that a bound on it steers no inference.
pub trait Literal {
    /// The type itself.
    type RustInfers;
}

macro_rules! literals {
    ($($ty:ty)*) => {$(impl Literal for $ty { type RustInfers = Self; })*};
}
literals!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64);

/// A literal for which the translator has inferred `GpuInfers`. If this fails, give it a suffix.
pub const fn literal<GpuInfers, T: Literal<RustInfers = GpuInfers>>(literal: T) -> T {
    literal
}

/// Each `#[gpu]` type has an impl, which conflicts with this one if it has a `Drop` anywhere.
pub trait GpuCodeRunsNoDestructors {}

#[allow(drop_bounds, reason = "it is the impl that matters; a `Vec` field is fine")]
impl<T: Drop> GpuCodeRunsNoDestructors for T {}

/// The struct or enum that the translator knows by `ID`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not the type that the GPU would use for this name",
    note = "a type without `#[gpu]` may shadow one with it",
    note = "for a `#[gpu]` type named like a built-in one, write `self::Name`"
)]
pub trait Annotated<const ID: u64> {}

#[diagnostic::do_not_recommend]
impl<T: Annotated<ID>, const ID: u64> Annotated<ID> for &T {}
#[diagnostic::do_not_recommend]
impl<T: Annotated<ID>, const ID: u64> Annotated<ID> for &mut T {}

/// Declares which Rust type a name in the translator's library stands for.
macro_rules! built_in {
    ($($name:literal: $(<$($T:ident),*>)? = $ty:ty;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($($T),*)?> Annotated<{ type_id($name, &[]) }> for $ty {}
    )*};
}

built_in! {
    "Context": = Context;
    "Option": <T> = Option<T>;
    "std_Result": <T, E> = Result<T, E>;
    "std_Vec": <T> = Vec<T>;
    "std_Ordering": = std::cmp::Ordering;
    "std_FpCategory": = std::num::FpCategory;
    "std_Range": <T> = std::ops::Range<T>;
    "std_RangeInclusive": <T> = std::ops::RangeInclusive<T>;
    "std_PhantomData": <T> = std::marker::PhantomData<T>;
}
#[cfg(feature = "half")]
built_in! {
    "std_f16": = half::f16;
    "std_bf16": = half::bf16;
}
#[cfg(feature = "num-complex")]
built_in! {
    "std_Complex": <T> = num_complex::Complex<T>;
}

/// A value of the type that the translator knows by `ID`.
pub const fn annotated<const ID: u64, T: Annotated<ID>>(value: T) -> T {
    value
}

/// The type that the translator knows by `ID`.
pub const fn annotated_type<const ID: u64, T: Annotated<ID>>() {}

/// Two names for one function.
pub fn same<F>(_expected: F, function: F) -> F {
    function
}

/// A trait's method, and what the type's own path gives for that name.
pub fn no_inherent_method_may_shadow<F>(_in_trait: F, _on_type: F) {}

/// True, or fails to compile if the type's size or alignment differs on the device.
pub const fn same_layout<T: Value>() -> bool {
    assert!(
        size_of::<T>() == T::LAYOUT.size && align_of::<T>() == T::LAYOUT.align,
        "this type has another layout on the GPU"
    );
    true
}

/// Whether two values agree in each byte where `mask`, repeated, is not zero.
///
/// # Safety
///
/// Those bytes must be initialised, and no part of a pointer.
pub const unsafe fn same_bytes<T>(a: &T, b: &T, mask: &[u8]) -> bool {
    let (a, b) = (std::ptr::from_ref(a).cast::<u8>(), std::ptr::from_ref(b).cast::<u8>());
    // A sample of a large table is as telling, and keeps within rustc's limit on const evaluation.
    let (mut i, stride) = (0, size_of::<T>() >> 15 | 1);
    while i < size_of::<T>() {
        // SAFETY: `i` is within both values, and the caller vouches for the byte.
        if mask[i % mask.len()] != 0 && unsafe { *a.add(i) != *b.add(i) } {
            return false;
        }
        i += stride;
    }
    true
}
