//! `Vec` as a parameter, and arrays and `Vec`s of operators as operators.
//!
//! The translator's `library/list.rs` is the device's half of each.

use crate::encoder::Encoder;
use crate::{Context, Elementwise, Operator, Value};
use gpu_ops_kernels::{Layout, Source, Type, type_id};
use gpu_ops_macros::library_value;

/// How many elements travel with the launch itself. A longer `Vec` is uploaded for each.
const NEAR: usize = 16;

// SAFETY: the library declares a struct of this name with these fields, and reads the elements
// from wherever `len` says that they are.
unsafe impl<T: Value> Value for Vec<T> {
    const ID: u64 = type_id("std_Vec", &[T::ID]);
    const LAYOUT: Layout = <(usize, usize, [T; NEAR])>::LAYOUT;

    fn describe(source: &mut Source) -> Type {
        let element = T::describe(source);
        source.add_packed(library_value!(Vec));
        Type::named("std_Vec", vec![element], Self::LAYOUT)
    }

    fn encode(&self, out: &mut Encoder) {
        let elements = |out: &mut Encoder| self.iter().for_each(|element| element.encode(out));
        out.record(Self::LAYOUT, |out| {
            self.len().encode(out);
            if self.len() <= NEAR {
                0_usize.encode(out);
                elements(out);
            } else {
                out.elsewhere(T::LAYOUT.align, elements);
            }
        });
    }
}

macro_rules! in_order {
    ($([$($generics:tt)*] $List:ty: $draws:expr),*) => {$(
        // SAFETY: the library has the same impl.
        unsafe impl<In: Value, Op: Operator<In, Output = In>, $($generics)*> Operator<In> for $List {
            type Output = In;
            const DRAWS: bool = $draws;

            #[inline(always)]
            fn call(&self, mut x: In, context: &mut Context) -> In {
                for operator in self {
                    x = operator.call(x, context);
                }
                x
            }

            #[inline(always)]
            fn streams(&self) -> u64 {
                self.iter().map(Op::streams).fold(0, u64::wrapping_add)
            }
        }

        impl<Op, $($generics)*> Elementwise for $List {}
    )*};
}

in_order!([] Vec<Op>: false, [const N: usize] [Op; N]: Op::DRAWS);
