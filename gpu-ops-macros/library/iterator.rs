// The iterator traits, and the functions that make iterators.

pub trait IntoIterator {
    type Item;
    type IntoIter: Iterator<Item = Self::Item>;
    fn into_iter(self) -> Self::IntoIter;
}

impl<I: Iterator> IntoIterator for I {
    type Item = I::Item;
    type IntoIter = I;
    fn into_iter(self) -> I { self }
}

pub trait Iterator {
    type Item;
    fn next(&mut self) -> Option<Self::Item>;

    // See `counted.rs`.
    const ACCESS: u8 = UNCOUNTED;
    fn counted_len(&self) -> usize { 0 }
    fn counted_at(&mut self, _: usize) -> Self::Item { blank() }
    fn loop_len(&self) -> usize { if Self::ACCESS == UNCOUNTED { usize::MAX } else { Self::counted_len(self) } }
    fn loop_item(&mut self, i: usize) -> Option<Option<Self::Item>> {
        Some(Some(if Self::ACCESS == UNCOUNTED { Self::next(self)? } else { Self::counted_at(self, i) }))
    }

    fn nth(&mut self, n: usize) -> Option<Self::Item> {
        for _ in 0..n {
            Self::next(self)?;
        }
        Self::next(self)
    }

    fn fold<B, F: Fn(B, Self::Item) -> B>(self, mut total: B, f: F) -> B {
        for x in self {
            total = f(total, x);
        }
        total
    }

    fn find_map<B, F: Fn(Self::Item) -> Option<B>>(&mut self, f: F) -> Option<B> {
        if Self::ACCESS == AT_RANDOM {
            let (mut found, mut last) = (None, Self::counted_len(self));
            for i in 0..last {
                if let Some(value) = f(Self::counted_at(self, i)) {
                    (found, last) = (Some(value), i);
                    break;
                }
            }
            Self::nth(self, last);
            return found;
        }
        loop {
            if let Some(found) = f(Self::next(self)?) {
                return Some(found);
            }
        }
    }

    fn try_fold<B, F: Fn(B, Self::Item) -> R, R: Try<Output = B>>(&mut self, mut total: B, f: F) -> R {
        while let Some(x) = Self::next(self) {
            let step = f(total, x);
            let Some(next) = step.output() else { return step };
            total = next;
        }
        R::from_output(total)
    }

    fn try_for_each<F: Fn(Self::Item) -> R, R: Try<Output = ()>>(&mut self, f: F) -> R { Self::try_fold(self, (), |(), x| f(x)) }
    fn for_each<F: Fn(Self::Item)>(self, f: F) { self.fold((), |(), x| f(x)) }
    fn count(self) -> usize { self.fold(0, |count, _| count + 1) }
    fn last(self) -> Option<Self::Item> { self.fold(None, |_, x| Some(x)) }
    fn reduce<F: Fn(Self::Item, Self::Item) -> Self::Item>(mut self, f: F) -> Option<Self::Item> {
        let first = self.next()?;
        Some(self.fold(first, f))
    }
    fn sum<S: Sum<Self::Item>>(self) -> S { S::sum(self) }
    fn product<P: Product<Self::Item>>(self) -> P { P::product(self) }

    fn find<P: Fn(&Self::Item) -> bool>(&mut self, test: P) -> Option<Self::Item> { Self::find_map(self, |x| test(&x).then_some(x)) }
    fn any<F: Fn(Self::Item) -> bool>(&mut self, test: F) -> bool { Self::find_map(self, |x| test(x).then_some(())).is_some() }
    fn all<F: Fn(Self::Item) -> bool>(&mut self, test: F) -> bool { !Self::any(self, |x| !test(x)) }
    fn position<P: Fn(Self::Item) -> bool>(&mut self, test: P) -> Option<usize> {
        let mut seen: usize = 0;
        Self::any(self, |x| { seen += 1; test(x) }).then_some(seen - 1)
    }
    fn rposition<P: Fn(Self::Item) -> bool>(&mut self, test: P) -> Option<usize> where Self: ExactSizeIterator + DoubleEndedIterator {
        while !test(Self::next_back(self)?) {}
        Some(Self::len(self))
    }

    // Of equals, the last is the maximum and the first is the minimum.
    fn max_by<F: Fn(&Self::Item, &Self::Item) -> Ordering>(self, order: F) -> Option<Self::Item> { self.reduce(|a, b| if order(&a, &b).is_gt() { a } else { b }) }
    fn min_by<F: Fn(&Self::Item, &Self::Item) -> Ordering>(self, order: F) -> Option<Self::Item> { self.reduce(|a, b| if order(&a, &b).is_gt() { b } else { a }) }
    each! { [best best_by best_by_key] [max max_by max_by_key] [min min_by min_by_key] =>
        fn best(self) -> Option<Self::Item> where Self::Item: Ord { self.best_by(|a, b| Ord::cmp(a, b)) }
        fn best_by_key<K: Ord, F: Fn(&Self::Item) -> K>(self, key: F) -> Option<Self::Item> {
            Some(self.map(|x| (key(&x), x)).best_by(|a, b| K::cmp(&a.0, &b.0))?.1)
        }
    }

    fn by_ref(&mut self) -> &mut Self { self }
    fn rev(self) -> Rev<Self> { Rev(self) }
    fn enumerate(self) -> Enumerate<Self> { Enumerate { inner: self, count: 0 } }
    fn map<B, F: Fn(Self::Item) -> B>(self, f: F) -> Map<Self, F> { Map { inner: self, f } }
    fn copied(self) -> Copied<Self> { Copied(self) }
    fn cloned(self) -> Copied<Self> { Copied(self) }
    fn filter<P: Fn(&Self::Item) -> bool>(self, f: P) -> Filter<Self, P> { Filter { inner: self, f } }
    fn filter_map<B, F: Fn(Self::Item) -> Option<B>>(self, f: F) -> FilterMap<Self, F> { FilterMap { inner: self, f } }
    fn map_while<B, F: Fn(Self::Item) -> Option<B>>(self, f: F) -> MapWhile<Self, F> { MapWhile { inner: self, f } }
    fn take_while<P: Fn(&Self::Item) -> bool>(self, f: P) -> TakeWhile<Self, P> { TakeWhile { inner: self, f, done: false } }
    fn skip_while<P: Fn(&Self::Item) -> bool>(self, f: P) -> SkipWhile<Self, P> { SkipWhile { inner: self, f, done: false } }
    fn scan<S, B, F: Fn(&mut S, Self::Item) -> Option<B>>(self, state: S, f: F) -> Scan<Self, S, F> { Scan { inner: self, state, f } }
    fn zip<U: IntoIterator>(self, other: U) -> Zip<Self, U::IntoIter> { Zip(self, other.into_iter()) }
    fn chain<U: IntoIterator<Item = Self::Item>>(self, other: U) -> Chain<Self, U::IntoIter> { Chain(Some(self), Some(other.into_iter())) }
    fn take(self, n: usize) -> Take<Self> { Take { inner: self, n } }
    fn skip(self, n: usize) -> Skip<Self> { Skip { inner: self, n } }
    fn fuse(self) -> Fuse<Self> { Fuse(Some(self)) }
    fn cycle(self) -> Cycle<Self> { Cycle { start: self, inner: self } }
    fn peekable(self) -> Peekable<Self, Self::Item> { Peekable { inner: self, peeked: None } }
    fn step_by(self, step: usize) -> StepBy<Self> {
        assert!(step != 0);
        StepBy { inner: self, gap: step - 1, is_first: true }
    }
    fn flatten(self) -> Flatten<Self, <Self::Item as IntoIterator>::IntoIter> where Self::Item: IntoIterator { Flatten { outer: self.fuse(), inner: None } }
    fn flat_map<U: IntoIterator, F: Fn(Self::Item) -> U>(self, f: F) -> Flatten<Map<Self, F>, U::IntoIter> { self.map(f).flatten() }
}

pub trait DoubleEndedIterator: Iterator {
    fn next_back(&mut self) -> Option<Self::Item>;

    fn nth_back(&mut self, n: usize) -> Option<Self::Item> {
        for _ in 0..n {
            Self::next_back(self)?;
        }
        Self::next_back(self)
    }
    fn rfold<B, F: Fn(B, Self::Item) -> B>(self, total: B, f: F) -> B { Rev(self).fold(total, f) }
    fn rfind<P: Fn(&Self::Item) -> bool>(&mut self, test: P) -> Option<Self::Item> { Rev(self).find(test) }
}

pub trait ExactSizeIterator: Iterator { fn len(&self) -> usize; }

impl<I: Iterator> Iterator for &mut I {
    type Item = I::Item;
    fn next(&mut self) -> Option<I::Item> { I::next(*self) }
}
impl<I: DoubleEndedIterator> DoubleEndedIterator for &mut I { fn next_back(&mut self) -> Option<I::Item> { I::next_back(*self) } }
impl<I: ExactSizeIterator> ExactSizeIterator for &mut I { fn len(&self) -> usize { I::len(*self) } }

trait Try {
    type Output;
    fn output(self) -> Option<Self::Output>;
    fn from_output(value: Self::Output) -> Self;
}
impl<T> Try for Option<T> { type Output = T; fn output(self) -> Self { self } fn from_output(value: T) -> Self { Some(value) } }
impl<T, E> Try for Result<T, E> { type Output = T; fn output(self) -> Option<T> { self.ok() } fn from_output(value: T) -> Self { Ok(value) } }

// The sum of no floats is -0.0, as in std.
each! { [Total total START SYMBOL] [Sum sum {(-0.0) as T} {+}] [Product product 1 {*}] =>
    pub trait Total<A = Self> { fn total<I: Iterator<Item = A>>(iter: I) -> Self; }
    each! { [Element] [T] [{&T}] =>
        impl<T: Number> Total<Element> for T {
            #[checked]
            fn total<I: Iterator<Item = Element>>(iter: I) -> T {
                let mut total: T = START;
                for x in iter {
                    total = total SYMBOL x;
                }
                total
            }
        }
    }
}

#[derive(Clone)]
struct Once<T>(Option<T>);
#[derive(Clone)]
struct Repeat<T>(T);
struct FromFn<F>(F);
struct Successors<T, F>(Option<T>, F);

fn iter__empty<T>() -> Once<T> { Once(None) }
fn iter__once<T>(value: T) -> Once<T> { Once(Some(value)) }
fn iter__repeat<T: Clone>(value: T) -> Repeat<T> { Repeat(value) }
fn iter__from_fn<T, F: Fn() -> Option<T>>(f: F) -> FromFn<F> { FromFn(f) }
fn iter__successors<T, F: Fn(&T) -> Option<T>>(first: Option<T>, f: F) -> Successors<T, F> { Successors(first, f) }
fn iter__zip<A: IntoIterator, B: IntoIterator>(a: A, b: B) -> Zip<A::IntoIter, B::IntoIter> { a.into_iter().zip(b) }

impl<T> Iterator for Once<T> { type Item = T; fn next(&mut self) -> Option<T> { self.0.take() } }
impl<T> DoubleEndedIterator for Once<T> { fn next_back(&mut self) -> Option<T> { self.0.take() } }
impl<T> ExactSizeIterator for Once<T> { fn len(&self) -> usize { self.0.is_some() as usize } }
impl<T> Iterator for Repeat<T> { type Item = T; fn next(&mut self) -> Option<T> { Some(self.0) } }
impl<T, F: Fn() -> Option<T>> Iterator for FromFn<F> { type Item = T; fn next(&mut self) -> Option<T> { (self.0)() } }

impl<T, F: Fn(&T) -> Option<T>> Iterator for Successors<T, F> {
    type Item = T;
    fn next(&mut self) -> Option<T> {
        let value = self.0.take()?;
        self.0 = (self.1)(&value);
        Some(value)
    }
}
