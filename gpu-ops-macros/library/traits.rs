// The families of primitives, the operator traits and the stage interface.

trait Scalar: Copy + PartialOrd + Default {}
trait Bitwise: Scalar {}

pub trait Number: Scalar + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self> + Rem<Output = Self> + AddAssign + SubAssign + MulAssign + DivAssign + RemAssign {
    type Signed: Int;
    type Unsigned: Int;
    type Bytes;
    const ZERO: Self = 0;
    const ONE: Self = 1;
    fn cast<U: Number>(self) -> U { self as U }
}

trait Int: Number + Bitwise + Ord {}

pub trait Operator<In> {
    type Output;
    const DRAWS: bool = false;
    fn call(&self, x: In, context: &mut Context) -> Self::Output;
    fn streams(&self) -> u64 { 0 }
}

#[builtin]
pub struct Context { index: u64, step: u64, group: u64, stream: u64, in_loop: bool }

pub struct PhantomData<T>;
impl<T> Clone for PhantomData<T> {}
impl<T> Default for PhantomData<T> { fn default() -> Self { PhantomData } }
impl<T> PartialEq for PhantomData<T> { fn eq(&self, _: &Self) -> bool { true } }

// `FnMut` and `FnOnce` are this trait too.
pub trait Fn<Args> {
    type Output;
    fn call(&self, args: Args) -> Self::Output;
}

each! { [Ref] [{&}] [{&mut}] =>
    impl<Args, F: Fn<Args>> Fn<Args> for Ref F {
        type Output = F::Output;
        fn call(&self, args: Args) -> F::Output { <F as Fn<Args>>::call(*self, args) }
    }
}

each! { [Op op OpAssign op_assign Class SYMBOL]
    [Add add AddAssign add_assign Number {+}]
    [Sub sub SubAssign sub_assign Number {-}]
    [Mul mul MulAssign mul_assign Number {*}]
    [Div div DivAssign div_assign Number {/}]
    [Rem rem RemAssign rem_assign Number {%}]
    [BitAnd bitand BitAndAssign bitand_assign Bitwise {&}]
    [BitOr bitor BitOrAssign bitor_assign Bitwise {|}]
    [BitXor bitxor BitXorAssign bitxor_assign Bitwise {^}]
=>
    pub trait Op<Rhs = Self> {
        type Output;
        fn op(self, rhs: Rhs) -> Self::Output;
    }
    pub trait OpAssign<Rhs = Self> { fn op_assign(&mut self, rhs: Rhs); }

    each! { [Left Right] [T T] [{&T} T] [T {&T}] [{&T} {&T}] =>
        impl<T: Class> Op<Right> for Left { type Output = T; #[checked] fn op(self, rhs: Right) -> T { self SYMBOL rhs } }
    }
    each! { [Right] [T] [{&T}] =>
        impl<T: Class> OpAssign<Right> for T { #[checked] fn op_assign(&mut self, rhs: Right) { *self = *self SYMBOL rhs } }
    }
}

each! { [Op op OpAssign op_assign SYMBOL] [Shl shl ShlAssign shl_assign {<<}] [Shr shr ShrAssign shr_assign {>>}] =>
    pub trait Op<Rhs = Self> {
        type Output;
        fn op(self, rhs: Rhs) -> Self::Output;
    }
    pub trait OpAssign<Rhs = Self> { fn op_assign(&mut self, rhs: Rhs); }

    each! { [Left Right] [T U] [{&T} U] [T {&U}] [{&T} {&U}] =>
        impl<T: Int, U: Int> Op<Right> for Left { type Output = T; #[checked] fn op(self, rhs: Right) -> T { self SYMBOL rhs } }
    }
    each! { [Right] [U] [{&U}] =>
        impl<T: Int, U: Int> OpAssign<Right> for T { #[checked] fn op_assign(&mut self, rhs: Right) { *self = *self SYMBOL rhs } }
    }
}

each! { [Op op Class SYMBOL] [Neg neg Number {-}] [Not not Bitwise {!}] =>
    pub trait Op {
        type Output;
        fn op(self) -> Self::Output;
    }
    impl<T: Class> Op for T { type Output = T; #[checked] fn op(self) -> T { SYMBOL self } }
    impl<T: Class> Op for &T { type Output = T; #[checked] fn op(self) -> T { SYMBOL self } }
}

pub trait Index<I> {
    type Output;
    fn index(&self, index: I) -> &Self::Output;
}
pub trait IndexMut<I>: Index<I> { fn index_mut(&mut self, index: I) -> &mut Self::Output; }

pub trait Deref {
    type Target;
    fn deref(&self) -> &Self::Target;
}
pub trait DerefMut: Deref { fn deref_mut(&mut self) -> &mut Self::Target; }

// A clone is always a copy: the translator refuses an impl that does anything else.
pub trait Clone { fn clone(&self) -> Self { *self } }
pub trait Copy: Clone {}
impl<T: Scalar> Clone for T {}
impl<T> Clone for &T {}
impl<T> Clone for &[T] {}
impl<T: Clone, const N: usize> Clone for [T; N] {}

pub trait Default { fn default() -> Self; }
impl<T: Scalar> Default for T { fn default() -> T { blank() } }
impl<T: Default, const N: usize> Default for [T; N] { fn default() -> Self { array__from_fn(|_| T::default()) } }

// Some valid value of the type, which is zero for a scalar.
#[cuda("blank<T>()")]
fn blank<T>() -> T {}

#[cuda("value->tag")]
fn mem__variant_tag<T>(value: &T) -> i128 {}

fn mem__swap<T>(a: &mut T, b: &mut T) { (*a, *b) = (*b, *a) }
fn mem__take<T: Default>(place: &mut T) -> T { mem__replace(place, T::default()) }
fn mem__replace<T>(place: &mut T, value: T) -> T {
    let old = *place;
    *place = value;
    old
}
fn convert__identity<T>(value: T) -> T { value }
fn hint__black_box<T>(value: T) -> T { value }
