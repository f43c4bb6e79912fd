//! A read-only buffer as an operator's parameter.

use crate::encoder::Encoder;
use crate::{Buffer, Device, Element, Error, Result, Value, gpu};
use gpu_ops_kernels::{Layout, Source, Type};
use std::sync::Arc;

pub use grid::Table;

/// A table's elements. Nothing writes them while it is shared, and no fault has spoilt them.
#[derive(Clone)]
pub struct Shared<T> {
    buffer: Arc<Buffer<T>>,
    /// The buffer's, kept here for the CPU's loops.
    address: usize,
    on_gpu: bool,
}

gpu_ops_macros::translate!(
    pub type Shared<T> = usize;
);

// SAFETY: it is encoded as an address.
unsafe impl<T: Value> Value for Shared<T> {
    const ID: u64 = usize::ID;
    const LAYOUT: Layout = usize::LAYOUT;

    fn describe(source: &mut Source) -> Type {
        usize::describe(source)
    }

    fn encode(&self, out: &mut Encoder) {
        out.table(&self.buffer.memory().block);
    }
}

#[gpu]
mod grid {
    use super::Shared;
    use gpu_ops::{Element, Float, Number};
    use std::ops::{Add, Index, Mul};

    /// A read-only array on a device, with `RANK` axes whose sizes are set at run time.
    ///
    /// An operator takes one as `#[param] table: &Table<T, RANK>`. The last axis varies fastest.
    /// Clones share the elements.
    ///
    /// ```
    /// use gpu_ops::{Table, prelude::*};
    ///
    /// #[gpu_operator]
    /// fn height(at: [f32; 2], #[param] map: &Table<f32, 2>) -> f32 {
    ///     map.interpolate(at) - map[[0, 0]]
    /// }
    ///
    /// # fn main() -> gpu_ops::Result<()> {
    /// let device = Device::auto()?;
    /// let map = Table::upload(&device, &[1.0, 2.0, 3.0, 6.0], [2, 2])?;
    /// assert_eq!(pipeline![Height { map }].apply(&device, &[[0.5, 0.5]])?, [2.0]);
    /// # Ok(()) }
    /// ```
    #[derive(Clone)]
    #[repr(Rust)]
    pub struct Table<T, const RANK: usize = 1> {
        pub(super) elements: Shared<T>,
        pub(super) len: usize,
        pub(super) shape: [usize; RANK],
    }

    impl<T: Element, const RANK: usize> Table<T, RANK> {
        /// The size of each axis. None is zero.
        pub fn shape(&self) -> [usize; RANK] {
            self.shape
        }

        /// All the elements.
        ///
        /// # Panics
        ///
        /// If the host reads a table that is on a GPU.
        #[gpu(unsafe(cuda = "return global_slice<T>(self->elements_, self->len_);"))]
        pub fn as_slice(&self) -> &[T] {
            assert!(!self.elements.on_gpu, "the host cannot read a table that is on a GPU");
            // SAFETY: `new` saw `len` elements written there, which stay unchanged while shared.
            unsafe {
                std::slice::from_raw_parts(crate::data::host(self.elements.address), self.len)
            }
        }

        /// The element at `index`, or `None` if that is past the end of any axis.
        pub fn get(&self, index: [usize; RANK]) -> Option<T> {
            (0..RANK)
                .all(|axis| index[axis] < self.shape[axis])
                .then(|| *self.element(self.position(index)))
        }

        /// Linear interpolation along every axis, where the element `[i, j]` is at `[i as F, j as F]`.
        /// Outside the table it gives the value at the nearest edge, and for a NaN it gives NaN.
        pub fn interpolate<F: Float>(&self, at: [F; RANK]) -> T
        where
            T: Add<Output = T> + Mul<F, Output = T>,
        {
            let (mut ends, mut weights) = ([[0; 2]; RANK], [[F::ZERO; 2]; RANK]);
            for axis in 0..RANK {
                let last = self.shape[axis].wrapping_sub(1);
                let low = at[axis].cast::<usize>().min(last);
                let beyond = (at[axis] - low.cast()).clamp(F::ZERO, F::ONE);
                let beyond = if low < last || beyond.is_nan() { beyond } else { F::ZERO };
                ends[axis] = [low, low.wrapping_add(1).min(last)];
                weights[axis] = [F::ONE - beyond, beyond];
            }
            let corner = |sides: usize| {
                let (mut index, mut weight) = ([0; RANK], F::ONE);
                for axis in 0..RANK {
                    let side = (sides >> axis) & 1;
                    index[axis] = ends[axis][side];
                    weight *= weights[axis][side];
                }
                (*self.element(self.position(index)) * weight, weight)
            };
            let mut sum = corner(0).0;
            for sides in 1..1 << RANK {
                let (share, weight) = corner(sides);
                // Zero times an infinite neighbour would be NaN.
                sum = if weight == F::ZERO { sum } else { sum + share };
            }
            sum
        }

        fn position(&self, index: [usize; RANK]) -> usize {
            (0..RANK).fold(0, |position: usize, axis| {
                position.wrapping_mul(self.shape[axis]).wrapping_add(index[axis])
            })
        }

        /// The callers have checked each axis, so the device need not be able to fail here.
        #[gpu(unsafe(cuda = "return global_slice<T>(self->elements_, 0).at + position;"))]
        fn element(&self, position: usize) -> &T {
            &self.as_slice()[position]
        }
    }

    impl<T: Element> Index<usize> for Table<T> {
        type Output = T;

        fn index(&self, index: usize) -> &T {
            &self.as_slice()[index]
        }
    }

    impl<T: Element, const RANK: usize> Index<[usize; RANK]> for Table<T, RANK> {
        type Output = T;

        fn index(&self, index: [usize; RANK]) -> &T {
            for (axis, (index, len)) in index.into_iter().zip(self.shape).enumerate() {
                assert!(
                    index < len,
                    "index out of bounds: axis {} has the len {} but the index is {}",
                    // Copies, or the originals would be kept in memory for the message.
                    { axis },
                    { len },
                    { index }
                );
            }
            self.element(self.position(index))
        }
    }
}

impl<T: Element, const RANK: usize> Table<T, RANK> {
    /// Takes over a buffer, which must have exactly the elements of `shape`. It waits for the runs
    /// that write the buffer, and returns their fault.
    pub fn new(mut buffer: Buffer<T>, shape: [usize; RANK]) -> Result<Self> {
        const { assert!(RANK >= 1 && RANK <= 8, "a table has one to eight axes") };
        let len = shape.into_iter().try_fold(1, usize::checked_mul).filter(|len| *len > 0);
        let len =
            len.ok_or_else(|| Error::invalid(format!("a table cannot have the shape {shape:?}")))?;
        buffer.wait()?;
        Error::unless_equal_lengths(len, buffer.len())?;
        buffer.freeze()?;
        let (address, on_gpu) = (buffer.memory().address, buffer.device().is_gpu());
        Ok(Self { elements: Shared { buffer: Arc::new(buffer), address, on_gpu }, len, shape })
    }

    /// Copies `values` to a device, as a table of this shape.
    pub fn upload(device: &Device, values: &[T], shape: [usize; RANK]) -> Result<Self> {
        Self::new(device.upload(values)?, shape)
    }

    /// The elements, to download or to run a pipeline over.
    pub fn buffer(&self) -> &Buffer<T> {
        &self.elements.buffer
    }

    /// A copy of the table on `device`. The queues of one GPU can share a table, and need none.
    pub fn to_device(&self, device: &Device) -> Result<Self> {
        Self::new(self.buffer().to_device(device)?, self.shape)
    }

    /// The buffer back, to be written again, unless a clone of the table or a recording that uses
    /// it still exists.
    pub fn into_buffer(mut self) -> Result<Buffer<T>, Self> {
        if !Arc::get_mut(&mut self.elements.buffer).is_some_and(Buffer::thaw) {
            return Err(self);
        }
        Ok(Arc::into_inner(self.elements.buffer).expect("it has no other owner"))
    }
}

impl<T: Element, const RANK: usize> std::fmt::Debug for Table<T, RANK> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Table")
            .field("shape", &self.shape)
            .field("device", self.buffer().device())
            .finish()
    }
}
