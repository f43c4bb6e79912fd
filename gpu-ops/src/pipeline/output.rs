//! Where a pipeline's stored elements go, and how its results reach the host.

use super::{Addresses, Item, Role, Run, Views, Write};
use crate::data::{Readable, host, write_result};
use crate::{Buffer, Element, Error, Result, Scalar};

/// What a pipeline can store: an [`Element`], or a tuple of them, which is unzipped.
///
/// # Safety
///
/// Only gpu-ops implements it.
#[diagnostic::on_unimplemented(
    message = "a pipeline cannot store `{Self}`",
    note = "it can store what a buffer holds, or unzip a tuple of two to eight such values",
    note = "to keep only the `Some`s of an `Option`, use `FilterMap`"
)]
pub unsafe trait Storable: Item {
    /// A [`Buffer`], or a tuple of them.
    type Buffers;

    #[doc(hidden)]
    const COLUMNS: usize;

    #[doc(hidden)]
    fn allocate(run: &mut Run, len: usize, filtered: bool) -> Result<Self::Buffers>;

    #[doc(hidden)]
    fn limited(buffers: Self::Buffers, limit: Option<Scalar<u64>>) -> Self::Buffers;

    /// Each column must have room for `values`, from its element `at` on.
    #[doc(hidden)]
    unsafe fn store(values: &[Self], columns: &Addresses, at: usize);

    /// Like `store` for one value, but its padding becomes zeros, so that it can be read as bytes.
    #[doc(hidden)]
    unsafe fn write_bytes(&self, columns: &Addresses, at: usize);
}

// SAFETY: one column, of `T` itself.
#[diagnostic::do_not_recommend]
unsafe impl<T: Element> Storable for T {
    type Buffers = Buffer<T>;
    const COLUMNS: usize = 1;

    fn allocate(run: &mut Run, len: usize, filtered: bool) -> Result<Buffer<T>> {
        let buffer = run.new_buffer(len)?;
        run.last_is(Role::Column { element_size: size_of::<T>(), filtered });
        Ok(buffer)
    }

    fn limited(buffer: Buffer<T>, limit: Option<Scalar<u64>>) -> Buffer<T> {
        buffer.limited(limit)
    }

    unsafe fn store(values: &[T], columns: &Addresses, at: usize) {
        // SAFETY: the caller vouches for the room.
        unsafe {
            host::<T>(columns[0]).add(at).copy_from_nonoverlapping(values.as_ptr(), values.len())
        }
    }

    unsafe fn write_bytes(&self, columns: &Addresses, at: usize) {
        // SAFETY: the caller vouches for the room, and an element has the device's layout.
        unsafe { write_result(self, columns[0] + at * size_of::<T>()) }
    }
}

/// What a pipeline can store into: `&mut ys` or `ys.slice_mut(1..)?`, or for an unzip a tuple of
/// them. Each must be as long as the input. If a filter made that input, they may also be as long
/// as the filter's own, and then keep their elements past its count.
///
/// # Safety
///
/// Only gpu-ops implements it.
#[diagnostic::on_unimplemented(
    message = "a pipeline cannot store into `{Self}`",
    note = "pass `&mut buffer`, `buffer.slice_mut(..)?`, or a tuple of two to eight of them"
)]
pub unsafe trait Destination {
    /// What the pipeline must produce.
    type Item;

    #[doc(hidden)]
    fn views<'a>(&'a self, views: &mut Views<'a>);
}

// SAFETY: the one view holds `Item`s, and is borrowed exclusively.
#[diagnostic::do_not_recommend]
unsafe impl<A: Write> Destination for A {
    type Item = A::Element;

    #[inline]
    fn views<'a>(&'a self, views: &mut Views<'a>) {
        views.push(self.view());
    }
}

/// A result that can be copied to the host: a buffer, a scalar or a tuple of results.
pub trait ToHost {
    /// A `Vec` for a buffer, and the value itself for a scalar.
    type Host;

    /// Waits for the result, and downloads it.
    fn to_host(&self) -> Result<Self::Host>;

    /// The same, with no copy of a buffer that [can become a `Vec`](Buffer::into_vec).
    fn into_host(self) -> Result<Self::Host>
    where
        Self: Sized,
    {
        self.to_host()
    }
}

impl<T: Element> ToHost for Buffer<T> {
    type Host = Vec<T>;

    fn to_host(&self) -> Result<Vec<T>> {
        self.to_vec()
    }

    fn into_host(self) -> Result<Vec<T>> {
        self.into_vec()
    }
}

impl<T: Readable> ToHost for Scalar<T> {
    type Host = T;

    fn to_host(&self) -> Result<T> {
        self.get()
    }
}

impl ToHost for () {
    type Host = ();

    fn to_host(&self) -> Result<()> {
        Ok(())
    }
}

macro_rules! unzip {
    ($($T:ident $i:tt),*) => {
        // SAFETY: a column for each field, in order.
        #[diagnostic::do_not_recommend]
        unsafe impl<$($T: Element),*> Storable for ($($T),*) {
            type Buffers = ($(Buffer<$T>),*);
            const COLUMNS: usize = [$($i),*].len();

            fn allocate(run: &mut Run, len: usize, filtered: bool) -> Result<Self::Buffers> {
                Ok(($($T::allocate(run, len, filtered)?),*))
            }

            fn limited(buffers: Self::Buffers, limit: Option<Scalar<u64>>) -> Self::Buffers {
                ($(buffers.$i.limited(limit.clone())),*)
            }

            unsafe fn store(values: &[Self], columns: &Addresses, at: usize) {
                $(for (index, value) in (at..).zip(values) {
                    // SAFETY: the caller vouches for the room.
                    unsafe { host::<$T>(columns[$i]).add(index).write(value.$i) };
                })*
            }

            unsafe fn write_bytes(&self, columns: &Addresses, at: usize) {
                // SAFETY: the caller vouches for the room.
                unsafe { $(self.$i.write_bytes(&[columns[$i]; _], at);)* }
            }
        }

        // SAFETY: a view for each field of `Item`, in order, each borrowed exclusively.
        #[diagnostic::do_not_recommend]
        unsafe impl<$($T: Write),*> Destination for ($($T),*) {
            type Item = ($($T::Element),*);

            fn views<'a>(&'a self, views: &mut Views<'a>) {
                $(views.push(self.$i.view());)*
            }
        }

        impl<$($T: ToHost),*> ToHost for ($($T),*) {
            type Host = ($($T::Host),*);

            fn to_host(&self) -> Result<Self::Host> {
                Ok(($(self.$i.to_host()?),*))
            }

            fn into_host(self) -> Result<Self::Host> {
                Ok(($(self.$i.into_host()?),*))
            }
        }
    };
}

for_each_tuple!(unzip);

/// How many elements a store wrote: a `Scalar<u64>` after a filter, and otherwise `()`.
pub trait Tally: Sized {
    const FILTERED: bool;
    fn open(run: &mut Run) -> Result<Self>;
    fn limit(self, run: &Run) -> Option<Scalar<u64>>;
}

impl Tally for () {
    const FILTERED: bool = false;

    fn open(_: &mut Run) -> Result<()> {
        Ok(())
    }

    fn limit(self, run: &Run) -> Option<Scalar<u64>> {
        run.limit.cloned()
    }
}

impl Tally for Scalar<u64> {
    const FILTERED: bool = true;

    fn open(run: &mut Run) -> Result<Self> {
        run.new_scalar().inspect(|_| run.last_is(Role::Kept))
    }

    fn limit(self, _: &Run) -> Option<Scalar<u64>> {
        Some(self)
    }
}

/// Whether a store makes its buffers or is given them.
pub trait Mode {
    /// Whether it is given them.
    const GIVEN: bool;
    /// What a store of `T` hands back.
    type Stored<T: Storable, N: Tally>;
    /// What a scatter-add of `W` hands back.
    type Grid<W: Element>;

    /// Adds the targets of a store.
    fn open<T: Storable, N: Tally>(run: &mut Run) -> Result<Self::Stored<T, N>>;
    /// Adds the target of a scatter-add.
    fn open_grid<W: Element>(run: &mut Run, len: usize) -> Result<Self::Grid<W>>;
}

/// The mode of [`Pipeline::run`](crate::Pipeline::run).
pub struct New;

impl Mode for New {
    const GIVEN: bool = false;
    type Stored<T: Storable, N: Tally> = T::Buffers;
    type Grid<W: Element> = Buffer<W>;

    fn open_grid<W: Element>(run: &mut Run, len: usize) -> Result<Buffer<W>> {
        let grid = run.new_buffer(len)?;
        grid.memory().zero()?;
        Ok(grid)
    }

    fn open<T: Storable, N: Tally>(run: &mut Run) -> Result<T::Buffers> {
        let buffers = T::allocate(run, run.capacity, N::FILTERED)?;
        Ok(T::limited(buffers, N::open(run)?.limit(run)))
    }
}

/// The mode of [`Pipeline::run_into`](crate::Pipeline::run_into).
pub struct Given;

impl Mode for Given {
    const GIVEN: bool = true;
    type Stored<T: Storable, N: Tally> = N;
    type Grid<W: Element> = ();

    fn open_grid<W: Element>(run: &mut Run, len: usize) -> Result<()> {
        run.destinations[0] = run.destinations[0].resolved()?;
        Error::unless_equal_lengths(len, run.destinations[0].capacity)?;
        run.use_destinations(true);
        Ok(())
    }

    fn open<T: Storable, N: Tally>(run: &mut Run) -> Result<N> {
        run.use_destinations(N::FILTERED);
        N::open(run)
    }
}
