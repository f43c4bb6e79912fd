//! What the operator of a stencil takes.

use super::row::Row;
use crate::encoder::Encoder;
use crate::{Element, Value, gpu};
use gpu_ops_kernels::stencil::{MOST_NEIGHBOURHOOD_BYTES, MOST_RADIUS};
use gpu_ops_kernels::{Layout, Source, Type};

pub use around::Neighbours;

/// Where a cell is, with valid cells all around it.
pub struct Centre<T>(*const T);

gpu_ops_macros::translate!(
    pub type Centre<T> = usize;
);

// SAFETY: the device has a pointer in its place. Only a running stencil has one, so none is encoded.
unsafe impl<T: Value> Value for Centre<T> {
    const ID: u64 = usize::ID;
    const LAYOUT: Layout = usize::LAYOUT;

    fn describe(source: &mut Source) -> Type {
        usize::describe(source)
    }

    fn encode(&self, _: &mut Encoder) {
        unreachable!("a neighbourhood cannot be a parameter");
    }
}

#[gpu]
mod around {
    use super::Centre;
    use gpu_ops::Element;
    use std::ops::Index;

    /// A cell of a [`Field`](crate::stencil::Field), and those up to `RADIUS` away along each of its
    /// `RANK` axes, corners included.
    ///
    /// Index it by offsets, in the order of the field's shape: `u[[-1, 0]]` is in the row before,
    /// and in one dimension `u[1]` is the next cell. An offset beyond the radius panics.
    ///
    /// It lasts for one call of the operator. A body under `unsafe(cuda = ..)` must not keep it.
    #[gpu(builtin = "Neighbours")]
    #[repr(Rust)]
    pub struct Neighbours<T, const RANK: usize, const RADIUS: usize = 1> {
        pub(super) centre: Centre<T>,
        pub(super) strides: [isize; RANK],
        pub(super) position: [usize; RANK],
    }

    impl<T: Element, const RANK: usize, const RADIUS: usize> Neighbours<T, RANK, RADIUS> {
        /// The cell itself.
        #[inline(always)]
        pub fn centre(&self) -> T {
            *self.cell([0; RANK])
        }

        /// Where the cell is in the field.
        #[inline(always)]
        pub fn position(&self) -> [usize; RANK] {
            self.position
        }

        #[inline(always)]
        #[track_caller]
        #[gpu(unsafe(cuda = "return neighbour(cx, *self, offsets);"))]
        fn cell(&self, offsets: [isize; RANK]) -> &T {
            let (mut distance, mut axis) = (0, 0);
            // An iterator would be slow without optimisation.
            while axis < RANK {
                let offset = offsets[axis];
                assert!(
                    offset.unsigned_abs() <= RADIUS,
                    "the stencil has the radius {RADIUS} but the offset along axis {axis} is {offset}"
                );
                (distance, axis) = (distance + offset * self.strides[axis], axis + 1);
            }
            // SAFETY: it is within the radius, where `Input::new` was promised cells.
            unsafe { &*self.centre.0.offset(distance) }
        }
    }

    impl<T: Element, const RADIUS: usize> Index<isize> for Neighbours<T, 1, RADIUS> {
        type Output = T;

        #[inline(always)]
        fn index(&self, offset: isize) -> &T {
            self.cell([offset])
        }
    }

    impl<T: Element, const RANK: usize, const RADIUS: usize> Index<[isize; RANK]>
        for Neighbours<T, RANK, RADIUS>
    {
        type Output = T;

        #[inline(always)]
        fn index(&self, offsets: [isize; RANK]) -> &T {
            self.cell(offsets)
        }
    }
}

/// The input of a stencil's operator: [`Neighbours`], alone or in a pair with the cell's fixed data.
///
/// # Safety
///
/// Only gpu-ops implements it.
#[diagnostic::on_unimplemented(
    message = "a stencil cannot take `{Self}`",
    note = "its input is `Neighbours<T, RANK, RADIUS>`, or that and one value of fixed data"
)]
pub unsafe trait Input: Value + 'static {
    /// What the field holds.
    type Cell: Element;
    #[doc(hidden)]
    const RADIUS: usize;

    /// The input for a row's cell.
    ///
    /// # Safety
    ///
    /// The row must be of this type, have the cell `x`, and stay valid until the result is dropped.
    #[doc(hidden)]
    unsafe fn new(row: Row, x: usize) -> Self;
}

/// The values for a field's own axes, out of those for z, y and x.
#[inline(always)]
fn own_axes<N: Copy, const RANK: usize>([z, y, x]: [N; 3]) -> [N; RANK] {
    let mut own = [x; RANK];
    own[..RANK - 1].copy_from_slice(&[z, y][..RANK - 1]);
    own
}

// SAFETY: it reads only within `RADIUS`.
unsafe impl<T: Element, const RANK: usize, const RADIUS: usize> Input
    for Neighbours<T, RANK, RADIUS>
{
    type Cell = T;
    const RADIUS: usize = {
        assert!(
            RADIUS >= 1 && RADIUS <= MOST_RADIUS[RANK - 1],
            "a stencil's radius is at least 1, and at most 16, 8 or 4 in 1, 2 or 3 dimensions"
        );
        let bytes = (2 * RADIUS + 1).pow(RANK as u32) * size_of::<T>();
        assert!(bytes as u64 <= MOST_NEIGHBOURHOOD_BYTES, "a neighbourhood has at most 64 KiB");
        RADIUS
    };

    #[inline(always)]
    unsafe fn new(row: Row, x: usize) -> Self {
        Self {
            // SAFETY: the caller vouches for the cell.
            centre: Centre(unsafe { row.cells.cast::<T>().add(x) }),
            strides: own_axes([row.strides[0], row.strides[1], 1]),
            position: own_axes([row.position[0], row.position[1], row.position[2].wrapping_add(x)]),
        }
    }
}

// SAFETY: likewise.
unsafe impl<T: Element, F: Element, const RANK: usize, const RADIUS: usize> Input
    for (Neighbours<T, RANK, RADIUS>, F)
{
    type Cell = T;
    const RADIUS: usize = <Neighbours<T, RANK, RADIUS> as Input>::RADIUS;

    #[inline(always)]
    unsafe fn new(row: Row, x: usize) -> Self {
        // SAFETY: the caller vouches for both.
        unsafe { (Input::new(row, x), row.fixed.cast::<F>().add(x).read()) }
    }
}
