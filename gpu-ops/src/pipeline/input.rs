//! What a pipeline runs over.

use super::{Addresses, Generator, Run, Stage};
use crate::data::{View, host};
use crate::{Buffer, Device, Element, Slice, SliceMut, Value};

/// A buffer or a slice that a run reads: `&Buffer<T>` or `Slice<T>`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a buffer that a pipeline can read",
    note = "pass `&buffer` or `buffer.slice(..)?`; for data on the host, use `apply`"
)]
pub trait Read: Column {}

/// A buffer or a slice that a run writes: `&mut Buffer<T>` or `SliceMut<T>`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a buffer that a pipeline can write",
    note = "pass `&mut buffer` or `buffer.slice_mut(..)?`"
)]
pub trait Write: Column {}

/// A borrowed buffer. Other crates cannot name this trait, and so cannot implement its subtraits.
pub trait Column {
    type Element: Element;
    fn view(&self) -> View<'_>;
}

macro_rules! columns {
    ($($access:ident for $ty:ty: |$column:ident| $view:expr;)*) => {$(
        impl<T: Element> $access for $ty {}

        impl<T: Element> Column for $ty {
            type Element = T;

            #[inline]
            fn view(&self) -> View<'_> {
                let $column = self;
                $view
            }
        }
    )*};
}

columns! {
    Read for &Buffer<T>: |buffer| Buffer::view(buffer);
    Read for Slice<'_, T>: |slice| slice.view;
    Read for &Slice<'_, T>: |slice| slice.view;
    Write for &mut Buffer<T>: |buffer| Buffer::view(buffer);
    Write for SliceMut<'_, T>: |slice| slice.view;
    Write for &mut SliceMut<'_, T>: |slice| slice.view;
}

/// What the pipeline `P` can run over.
///
/// - A buffer or a slice: `&xs`, `xs.slice(1..)?`.
/// - A tuple of two to eight, equally long. The first stage gets one argument from each.
/// - `&device`, if the pipeline starts with a [`Generator`].
///
/// # Safety
///
/// Only gpu-ops implements it.
#[diagnostic::on_unimplemented(
    message = "a pipeline cannot run over `{Self}`",
    note = "pass `&buffer`, `buffer.slice(..)?`, or a tuple of two to eight of them",
    note = "for data on the host, use `apply`"
)]
pub unsafe trait Input<P: ?Sized> {
    /// What the first stage receives.
    type Item: Load;

    #[doc(hidden)]
    fn begin<'a>(&'a self, pipeline: &P, run: &mut Run<'a>);
}

/// What a pipeline can overwrite while it reads it: `&mut xs` or `xs.slice_mut(1..)?`, alone or
/// followed in a tuple by buffers that are only read.
///
/// # Safety
///
/// Only gpu-ops implements it.
#[diagnostic::on_unimplemented(
    message = "a pipeline cannot run in place on `{Self}`",
    note = "pass `&mut buffer`, `buffer.slice_mut(..)?`, or a tuple such as `(&mut ys, &xs)`"
)]
pub unsafe trait InPlace {
    /// What the first stage receives.
    type Item: Load;
    /// What the pipeline must produce.
    type Element;

    #[doc(hidden)]
    fn begin<'a>(&'a self, run: &mut Run<'a>);
}

/// An item that the CPU can read from a zip's buffers.
pub trait Load: Value {
    /// # Safety
    ///
    /// There must be a column for each field, with a valid element at `index`.
    unsafe fn load(columns: &Addresses, index: usize) -> Self;
}

// SAFETY: there are no buffers to describe.
unsafe impl<P: Stage<Core: Generator>> Input<P> for &Device {
    type Item = ();

    fn begin<'a>(&'a self, pipeline: &P, run: &mut Run<'a>) {
        (run.device, run.capacity) = (self, pipeline.core().count());
    }
}

impl Load for () {
    #[inline(always)]
    unsafe fn load(_: &Addresses, _: usize) {}
}

impl<T: Element> Load for T {
    #[inline(always)]
    unsafe fn load(columns: &Addresses, index: usize) -> T {
        // SAFETY: the caller vouches for the element.
        unsafe { host::<T>(columns[0]).add(index).read() }
    }
}

// SAFETY: the one view holds `Item`s.
#[diagnostic::do_not_recommend]
unsafe impl<P, A: Read> Input<P> for A {
    type Item = A::Element;

    #[inline]
    fn begin<'a>(&'a self, _: &P, run: &mut Run<'a>) {
        run.read(&[self.view()]);
    }
}

// SAFETY: the one view holds `Item`s, and is borrowed exclusively.
#[diagnostic::do_not_recommend]
unsafe impl<A: Write> InPlace for A {
    type Item = A::Element;
    type Element = A::Element;

    #[inline]
    fn begin<'a>(&'a self, run: &mut Run<'a>) {
        run.read(&[self.view()]);
    }
}

macro_rules! zip {
    (A 0, $($T:ident $i:tt),*) => {
        // SAFETY: there is a view for each field of `Item`, in order.
        #[diagnostic::do_not_recommend]
        unsafe impl<P, A: Read, $($T: Read),*> Input<P> for (A, $($T),*) {
            type Item = (A::Element, $($T::Element),*);

            fn begin<'a>(&'a self, _: &P, run: &mut Run<'a>) {
                run.read(&[self.0.view(), $(self.$i.view()),*]);
            }
        }

        // SAFETY: likewise, and the first is borrowed exclusively.
        #[diagnostic::do_not_recommend]
        unsafe impl<A: Write, $($T: Read),*> InPlace for (A, $($T),*) {
            type Item = (A::Element, $($T::Element),*);
            type Element = A::Element;

            fn begin<'a>(&'a self, run: &mut Run<'a>) {
                run.read(&[self.0.view(), $(self.$i.view()),*]);
            }
        }

        impl<A: Element, $($T: Element),*> Load for (A, $($T),*) {
            #[inline(always)]
            unsafe fn load(columns: &Addresses, index: usize) -> Self {
                // SAFETY: the caller vouches for an element in each column.
                unsafe { (A::load(columns, index), $(host::<$T>(columns[$i]).add(index).read()),*) }
            }
        }
    };
}

for_each_tuple!(zip);
