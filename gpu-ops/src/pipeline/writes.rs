//! Which pipelines can write into buffers of the caller's, and which in place.

use super::{Tally, short_name};
use crate::Element;
use std::any::TypeId;
use std::marker::PhantomData;

/// The pipeline only reduces or counts.
pub struct Nothing;

/// The pipeline stores each `T` that reaches its end, and reports their number as `Count`.
pub struct Stores<T, Count>(PhantomData<(T, Count)>);

/// The pipeline adds weights of type `W` to a grid.
pub struct AddsTo<W>(PhantomData<W>);

/// The pipeline has more than one store or scatter-add.
pub struct Several;

/// What two sinks write between them.
pub trait And<Other> {
    type Both;
}

impl<Other> And<Other> for Nothing {
    type Both = Other;
}

/// What anything that writes comes to, beside `Self`.
pub trait Beside {
    type With<Writer>;
}

impl Beside for Nothing {
    type With<Writer> = Writer;
}

macro_rules! writers {
    ($(<$($T:ident),*> $writer:ty;)*) => {$(
        impl<$($T,)* Other: Beside> And<Other> for $writer {
            type Both = Other::With<Self>;
        }

        impl<$($T),*> Beside for $writer {
            type With<Writer> = Several;
        }
    )*};
}

writers! {
    <T, Count> Stores<T, Count>;
    <W> AddsTo<W>;
    <> Several;
}

/// What a pipeline writes, if that can go into given buffers of `T`.
#[diagnostic::on_unimplemented(
    message = "this pipeline cannot write into the buffers given",
    label = "what it writes is `{Self}`",
    note = "`run_into` needs exactly one store or scatter-add, and buffers of the same type",
    note = "`run` makes the buffers for any pipeline"
)]
pub trait Fills<T> {
    /// Whether the buffer is a grid that is added to, with a length of its own.
    const ADDS: bool = false;
}

impl<T, Count> Fills<T> for Stores<T, Count> {}

impl<W> Fills<W> for AddsTo<W> {
    const ADDS: bool = true;
}

/// An element that a pipeline can overwrite, if it `Writes` this.
#[diagnostic::on_unimplemented(
    message = "this pipeline cannot run in place on a buffer of `{Self}`",
    label = "what it writes is `{Writes}`",
    note = "an in-place run stores one `{Self}` for each that it reads: use `run` to change the type"
)]
pub trait ReplacedBy<Writes> {}

impl<T: Element, Count: KeepsAll> ReplacedBy<Stores<T, Count>> for T {}

/// The count of a store that no filter precedes.
#[diagnostic::on_unimplemented(
    message = "a pipeline that filters before it stores cannot run in place",
    label = "a filter changes the number of elements",
    note = "use `run`, or `run_into` with a second buffer"
)]
pub trait KeepsAll {}

#[diagnostic::do_not_recommend]
impl KeepsAll for () {}

/// The same facts as a value, for a pipeline whose types are erased.
#[derive(Clone, Copy)]
pub struct Writer {
    /// The type that it writes and its name, unless there are several.
    pub element: Option<(TypeId, fn() -> String)>,
    pub filtered: bool,
    pub adds: bool,
}

pub trait Written {
    fn writer() -> Option<Writer>;
}

impl Written for Nothing {
    fn writer() -> Option<Writer> {
        None
    }
}

impl<T: 'static, Count: Tally> Written for Stores<T, Count> {
    fn writer() -> Option<Writer> {
        Some(Writer {
            element: Some((TypeId::of::<T>(), short_name::<T>)),
            filtered: Count::FILTERED,
            adds: false,
        })
    }
}

impl<W: 'static> Written for AddsTo<W> {
    fn writer() -> Option<Writer> {
        Stores::<W, ()>::writer().map(|writer| Writer { adds: true, ..writer })
    }
}

impl Written for Several {
    fn writer() -> Option<Writer> {
        Some(Writer { element: None, filtered: false, adds: false })
    }
}
