//! The types that exist on the device.

use crate::decoder::Decoder;
use crate::encoder::Encoder;
use crate::form::{Form, Kind};
use gpu_ops_kernels::{Layout, Source, Type, const_id, type_id};

/// A type that can pass between stages or be a parameter. `#[gpu]` implements it.
///
/// # Safety
///
/// The hidden items must all describe one C++ type, whose values are this type's values.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not exist on the GPU",
    note = "use numbers, `bool`, arrays, tuples, `Option`, or a struct or enum marked `#[gpu]`"
)]
pub unsafe trait Value: Sized {
    /// Equal to the id of the type that `describe` returns.
    #[doc(hidden)]
    const ID: u64;
    /// The layout on the device, which only for an [`Element`] is also Rust's.
    #[doc(hidden)]
    const LAYOUT: Layout;
    /// Adds the type's CUDA text to `source`: for an operator, all that it calls too.
    #[doc(hidden)]
    fn describe(source: &mut Source) -> Type;
    /// Writes the value in the device's layout.
    #[doc(hidden)]
    fn encode(&self, out: &mut Encoder);
    /// Reads the value from the device's layout.
    #[doc(hidden)]
    fn decode(_from: &mut Decoder) -> Self {
        unreachable!("only data is read back, never a stage or what it borrows")
    }
}

/// A type that buffers hold: one with the same layout in Rust and on the device.
///
/// # Safety
///
/// The two layouts must agree in size, alignment and every offset.
#[diagnostic::on_unimplemented(
    message = "a buffer cannot hold `{Self}`",
    note = "use numbers, `bool`, arrays, or a `Copy` struct or enum of them marked `#[gpu]`",
    note = "tuples and `Option` have no fixed layout: they pass between stages only"
)]
pub unsafe trait Element: Value + Copy + Send + Sync + 'static {
    /// Whether every bit pattern is a valid value.
    const ANY_BITS: bool;

    /// Its fields and numbers, and where they lie.
    #[doc(hidden)]
    fn form() -> Form;
}

macro_rules! scalars {
    ($($ty:ident as $name:literal: $kind:ident, $any_bits:literal, |$x:ident| $bytes:expr, $from_bytes:expr;)*) => {$(
        // SAFETY: `core.cuh` gives this name to a C++ scalar of the same size and meaning.
        unsafe impl Value for $ty {
            const ID: u64 = type_id($name, &[]);
            const LAYOUT: Layout = Layout::scalar(size_of::<Self>());

            fn describe(_: &mut Source) -> Type {
                Type::named($name, Vec::new(), Self::LAYOUT)
            }

            #[inline]
            fn encode(&self, out: &mut Encoder) {
                let $x = *self;
                out.scalar(&$bytes);
            }

            #[inline]
            fn decode(from: &mut Decoder) -> Self {
                $from_bytes(from.scalar())
            }
        }

        // SAFETY: on 64-bit targets both sides align a scalar to its size.
        unsafe impl Element for $ty {
            const ANY_BITS: bool = $any_bits;

            fn form() -> Form {
                Form::new::<Self>(Kind::$kind)
            }
        }
    )*};
}

scalars! {
    u8 as "u8": Unsigned, true, |x| x.to_le_bytes(), Self::from_le_bytes;
    u16 as "u16": Unsigned, true, |x| x.to_le_bytes(), Self::from_le_bytes;
    u32 as "u32": Unsigned, true, |x| x.to_le_bytes(), Self::from_le_bytes;
    u64 as "u64": Unsigned, true, |x| x.to_le_bytes(), Self::from_le_bytes;
    u128 as "u128": Unsigned, true, |x| x.to_le_bytes(), Self::from_le_bytes;
    usize as "usize": Unsigned, true, |x| x.to_le_bytes(), Self::from_le_bytes;
    i8 as "i8": Signed, true, |x| x.to_le_bytes(), Self::from_le_bytes;
    i16 as "i16": Signed, true, |x| x.to_le_bytes(), Self::from_le_bytes;
    i32 as "i32": Signed, true, |x| x.to_le_bytes(), Self::from_le_bytes;
    i64 as "i64": Signed, true, |x| x.to_le_bytes(), Self::from_le_bytes;
    i128 as "i128": Signed, true, |x| x.to_le_bytes(), Self::from_le_bytes;
    isize as "isize": Signed, true, |x| x.to_le_bytes(), Self::from_le_bytes;
    f32 as "f32": Float, true, |x| x.to_le_bytes(), Self::from_le_bytes;
    f64 as "f64": Float, true, |x| x.to_le_bytes(), Self::from_le_bytes;
    bool as "bool": Bool, false, |x| [u8::from(x)], |[byte]: [u8; 1]| byte != 0;
    char as "char32_t": Char, false, |x| u32::from(x).to_le_bytes(),
        |bytes| char::from_u32(u32::from_le_bytes(bytes)).unwrap_or_default();
}

// SAFETY: `Array<T, N>` in `core.cuh` holds `N` values of `T`.
unsafe impl<T: Value, const N: usize> Value for [T; N] {
    const ID: u64 = type_id("Array", &[T::ID, const_id(N as i128)]);
    const LAYOUT: Layout = Layout::array(T::LAYOUT, N);

    fn describe(source: &mut Source) -> Type {
        Type::named("Array", vec![T::describe(source), Type::Const(N as i128)], Self::LAYOUT)
    }

    #[inline]
    fn encode(&self, out: &mut Encoder) {
        out.record(Self::LAYOUT, |out| self.iter().for_each(|x| x.encode(out)));
    }

    #[inline]
    fn decode(from: &mut Decoder) -> Self {
        from.record(Self::LAYOUT, |from| std::array::from_fn(|_| T::decode(from)))
    }
}

// SAFETY: both sides pack an array's elements, and an empty array is refused below.
unsafe impl<T: Element, const N: usize> Element for [T; N] {
    const ANY_BITS: bool = {
        assert!(N > 0, "a buffer cannot hold an empty array");
        T::ANY_BITS
    };

    fn form() -> Form {
        Form::new::<Self>(Kind::Array(Box::new(T::form())))
    }
}

// SAFETY: `Option<T>` in `core.cuh` is a tag byte, then a `T`.
unsafe impl<T: Value> Value for Option<T> {
    const ID: u64 = type_id("Option", &[T::ID]);
    const LAYOUT: Layout = Layout::record(&[u8::LAYOUT, T::LAYOUT]);

    fn describe(source: &mut Source) -> Type {
        Type::named("Option", vec![T::describe(source)], Self::LAYOUT)
    }

    #[inline]
    fn encode(&self, out: &mut Encoder) {
        out.record(Self::LAYOUT, |out| {
            self.is_some().encode(out);
            self.iter().for_each(|x| x.encode(out));
        });
    }

    #[inline]
    fn decode(from: &mut Decoder) -> Self {
        from.record(Self::LAYOUT, |from| bool::decode(from).then(|| T::decode(from)))
    }
}

macro_rules! tuples {
    ($($name:literal ($($T:ident $i:tt),*))*) => {$(
        // SAFETY: `core.cuh` defines a struct with these fields, in order.
        unsafe impl<$($T: Value),*> Value for ($($T,)*) {
            const ID: u64 = type_id($name, &[$($T::ID),*]);
            const LAYOUT: Layout = Layout::record(&[$($T::LAYOUT),*]);

            fn describe(_source: &mut Source) -> Type {
                Type::named($name, vec![$($T::describe(_source)),*], Self::LAYOUT)
            }

            #[inline]
            fn encode(&self, out: &mut Encoder) {
                out.record(Self::LAYOUT, |_out| { $(self.$i.encode(_out);)* });
            }

            #[inline]
            fn decode(from: &mut Decoder) -> Self {
                from.record(Self::LAYOUT, |_from| ($($T::decode(_from),)*))
            }
        }
    )*};
}

tuples! {
    "Unit" ()
    "Tuple" (A 0)
    "Tuple" (A 0, B 1)
    "Tuple" (A 0, B 1, C 2)
    "Tuple" (A 0, B 1, C 2, D 3)
    "Tuple" (A 0, B 1, C 2, D 3, E 4)
    "Tuple" (A 0, B 1, C 2, D 3, E 4, F 5)
    "Tuple" (A 0, B 1, C 2, D 3, E 4, F 5, G 6)
    "Tuple" (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7)
}
