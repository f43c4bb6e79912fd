//! `ndarray`'s arrays. Their elements count in logical order, the last axis fastest.

use crate::split::{HostArray, HostArrayMut, Lent};
use crate::{Buffer, Device, Element, Error, Result, Table};
use ndarray::{Array, ArrayBase, ArrayRef, Data, DataMut, Dim, Dimension, IntoDimension};
use std::borrow::Cow;

/// The elements in order: where they are, unless the array is strided or transposed.
fn in_order<T: Element, D: Dimension>(array: &ArrayRef<T, D>) -> Cow<'_, [T]> {
    array.as_slice().map_or_else(|| array.iter().copied().collect(), Cow::Borrowed)
}

fn with_shape(mut lent: Lent, shape: &[usize]) -> Lent {
    lent.shape = (shape.len() > 1).then(|| shape.to_vec());
    lent
}

// SAFETY: it lends its own elements, or a copy that the loan owns.
unsafe impl<T: Element, D: Dimension> HostArray for ArrayRef<T, D> {
    type Element = T;

    fn lend(&self) -> Lent {
        let lent = match in_order(self) {
            Cow::Borrowed(elements) => Lent::new(elements),
            Cow::Owned(copy) => Lent::owning(copy),
        };
        with_shape(lent, self.shape())
    }
}

// SAFETY: likewise, through an exclusive borrow.
unsafe impl<T: Element, D: Dimension> HostArrayMut for ArrayRef<T, D> {
    fn lend_mut(&mut self) -> Lent {
        let Some(elements) = self.as_slice_mut() else { return HostArray::lend(self) };
        with_shape(Lent::new(&raw mut *elements), self.shape())
    }

    fn take_back(&mut self, lent: &Lent) {
        let copy = lent.copy.as_ref().and_then(|copy| copy.downcast_ref::<Vec<T>>());
        if let Some(copy) = copy {
            self.iter_mut().zip(copy).for_each(|(place, value)| *place = *value);
        }
    }
}

// SAFETY: it lends what it dereferences to.
unsafe impl<S: Data<Elem: Element>, D: Dimension> HostArray for ArrayBase<S, D> {
    type Element = S::Elem;

    fn lend(&self) -> Lent {
        HostArray::lend(&**self)
    }
}

// SAFETY: likewise. A shared array is made unique first.
unsafe impl<S: DataMut<Elem: Element>, D: Dimension> HostArrayMut for ArrayBase<S, D> {
    fn lend_mut(&mut self) -> Lent {
        (**self).lend_mut()
    }

    fn take_back(&mut self, lent: &Lent) {
        (**self).take_back(lent);
    }
}

impl Device {
    /// Copies an array of any layout into a new buffer.
    pub fn upload_array<T: Element, D: Dimension>(
        &self,
        array: &ArrayRef<T, D>,
    ) -> Result<Buffer<T>> {
        self.upload(&in_order(array))
    }
}

impl<T: Element> Buffer<T> {
    /// Downloads the elements as an array of this shape, which must have exactly as many.
    pub fn to_array<S: IntoDimension>(&self, shape: S) -> Result<Array<T, S::Dim>> {
        let (shape, values) = (shape.into_dimension(), self.to_vec()?);
        let len = values.len();
        Array::from_shape_vec(shape.clone(), values).map_err(|_| {
            Error::invalid(format!("{len} elements do not make an array of the shape {shape:?}"))
        })
    }
}

impl<T: Element, const RANK: usize> Table<T, RANK>
where
    Dim<[usize; RANK]>: Dimension,
{
    /// Copies an array of any layout to a device, as a table of the same shape.
    pub fn from_array(device: &Device, array: &ArrayRef<T, Dim<[usize; RANK]>>) -> Result<Self> {
        Self::new(device.upload_array(array)?, std::array::from_fn(|axis| array.shape()[axis]))
    }
}
