//! The stages that can be made of a registered operator.

use super::parameters::parse;
use super::{Configurable, Outcome};
use crate::dynamic::AnyLoop;
use crate::dynamic::erased::{AnySink, AnyTransform, IntoSink, IntoTransform};
use crate::pipeline::{Dense, Filtered, Item, Storable, short_name};
use crate::stages::{ExclusiveScan, Filter, FilterMap, Pick, Reduce, Scan, Store};
use crate::stencil::Input;
use crate::stencil::dynamic::{Link, first, later};
use crate::steps::RANDOM_STOP;
use crate::{DynSteps, Element, Operator};
use serde::de::DeserializeOwned;
use serde_value::Value;
use std::any::TypeId;
use std::marker::PhantomData;

/// How a recipe uses an operator.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// By its name alone.
    Plain,
    Filter,
    FilterMap,
    Scan,
    ExclusiveScan,
    Reduce,
    /// By its name alone, within a loop.
    Step,
    Until,
    /// The first stage of a stencil, and one that follows it.
    Stencil,
    AfterStencil,
    /// It only brings the store for a type that it returns.
    Store,
}

pub struct Request<'a> {
    pub parameters: &'a Value,
    /// The first value of an exclusive scan.
    pub first: &'a Value,
    pub filtered: bool,
}

pub enum Made {
    Transform(Box<dyn AnyTransform>),
    Sink(Box<dyn AnySink>),
    /// A loop that so far holds only this operator.
    Loop(Box<dyn AnyLoop>),
    Link(Box<dyn Link>),
}

/// One role of an operator, for one type of element.
#[derive(Clone, Copy)]
pub struct Form {
    pub role: Role,
    pub element: TypeId,
    pub element_name: fn() -> String,
    pub make: fn(&Request) -> Outcome<Made>,
}

impl Form {
    pub const fn new<T: 'static>(role: Role, make: fn(&Request) -> Outcome<Made>) -> Option<Self> {
        Some(Self { role, element: TypeId::of::<T>(), element_name: short_name::<T>, make })
    }
}

/// A transform of `T`, whether a filter comes before it or not.
pub trait Transforms<T>: IntoTransform<T, Dense> + IntoTransform<T, Filtered> + Sized {
    fn made(self, request: &Request) -> Outcome<Made> {
        Ok(Made::Transform(match request.filtered {
            true => IntoTransform::<T, Filtered>::into_transform(self),
            false => IntoTransform::<T, Dense>::into_transform(self),
        }))
    }
}

impl<T, P: IntoTransform<T, Dense> + IntoTransform<T, Filtered>> Transforms<T> for P {}

/// A sink of `T`, likewise.
pub trait Sinks<T>: IntoSink<T, Dense> + IntoSink<T, Filtered> + Sized {
    fn made(self, request: &Request) -> Outcome<Made> {
        Ok(Made::Sink(match request.filtered {
            true => IntoSink::<T, Filtered>::into_sink(self),
            false => IntoSink::<T, Dense>::into_sink(self),
        }))
    }
}

impl<T, P: IntoSink<T, Dense> + IntoSink<T, Filtered>> Sinks<T> for P {}

/// What a recipe can store.
pub trait Stored: Storable<Buffers: Send + 'static> + 'static {}

impl<T: Storable<Buffers: Send + 'static> + 'static> Stored for T {}

/// A store, or a pick if it is given a list of positions.
pub const fn store<T: Stored>() -> Option<Form> {
    Form::new::<T>(Role::Store, |request| match request.parameters {
        Value::Seq(_) if request.filtered => Err("no filter can come before it".to_owned()),
        positions @ Value::Seq(_) => {
            let pick = Pick::new(parse::<Vec<u64>>("pick", positions)?);
            Ok(Made::Sink(IntoSink::<T, Dense>::into_sink(
                pick.map_err(|error| error.to_string())?,
            )))
        }
        _ => Sinks::<T>::made(Store, request),
    })
}

/// Finds the forms of an operator whose types are known. Where the bounds of an inherent const do
/// not hold, rustc takes the one of [`Inapplicable`] instead.
pub struct Probe<Op, In>(PhantomData<(Op, In)>);

macro_rules! probes {
    ($($name:ident <$($T:ident),*> $in:ty where [$($bounds:tt)*] $form:expr;)*) => {
        /// The forms that an operator does not have.
        pub trait Inapplicable {
            $(#[doc(hidden)] const $name: Option<Form> = None;)*
        }

        impl<Op, In> Inapplicable for Probe<Op, In> {}

        $(impl<Op: Configurable, $($T: 'static),*> Probe<Op, $in> where $($bounds)* {
            #[doc(hidden)]
            pub const $name: Option<Form> = $form;
        })*
    };
}

macro_rules! form {
    ($role:ident, $kind:ident, |$op:ident, $request:ident| $stage:expr) => {
        Form::new::<T>(Role::$role, |$request| {
            let $op = Op::configure($request.parameters)?;
            $kind::<T>::made($stage, $request)
        })
    };
}

macro_rules! looped {
    ($role:ident, $add:ident) => {
        Form::new::<T>(Role::$role, |request| {
            let op = Op::configure(request.parameters)?;
            Ok(Made::Loop(Box::new(DynSteps::<T>::new(0..0).$add(op))))
        })
    };
}

probes! {
    MAP <T> T where [Op: Transforms<T>] form!(Plain, Transforms, |op, request| op);
    FILTER <T> T where [Filter<Op>: Transforms<T>] form!(Filter, Transforms, |op, request| Filter(op));
    FILTER_MAP <T> T where [FilterMap<Op>: Transforms<T>]
        form!(FilterMap, Transforms, |op, request| FilterMap(op));
    SCAN <T> (T, T) where [Scan<Op>: Transforms<T>] form!(Scan, Transforms, |op, request| Scan(op));
    EXCLUSIVE_SCAN <T> (T, T) where [T: DeserializeOwned, ExclusiveScan<Op, T>: Transforms<T>]
        form!(ExclusiveScan, Transforms, |op, request| ExclusiveScan(op, parse::<T>("first", request.first)?));
    REDUCE <T> (T, T) where [Reduce<Op>: Sinks<T>] form!(Reduce, Sinks, |op, request| Reduce(op));
    STEP <T> T where [T: Item, Op: Operator<T, Output = T> + Send + Sync + 'static]
        looped!(Step, then);
    UNTIL <T> T where [T: Item, Op: Operator<T, Output = bool> + Send + Sync + 'static]
        if Op::DRAWS { Form::new::<T>(Role::Until, |_| Err(RANDOM_STOP.to_owned())) } else { looped!(Until, stop_at) };
    STENCIL <T> T where [T: Input, Op: Operator<T, Output = T::Cell> + Send + Sync + 'static]
        Form::new::<T>(Role::Stencil, |request| Ok(Made::Link(first(Op::configure(request.parameters)?))));
    AFTER_STENCIL <T> T where [T: Element, Op: Operator<T, Output = T> + Send + Sync + 'static]
        Form::new::<T>(Role::AfterStencil, |request| Ok(Made::Link(later(Op::configure(request.parameters)?))));
    STORE <T, Out> T where [Op: Operator<T, Output = Out>, Out: Stored] store::<Out>();
    STORE_KEPT <T, Out> T where [Op: Operator<T, Output = Option<Out>>, Out: Stored] store::<Out>();
}

/// Registers an operator for one input type.
#[doc(hidden)]
#[macro_export]
macro_rules! __register {
    ($op:ty, $in:ty, $name:literal, $doc:literal) => {
        const _: () = {
            #[allow(unused_imports)]
            use $crate::factory::__private::{self as __factory, Inapplicable as _};
            type __Probe = __factory::Probe<$op, $in>;
            $crate::factory::__private::submit!(__factory::Registration {
                name: $name,
                module: ::core::module_path!(),
                doc: $doc,
                parameters: <$op as $crate::factory::Configurable>::parameters,
                input: __factory::short_name::<$in>,
                output: __factory::short_name::<<$op as $crate::Operator<$in>>::Output>,
                forms: &[
                    __Probe::MAP,
                    __Probe::FILTER,
                    __Probe::FILTER_MAP,
                    __Probe::SCAN,
                    __Probe::EXCLUSIVE_SCAN,
                    __Probe::REDUCE,
                    __Probe::STEP,
                    __Probe::UNTIL,
                    __Probe::STENCIL,
                    __Probe::AFTER_STENCIL,
                    __Probe::STORE,
                    __Probe::STORE_KEPT,
                ],
            });
        };
    };
}
