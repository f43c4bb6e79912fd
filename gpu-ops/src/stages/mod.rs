//! The stock sources, filters, scans and sinks.
//!
//! They are not in the prelude, so that a type of yours may have the same name.

/// Implements `Value` for a stage that the plan knows by name, as a record of its fields.
macro_rules! builtin {
    ($name:ident $(<$($T:ident),*>)? { $($field:tt: $ty:ty),* }) => {
        // SAFETY: the plan finds these fields by the same rule of layout.
        unsafe impl<$($($T: $crate::Value),*)?> $crate::Value for $name<$($($T),*)?> {
            const ID: u64 = gpu_ops_kernels::type_id(stringify!($name), &[$($($T::ID),*)?]);
            const LAYOUT: gpu_ops_kernels::Layout =
                gpu_ops_kernels::Layout::record(&[$(<$ty as $crate::Value>::LAYOUT),*]);

            fn describe(_source: &mut gpu_ops_kernels::Source) -> gpu_ops_kernels::Type {
                let arguments = vec![$($($T::describe(_source)),*)?];
                gpu_ops_kernels::Type::named(stringify!($name), arguments, Self::LAYOUT)
            }

            #[inline]
            fn encode(&self, out: &mut $crate::encoder::Encoder) {
                out.record(Self::LAYOUT, |_out| { $($crate::Value::encode(&self.$field, _out);)* });
            }
        }
    };
}

mod bins;
mod filter;
mod fork;
mod reduce;
mod scan;
mod store;
mod then;
mod with;

pub(crate) use bins::Weight;
pub use bins::{CountBins, ScatterAdd, UnorderedScatterAdd};
pub use filter::{Filter, FilterMap};
pub use reduce::{Reduce, ReduceThen};
pub use scan::{ExclusiveScan, Scan};
pub use store::Store;
pub use then::Then;
pub use with::With;
