//! Types of std and other crates that the translator has built in.

use crate::Value;
use crate::decoder::Decoder;
use crate::encoder::Encoder;
use gpu_ops_kernels::{Layout, Source, Type, type_id};
use gpu_ops_macros::library_value;

/// Implements `Value` for a type whose device form is a struct of these fields.
macro_rules! library_type {
    ($rust:ident as $name:literal: $ty:ty, [$($T:ident)?], [$($Field:ty),*], |$value:pat_param| $fields:expr, $new:expr) => {
        // SAFETY: the library declares a struct of this name with these fields.
        unsafe impl<$($T: Value)?> Value for $ty {
            const ID: u64 = type_id($name, &[$($T::ID)?]);
            const LAYOUT: Layout = Layout::record(&[$(<$Field>::LAYOUT),*]);

            fn describe(source: &mut Source) -> Type {
                let args = vec![$($T::describe(source))?];
                source.add_packed(library_value!($rust));
                Type::named($name, args, Self::LAYOUT)
            }

            #[inline]
            fn encode(&self, out: &mut Encoder) {
                let $value = self;
                out.record(Self::LAYOUT, |out| $fields.iter().for_each(|field| field.encode(out)));
            }

            #[inline]
            fn decode(from: &mut Decoder) -> Self {
                from.record(Self::LAYOUT, |_from| $new($(<$Field>::decode(_from)),*))
            }
        }
    };
}

library_type!(PhantomData as "std_PhantomData": std::marker::PhantomData<T>, [T], [], |_| [(); 0], Self::default);

#[cfg(feature = "half")]
mod halves {
    use super::*;
    use crate::form::{Form, Kind};

    library_type!(f16 as "std_f16": half::f16, [], [u16], |x| [x.to_bits()], Self::from_bits);
    library_type!(bf16 as "std_bf16": half::bf16, [], [u16], |x| [x.to_bits()], Self::from_bits);

    // SAFETY: it is a transparent `u16`.
    unsafe impl crate::Element for half::f16 {
        const ANY_BITS: bool = true;

        fn form() -> Form {
            Form::new::<Self>(Kind::Float)
        }
    }

    // SAFETY: likewise.
    unsafe impl crate::Element for half::bf16 {
        const ANY_BITS: bool = true;

        fn form() -> Form {
            Form::new::<Self>(Kind::BrainFloat)
        }
    }
}

#[cfg(feature = "num-complex")]
mod complex {
    use super::*;
    use crate::Element;
    use crate::form::{Form, Kind};

    library_type!(Complex as "std_Complex": num_complex::Complex<T>, [T], [T, T], |z| [&z.re, &z.im], Self::new);

    // SAFETY: it is `repr(C)`, with the real part first.
    unsafe impl<T: Element> Element for num_complex::Complex<T> {
        const ANY_BITS: bool = T::ANY_BITS;

        fn form() -> Form {
            Form::new::<Self>(Kind::Complex(Box::new(T::form())))
        }
    }
}
