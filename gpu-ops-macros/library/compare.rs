// Equality and order.

#[derive(Clone, PartialEq, PartialOrd, Ord)]
#[repr(i8)]
pub enum Ordering { Less = -1, Equal = 0, Greater = 1 }

impl Ordering {
    fn is_eq(self) -> bool { self as i8 == 0 }
    fn is_ne(self) -> bool { self as i8 != 0 }
    fn is_lt(self) -> bool { (self as i8) < 0 }
    fn is_le(self) -> bool { self as i8 <= 0 }
    fn is_gt(self) -> bool { self as i8 > 0 }
    fn is_ge(self) -> bool { self as i8 >= 0 }
    fn reverse(self) -> Self { compare(0, self as i8) }
    fn then(self, other: Self) -> Self { if self.is_eq() { other } else { self } }
    fn then_with(self, other: impl Fn() -> Self) -> Self { if self.is_eq() { other() } else { self } }
}

fn compare<T: Scalar>(a: T, b: T) -> Ordering {
    if a < b { Ordering::Less } else if a == b { Ordering::Equal } else { Ordering::Greater }
}

pub trait PartialEq<Rhs = Self> {
    fn eq(&self, other: &Rhs) -> bool;
    fn ne(&self, other: &Rhs) -> bool { !Self::eq(self, other) }
}

pub trait Eq: PartialEq {}

pub trait PartialOrd<Rhs = Self>: PartialEq<Rhs> {
    fn partial_cmp(&self, other: &Rhs) -> Option<Ordering>;
    fn lt(&self, other: &Rhs) -> bool { matches!(Self::partial_cmp(self, other), Some(Ordering::Less)) }
    fn le(&self, other: &Rhs) -> bool { matches!(Self::partial_cmp(self, other), Some(Ordering::Less | Ordering::Equal)) }
    fn gt(&self, other: &Rhs) -> bool { matches!(Self::partial_cmp(self, other), Some(Ordering::Greater)) }
    fn ge(&self, other: &Rhs) -> bool { matches!(Self::partial_cmp(self, other), Some(Ordering::Greater | Ordering::Equal)) }
}

pub trait Ord: PartialOrd {
    fn cmp(&self, other: &Self) -> Ordering;
    fn max(self, other: Self) -> Self { if other < self { self } else { other } }
    fn min(self, other: Self) -> Self { if other < self { other } else { self } }
    fn clamp(self, min: Self, max: Self) -> Self {
        assert!(min <= max);
        if self < min { min } else if self > max { max } else { self }
    }
}

fn cmp__max<T: Ord>(a: T, b: T) -> T { Ord::max(a, b) }
fn cmp__min<T: Ord>(a: T, b: T) -> T { Ord::min(a, b) }

impl<T: Scalar> PartialEq for T { fn eq(&self, other: &T) -> bool { *self == *other } }

impl<T: Scalar> PartialOrd for T {
    fn partial_cmp(&self, other: &T) -> Option<Ordering> {
        if *self <= *other || *self > *other { Some(compare(*self, *other)) } else { None }
    }
    fn lt(&self, other: &T) -> bool { *self < *other }
    fn le(&self, other: &T) -> bool { *self <= *other }
    fn gt(&self, other: &T) -> bool { *self > *other }
    fn ge(&self, other: &T) -> bool { *self >= *other }
}

impl<T: Int> Ord for T {
    fn cmp(&self, other: &T) -> Ordering { compare(*self, *other) }
    fn clamp(self, min: T, max: T) -> T {
        assert!(min <= max, "min > max. min = {min:?}, max = {max:?}");
        if self < min { min } else if self > max { max } else { self }
    }
}
impl Ord for bool { fn cmp(&self, other: &bool) -> Ordering { compare(*self, *other) } }
impl Ord for char { fn cmp(&self, other: &char) -> Ordering { compare(*self, *other) } }

each! { [Ref] [{&}] [{&mut}] =>
    impl<A: PartialEq<B>, B> PartialEq<Ref B> for Ref A { fn eq(&self, other: &Ref B) -> bool { **self == **other } }
    impl<A: PartialOrd<B>, B> PartialOrd<Ref B> for Ref A {
        fn partial_cmp(&self, other: &Ref B) -> Option<Ordering> { A::partial_cmp(*self, *other) }
    }
    impl<A: Ord> Ord for Ref A { fn cmp(&self, other: &Self) -> Ordering { A::cmp(*self, *other) } }
}

each! { [Generics Left Right]
    [{, const N: usize} [T; N] [T; N]]
    [{} [T] [T]]
    [{} {&[T]} {&[T]}]
    [{, const N: usize} [T] [T; N]]
    [{, const N: usize} {&[T]} [T; N]]
    [{, const N: usize} {&[T]} {&[T; N]}]
    [{, const N: usize} [T; N] [T]]
=>
    impl<T: PartialEq Generics> PartialEq<Right> for Left { fn eq(&self, other: &Right) -> bool { equal_elements::<T>(self, other) } }
}

fn equal_elements<T: PartialEq>(a: &[T], b: &[T]) -> bool {
    a.len() == b.len() && (0..a.len()).all(|i| *element(a, i) == *element(b, i))
}

each! { [Order order Result IS_EQUAL EQUAL]
    [PartialOrd partial_cmp {Option<Ordering>} {Some(Ordering::Equal)} {Some(Ordering::Equal)}]
    [Ord cmp Ordering {Ordering::Equal} {Ordering::Equal}]
=>
    impl<T: Order, const N: usize> Order for [T; N] {
        fn order(&self, other: &Self) -> Result {
            for i in 0..N {
                match T::order(&self[i], &other[i]) { IS_EQUAL => {} unequal => return unequal }
            }
            EQUAL
        }
    }

    // A longer tuple compares as its first field and the rest.
    impl<A: Order, B: Order> Order for (A, B) {
        fn order(&self, other: &Self) -> Result {
            match A::order(&self.0, &other.0) { IS_EQUAL => B::order(&self.1, &other.1), unequal => unequal }
        }
    }
    impl<A: Order, B: Order, C: Order> Order for (A, B, C) {
        fn order(&self, other: &Self) -> Result { Order::order(&(self.0, (self.1, self.2)), &(other.0, (other.1, other.2))) }
    }
    impl<A: Order, B: Order, C: Order, D: Order> Order for (A, B, C, D) {
        fn order(&self, other: &Self) -> Result {
            Order::order(&(self.0, (self.1, self.2, self.3)), &(other.0, (other.1, other.2, other.3)))
        }
    }
}

impl PartialEq for () { fn eq(&self, _: &()) -> bool { true } }
impl<A: PartialEq, B: PartialEq> PartialEq for (A, B) {
    fn eq(&self, other: &Self) -> bool { self.0 == other.0 && self.1 == other.1 }
}
impl<A: PartialEq, B: PartialEq, C: PartialEq> PartialEq for (A, B, C) {
    fn eq(&self, other: &Self) -> bool { self.0 == other.0 && self.1 == other.1 && self.2 == other.2 }
}
impl<A: PartialEq, B: PartialEq, C: PartialEq, D: PartialEq> PartialEq for (A, B, C, D) {
    fn eq(&self, other: &Self) -> bool { self.0 == other.0 && self.1 == other.1 && self.2 == other.2 && self.3 == other.3 }
}

each! { [Fields DEFAULTS Bounds]
    [{} {} {}]
    [{A, B} {A::default(), B::default()} {A: Default, B: Default}]
    [{A, B, C} {A::default(), B::default(), C::default()} {A: Default, B: Default, C: Default}]
    [{A, B, C, D} {A::default(), B::default(), C::default(), D::default()} {A: Default, B: Default, C: Default, D: Default}]
=>
    impl<Fields> Clone for (Fields) {}
    impl<Bounds> Default for (Fields) { fn default() -> Self { (DEFAULTS) } }
}

each! { [More] [E] [{E, F}] [{E, F, G}] [{E, F, G, H}] => impl<A, B, C, D, More> Clone for (A, B, C, D, More) {} }
