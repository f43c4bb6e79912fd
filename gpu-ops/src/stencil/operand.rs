//! What a stencil runs over.

use super::field::Cells;
use super::{Field, Input, Neighbours};
use crate::Element;
use crate::data::View;
use crate::pipeline::Read;

/// What a stencil whose operator takes `In` can read: `&field`, or `(&field, &fixed)`.
///
/// # Safety
///
/// Only gpu-ops implements it.
#[diagnostic::on_unimplemented(
    message = "a stencil whose operator takes `{In}` cannot read `{Self}`",
    note = "pass `&field`, or `(&field, &fixed)` if the operator takes fixed data too"
)]
pub unsafe trait Readable<In: Input> {
    #[doc(hidden)]
    fn parts(&self) -> (&Cells<In::Cell>, Option<View<'_>>);
}

/// What such a stencil can advance: `&mut field`, or `(&mut field, &fixed)`.
///
/// # Safety
///
/// Only gpu-ops implements it.
#[diagnostic::on_unimplemented(
    message = "a stencil cannot advance `{Self}`",
    note = "pass `&mut field`, or `(&mut field, &fixed)` if the operator takes fixed data too",
    note = "`Field::new` gives a buffer its shape and boundaries"
)]
pub unsafe trait State<In: Input> {
    #[doc(hidden)]
    fn parts(&mut self) -> (&mut Cells<In::Cell>, Option<View<'_>>);
}

macro_rules! operands {
    ($($trait:ident for & $($mut:ident)?;)*) => {$(
        // SAFETY: the field has the neighbourhood's cells and rank.
        unsafe impl<T: Element, const RANK: usize, const RADIUS: usize>
            $trait<Neighbours<T, RANK, RADIUS>> for &$($mut)? Field<T, RANK>
        {
            fn parts(&$($mut)? self) -> (&$($mut)? Cells<T>, Option<View<'_>>) {
                (&$($mut)? self.cells, None)
            }
        }

        // SAFETY: likewise, and the view holds the fixed data's type.
        unsafe impl<T: Element, F: Read, const RANK: usize, const RADIUS: usize>
            $trait<(Neighbours<T, RANK, RADIUS>, F::Element)> for (&$($mut)? Field<T, RANK>, F)
        {
            fn parts(&$($mut)? self) -> (&$($mut)? Cells<T>, Option<View<'_>>) {
                (&$($mut)? self.0.cells, Some(self.1.view()))
            }
        }
    )*};
}

operands! {
    Readable for &;
    State for &mut;
}
