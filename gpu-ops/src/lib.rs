//! Plain Rust operators, fused into CUDA kernels by `cargo build`.

// The macros name this crate by an absolute path, here too.
extern crate self as gpu_ops;

/// Calls a macro with the type parameters and field numbers of each tuple of two to eight.
macro_rules! for_each_tuple {
    ($each:ident) => {
        $each!(A 0, B 1);
        $each!(A 0, B 1, C 2);
        $each!(A 0, B 1, C 2, D 3);
        $each!(A 0, B 1, C 2, D 3, E 4);
        $each!(A 0, B 1, C 2, D 3, E 4, F 5);
        $each!(A 0, B 1, C 2, D 3, E 4, F 5, G 6);
        $each!(A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7);
    };
}

/// Passes on what `#[gpu_operator(register)]` wrote.
#[cfg(feature = "factory")]
#[doc(hidden)]
#[macro_export]
macro_rules! __with_factory {
    ($($code:tt)*) => { $($code)* };
}

/// Refuses what `#[gpu_operator(register)]` wrote.
#[cfg(not(feature = "factory"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __with_factory {
    ($($code:tt)*) => {
        ::core::compile_error!("`register` needs the `factory` feature of gpu-ops");
    };
}

#[cfg(feature = "ndarray")]
mod arrays;
mod closure;
mod cpu;
mod cuda;
mod data;
mod decoder;
mod device;
mod dynamic;
mod encoder;
mod error;
#[cfg(feature = "factory")]
pub mod factory;
mod foreign;
mod form;
#[doc(hidden)]
pub mod guard;
pub mod interop;
mod list;
#[cfg(feature = "npy")]
mod npy;
mod number;
mod operator;
pub mod ops;
mod pipeline;
mod pool;
pub mod portable;
pub mod random;
#[cfg(feature = "mpi")]
mod ranks;
mod recording;
mod split;
pub mod stages;
pub mod stencil;
mod steps;
mod table;
mod trace;
mod value;
pub mod vector;

pub use data::{Buffer, Pinned, Scalar, Slice, SliceMut};
pub use device::{Device, MemoryInfo};
pub use dynamic::{DynPipeline, DynSteps, MAX_DYN_STAGES, Observations, Results};
pub use error::{Error, Fault, Result};
/// **As an item** it lists types, and defines a type that is itself a [`Stage`]. The type has `new`,
/// `stages` and `stages_mut`. Its type parameters are [`Float`] unless they have bounds.
///
/// **As an expression** it lists values, each written so that its type shows: a struct literal, a
/// unit or tuple struct, `Type::function(..)`, a closure with typed arguments, or `value as Type`.
/// A tuple is several sinks, and brackets make a chain into one of them.
///
/// Either is a [`Pipeline`]. A list has at most 64 stages.
///
/// ```
/// use gpu_ops::prelude::*;
/// use gpu_ops::stages::{Filter, Store, Total};
///
/// #[gpu_operator]
/// fn scale<T: Float>(x: T, #[param] by: T) -> T {
///     x * by
/// }
///
/// pipeline!(Twice<T> = <Scale<T>, Scale<T>>);
///
/// let (twice, limit) = (Twice::new(Scale { by: 2.0 }, Scale { by: 5.0 }), 15.0);
/// let report = pipeline![
///     twice as Twice<f32>,
///     (Store, [Filter(|x: f32, #[param] limit: f32| x > limit), Total]),
/// ];
/// let (stored, large) = report.apply(&Device::auto()?, &[1.0, 2.0, 3.0])?;
/// assert_eq!((stored, large), (vec![10.0, 20.0, 30.0], 50.0));
/// # Ok::<(), gpu_ops::Error>(())
/// ```
pub use gpu_ops_macros::pipeline;
pub use gpu_ops_macros::{gpu, gpu_operator};
pub use number::{Float, Number};
pub use operator::{Context, Operator};
pub use pipeline::{Fused, Output, Pipeline, Records, Remainder, Sink, Stage, ToHost, compose};
pub use pool::{Lease, Pool};
#[cfg(feature = "mpi")]
pub use ranks::Ranks;
pub use recording::Recording;
pub use split::Split;
pub use stages::Elementwise;
pub use table::Table;
pub use value::{Element, Value};

/// The names that nearly every program uses.
pub mod prelude {
    pub use crate::{Buffer, Device, Element, Float, Pipeline, Scalar, ToHost, gpu, gpu_operator};
    pub use gpu_ops_macros::pipeline;
}

/// The bounds on [`Pipeline`]'s methods and on the stock stages, for generic code.
pub mod traits {
    pub use crate::data::Readable;
    pub use crate::dynamic::Variants;
    pub use crate::pipeline::{
        Dense, Destination, Filtered, Generator, InPlace, Input, Item, Shape, Storable, Transform,
    };
    pub use crate::split::{HostArray, HostArrayMut, HostDestination, HostInput};
    pub use crate::steps::{Body, Simulation};
}

/// What the macros' output uses. Not part of the public interface.
#[doc(hidden)]
pub mod __private {
    pub use crate::closure::Closure;
    pub use crate::cpu::{Items, Tile, Tiling, blame};
    pub use crate::decoder::Decoder;
    pub use crate::dynamic::List;
    pub use crate::encoder::Encoder;
    pub use crate::form::Form;
    pub use crate::guard;
    pub use crate::pipeline::{Description, Embedded, Flow, Mode, Run, Targets};
    pub use gpu_ops_kernels::{Layout, Piece, Source, Type, const_id, type_id};
    pub use gpu_ops_macros::{close, fuse, translate};
}

/// Locks data that no panic can leave half changed.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// An empty `Vec` with room for `len` elements, where `Vec::with_capacity` would abort.
fn try_with_capacity<T>(len: usize) -> Result<Vec<T>> {
    let (mut values, bytes) = (Vec::new(), len as u128 * size_of::<T>() as u128);
    values.try_reserve_exact(len).map_err(|_| Error::OutOfMemory { bytes })?;
    Ok(values)
}
