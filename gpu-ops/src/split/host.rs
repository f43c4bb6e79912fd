//! The arrays on the host that `apply` reads and writes.

use super::Split;
use crate::data::{Memory, View};
use crate::pipeline::{Generator, Load, Run};
use crate::{Element, Error, Pinned, Result, Stage};
use smallvec::SmallVec;
use std::alloc::Layout;
use std::any::Any;
use std::borrow::Cow;
use std::rc::Rc;
use std::sync::Arc;

/// Elements on the host: a slice, an array, a `Vec`, a [`Pinned`], a pointer to one of those, or
/// with the feature `ndarray` any of its arrays.
///
/// # Safety
///
/// Only gpu-ops implements it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an array on the host",
    note = "`apply` takes slices, arrays and `Vec`s of what a buffer can hold; for a `Buffer`, use `run`"
)]
pub unsafe trait HostArray {
    /// What it holds.
    type Element: Element;

    #[doc(hidden)]
    fn lend(&self) -> Lent;
}

/// A [`HostArray`] that can be written.
///
/// # Safety
///
/// Only gpu-ops implements it.
pub unsafe trait HostArrayMut: HostArray {
    #[doc(hidden)]
    fn lend_mut(&mut self) -> Lent;

    /// Receives what a run has written, if what was lent was a copy.
    #[doc(hidden)]
    fn take_back(&mut self, _lent: &Lent) {}
}

/// An array without its type or its lifetime. Its borrow must outlast every run over it.
pub struct Lent {
    memory: Memory,
    element_size: usize,
    len: usize,
    /// Its axes, if it has any but its length.
    pub(crate) shape: Option<Vec<usize>>,
    /// A `Vec` of the elements, if they do not lie in order where they are.
    #[cfg_attr(not(feature = "ndarray"), expect(dead_code))]
    pub(crate) copy: Option<Box<dyn Any>>,
}

impl Lent {
    pub(crate) fn new<T: Element>(elements: *const [T]) -> Self {
        // Naming the constant runs the checks in it.
        let _ = T::ANY_BITS;
        Self::untyped(elements.expose_provenance(), elements.len(), Layout::new::<T>())
    }

    #[cfg(feature = "ndarray")]
    pub(crate) fn owning<T: Element>(mut copy: Vec<T>) -> Self {
        let lent = Self::new(std::ptr::slice_from_raw_parts_mut(copy.as_mut_ptr(), copy.len()));
        Self { copy: Some(Box::new(copy)), ..lent }
    }

    fn untyped(address: usize, len: usize, element: Layout) -> Self {
        let layout = Layout::from_size_align(len * element.size(), element.align());
        // SAFETY: `apply` holds the array's borrow until its run has ended.
        let memory = unsafe { Memory::on_host(address, layout.expect("a slice's"), ()) };
        Self { memory, element_size: element.size(), len, shape: None, copy: None }
    }

    fn view(&self) -> View<'_> {
        View::new(&self.memory, self.element_size, self.len, None)
    }
}

macro_rules! slices {
    ($([$($generics:tt)*] $ty:ty;)*) => {$(
        // SAFETY: it lends its own elements.
        #[diagnostic::do_not_recommend]
        unsafe impl<T: Element, $($generics)*> HostArray for $ty {
            type Element = T;

            fn lend(&self) -> Lent {
                Lent::new(&raw const self[..])
            }
        }

        // SAFETY: likewise, through an exclusive borrow.
        unsafe impl<T: Element, $($generics)*> HostArrayMut for $ty {
            fn lend_mut(&mut self) -> Lent {
                Lent::new(&raw mut self[..])
            }
        }
    )*};
}

slices! {
    [] [T];
    [const N: usize] [T; N];
    [] Vec<T>;
    [] Pinned<T>;
}

macro_rules! pointers {
    ($($ty:ty $(: $bound:path)?),*; mut $($unique:ty),*) => {
        $(
            // SAFETY: it lends what it points to.
            #[diagnostic::do_not_recommend]
            unsafe impl<C: HostArray $(+ $bound)? + ?Sized> HostArray for $ty {
                type Element = C::Element;

                fn lend(&self) -> Lent {
                    C::lend(self)
                }
            }
        )*
        $(
            // SAFETY: likewise.
            unsafe impl<C: HostArrayMut + ?Sized> HostArrayMut for $unique {
                fn lend_mut(&mut self) -> Lent {
                    C::lend_mut(self)
                }

                fn take_back(&mut self, lent: &Lent) {
                    C::take_back(self, lent);
                }
            }
        )*
    };
}

pointers!(&C, &mut C, Box<C>, Rc<C>, Arc<C>, Cow<'_, C>: ToOwned; mut &mut C, Box<C>);

/// What the pipeline `P` can be applied to.
///
/// - A reference to a [`HostArray`].
/// - A tuple of two to eight, equally long. The first stage gets one argument from each.
/// - `()`, if the pipeline starts with a [`Generator`].
///
/// # Safety
///
/// Only gpu-ops implements it.
#[diagnostic::on_unimplemented(
    message = "a pipeline cannot be applied to `{Self}`",
    note = "pass a reference to a slice, an array or a `Vec` of what a buffer can hold, or a tuple of them",
    note = "for a `Buffer`, use `run`"
)]
pub unsafe trait HostInput<P: ?Sized> {
    /// What the first stage receives.
    type Item: Load;

    #[doc(hidden)]
    fn lend(&self, pipeline: &P) -> HostData;
}

/// What `apply_into` can store into: `&mut` a [`HostArrayMut`], or for an unzip a tuple of them.
///
/// # Safety
///
/// Only gpu-ops implements it.
#[diagnostic::on_unimplemented(
    message = "`apply_into` cannot store into `{Self}`",
    note = "pass `&mut` a slice, an array or a `Vec`, or a tuple of two to eight of them"
)]
pub unsafe trait HostDestination {
    /// What the pipeline must produce.
    type Item;

    #[doc(hidden)]
    fn lend(&mut self) -> Arrays;

    #[doc(hidden)]
    fn take_back(&mut self, lent: &[Lent]);
}

// SAFETY: there are no arrays to describe.
unsafe impl<P: Stage<Core: Generator>> HostInput<P> for () {
    type Item = ();

    fn lend(&self, pipeline: &P) -> HostData {
        HostData { generated: Some(pipeline.core().count()), ..HostData::default() }
    }
}

macro_rules! arrays {
    ($($T:ident $i:tt),*) => {
        arrays!(this: $($T this.$i),*);
    };
    ($this:ident: $($T:ident $array:expr),*) => {
        // SAFETY: there is an array for each field of `Item`, in order.
        #[diagnostic::do_not_recommend]
        #[allow(unused_parens)]
        unsafe impl<P, $($T: HostArray + ?Sized),*> HostInput<P> for ($(&$T),*) {
            type Item = ($($T::Element),*);

            fn lend(&self, _: &P) -> HostData {
                let $this = self;
                HostData { inputs: Arrays::from_iter([$($T::lend($array)),*]), ..HostData::default() }
            }
        }

        // SAFETY: likewise, and each is borrowed exclusively.
        #[diagnostic::do_not_recommend]
        #[allow(unused_parens)]
        unsafe impl<$($T: HostArrayMut + ?Sized),*> HostDestination for ($(&mut $T),*) {
            type Item = ($($T::Element),*);

            fn lend(&mut self) -> Arrays {
                let $this = self;
                Arrays::from_iter([$($T::lend_mut($array)),*])
            }

            fn take_back(&mut self, lent: &[Lent]) {
                let ($this, mut lent) = (self, lent.iter());
                $($T::take_back($array, lent.next().expect("`lend` gave one for each"));)*
            }
        }
    };
}

arrays!(this: A *this);
for_each_tuple!(arrays);

/// The arrays of a zip or an unzip.
pub type Arrays = SmallVec<[Lent; 2]>;

/// All that a run reads and writes on the host.
#[derive(Default)]
pub struct HostData {
    inputs: Arrays,
    /// The length of a generator, which stands in for inputs.
    pub(super) generated: Option<usize>,
    destinations: Arrays,
    /// As in [`Run`].
    in_place: bool,
    adds: bool,
}

impl HostData {
    /// Calls `run` with these inputs, and `destination` to store into or, if it `adds`, to add to.
    pub(crate) fn storing_into<R>(
        self,
        mut destination: impl HostDestination,
        adds: bool,
        run: impl FnOnce(&Self) -> R,
    ) -> R {
        let data = Self { destinations: destination.lend(), adds, ..self };
        let outcome = run(&data);
        destination.take_back(&data.destinations);
        outcome
    }

    /// Calls `run` with `array` as both input and destination.
    pub(crate) fn in_place<R>(
        array: &mut (impl HostArrayMut + ?Sized),
        run: impl FnOnce(&Self) -> R,
    ) -> R {
        let data = Self {
            inputs: Arrays::from_iter([array.lend_mut()]),
            in_place: true,
            ..Self::default()
        };
        let outcome = run(&data);
        array.take_back(&data.inputs[0]);
        outcome
    }

    /// Makes `run` one on the CPU over these arrays, and checks that they fit each other.
    pub(crate) fn begin<'a>(&'a self, run: &mut Run<'a>, split: &Split) -> Result<()> {
        run.adds = self.adds;
        run.inputs.extend(self.inputs.iter().map(Lent::view));
        run.destinations.extend(self.destinations.iter().map(Lent::view));
        run.capacity = match (self.generated, split.peers) {
            (Some(len), Some(peers)) => peers.share(Run::within_limit(len)?).len(),
            (Some(len), None) => Run::within_limit(len)?,
            (None, _) => self.inputs[0].len,
        };
        if self.in_place {
            run.write_in_place();
        }

        let stored = if self.adds { &[] } else { &self.destinations[..] };
        let arrays = || self.inputs.iter().chain(stored);
        arrays().try_for_each(|array| Error::unless_equal_lengths(run.capacity, array.len))?;
        let mut shapes = arrays().filter_map(|array| array.shape.as_ref());
        match shapes.next().and_then(|first| Some((first, shapes.find(|&shape| shape != first)?))) {
            Some((first, other)) => Err(Error::invalid(format!(
                "expected an array of the shape {first:?}, but found {other:?}"
            ))),
            None => Ok(()),
        }
    }
}
