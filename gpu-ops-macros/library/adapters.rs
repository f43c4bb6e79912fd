// The iterators that wrap others.

#[derive(Clone)] struct Rev<I>(I);
#[derive(Clone)] struct Copied<I>(I);
#[derive(Clone)] struct Zip<A, B>(A, B);
#[derive(Clone)] struct Chain<A, B>(Option<A>, Option<B>);
#[derive(Clone)] struct Enumerate<I> { inner: I, count: usize }
#[derive(Clone)] struct Take<I> { inner: I, n: usize }
#[derive(Clone)] struct Skip<I> { inner: I, n: usize }
#[derive(Clone)] struct StepBy<I> { inner: I, gap: usize, is_first: bool }
#[derive(Clone)] struct Map<I, F> { inner: I, f: F }
#[derive(Clone)] struct Filter<I, F> { inner: I, f: F }
#[derive(Clone)] struct FilterMap<I, F> { inner: I, f: F }
#[derive(Clone)] struct MapWhile<I, F> { inner: I, f: F }
#[derive(Clone)] struct TakeWhile<I, F> { inner: I, f: F, done: bool }
#[derive(Clone)] struct SkipWhile<I, F> { inner: I, f: F, done: bool }
#[derive(Clone)] struct Scan<I, S, F> { inner: I, state: S, f: F }
#[derive(Clone)] struct Fuse<I>(Option<I>);
#[derive(Clone)] struct Cycle<I> { start: I, inner: I }
#[derive(Clone)] struct Peekable<I, T> { inner: I, peeked: Option<Option<T>> }
#[derive(Clone)] struct Flatten<I, J> { outer: Fuse<I>, inner: Option<J> }

impl<I: DoubleEndedIterator> Iterator for Rev<I> {
    type Item = I::Item;
    fn next(&mut self) -> Option<I::Item> { self.0.next_back() }
    const ACCESS: u8 = if I::ACCESS == IN_ORDER { UNCOUNTED } else { I::ACCESS };
    fn counted_len(&self) -> usize { self.0.counted_len() }
    fn counted_at(&mut self, i: usize) -> I::Item { self.0.counted_at(self.0.counted_len() - 1 - i) }
}

impl<T, I: Iterator<Item = &T>> Iterator for Copied<I> {
    type Item = T;
    fn next(&mut self) -> Option<T> { self.0.next().copied() }
    fn loop_len(&self) -> usize { self.0.loop_len() }
    fn loop_item(&mut self, i: usize) -> Option<Option<T>> { Some(self.0.loop_item(i)?.copied()) }
    const ACCESS: u8 = I::ACCESS;
    fn counted_len(&self) -> usize { self.0.counted_len() }
    fn counted_at(&mut self, i: usize) -> T { *self.0.counted_at(i) }
}

impl<T, I: Iterator, F: Fn(I::Item) -> T> Iterator for Map<I, F> {
    type Item = T;
    fn next(&mut self) -> Option<T> { Some((self.f)(self.inner.next()?)) }
    fn loop_len(&self) -> usize { self.inner.loop_len() }
    fn loop_item(&mut self, i: usize) -> Option<Option<T>> { Some(self.inner.loop_item(i)?.map(&self.f)) }
    fn find_map<B, G: Fn(T) -> Option<B>>(&mut self, g: G) -> Option<B> { self.inner.find_map(|x| g((self.f)(x))) }
    const ACCESS: u8 = if I::ACCESS == AT_RANDOM { EITHER_WAY } else { I::ACCESS };
    fn counted_len(&self) -> usize { self.inner.counted_len() }
    fn counted_at(&mut self, i: usize) -> T { (self.f)(self.inner.counted_at(i)) }
}

impl<I: Iterator, F: Fn(&I::Item) -> bool> Iterator for Filter<I, F> {
    type Item = I::Item;
    fn next(&mut self) -> Option<I::Item> { self.inner.find(&self.f) }
    fn loop_len(&self) -> usize { self.inner.loop_len() }
    fn loop_item(&mut self, i: usize) -> Option<Option<I::Item>> { Some(self.inner.loop_item(i)?.filter(&self.f)) }
    // Each step of a 64-bit count takes two instructions. `min` tells the compiler the count's
    // bound, which spares a bounds check where the count is an index.
    fn count(self) -> usize {
        let len = self.inner.loop_len();
        if len > u32::MAX as usize {
            return self.fold(0, |count, _| count + 1);
        }
        self.inner.fold(0u32, |count, x| count + (self.f)(&x) as u32).min(len as u32) as usize
    }
}

impl<T, I: Iterator, F: Fn(I::Item) -> Option<T>> Iterator for FilterMap<I, F> {
    type Item = T;
    fn next(&mut self) -> Option<T> { self.inner.find_map(&self.f) }
    fn loop_len(&self) -> usize { self.inner.loop_len() }
    fn loop_item(&mut self, i: usize) -> Option<Option<T>> { Some(self.inner.loop_item(i)?.and_then(&self.f)) }
}

impl<I: DoubleEndedIterator> DoubleEndedIterator for Rev<I> { fn next_back(&mut self) -> Option<I::Item> { self.0.next() } }
impl<T, I: DoubleEndedIterator<Item = &T>> DoubleEndedIterator for Copied<I> { fn next_back(&mut self) -> Option<T> { self.0.next_back().copied() } }
impl<T, I: DoubleEndedIterator, F: Fn(I::Item) -> T> DoubleEndedIterator for Map<I, F> {
    fn next_back(&mut self) -> Option<T> { Some((self.f)(self.inner.next_back()?)) }
}
impl<I: DoubleEndedIterator, F: Fn(&I::Item) -> bool> DoubleEndedIterator for Filter<I, F> {
    fn next_back(&mut self) -> Option<I::Item> { self.inner.rfind(&self.f) }
}
impl<T, I: DoubleEndedIterator, F: Fn(I::Item) -> Option<T>> DoubleEndedIterator for FilterMap<I, F> {
    fn next_back(&mut self) -> Option<T> { Rev(&mut self.inner).find_map(&self.f) }
}

impl<I: ExactSizeIterator + DoubleEndedIterator> ExactSizeIterator for Rev<I> { fn len(&self) -> usize { self.0.len() } }
impl<T, I: ExactSizeIterator<Item = &T>> ExactSizeIterator for Copied<I> { fn len(&self) -> usize { self.0.len() } }
impl<T, I: ExactSizeIterator, F: Fn(I::Item) -> T> ExactSizeIterator for Map<I, F> { fn len(&self) -> usize { self.inner.len() } }
impl<I: ExactSizeIterator> ExactSizeIterator for Enumerate<I> { fn len(&self) -> usize { self.inner.len() } }
impl<I: ExactSizeIterator> ExactSizeIterator for Take<I> { fn len(&self) -> usize { self.inner.len().min(self.n) } }
impl<I: ExactSizeIterator> ExactSizeIterator for Skip<I> { fn len(&self) -> usize { self.inner.len().saturating_sub(self.n) } }
impl<A: ExactSizeIterator, B: ExactSizeIterator> ExactSizeIterator for Zip<A, B> { fn len(&self) -> usize { self.0.len().min(self.1.len()) } }
impl<I: ExactSizeIterator> ExactSizeIterator for StepBy<I> { fn len(&self) -> usize { self.steps_in(self.inner.len()) } }

impl<I> StepBy<I> {
    fn steps_in(&self, len: usize) -> usize { if self.is_first { len.div_ceil(self.gap + 1) } else { len / (self.gap + 1) } }
}

impl<A: Iterator, B: Iterator> Iterator for Zip<A, B> {
    type Item = (A::Item, B::Item);
    // Like std, it takes no item from the left that it knows to have no partner.
    fn next(&mut self) -> Option<Self::Item> {
        if Self::ACCESS != UNCOUNTED && self.1.counted_len() == 0 { None } else { Some((self.0.next()?, self.1.next()?)) }
    }
    const ACCESS: u8 = cut_short(if A::ACCESS < B::ACCESS { A::ACCESS } else { B::ACCESS });
    fn counted_len(&self) -> usize { self.0.counted_len().min(self.1.counted_len()) }
    fn counted_at(&mut self, i: usize) -> Self::Item { (self.0.counted_at(i), self.1.counted_at(i)) }
}

impl<A: DoubleEndedIterator + ExactSizeIterator, B: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for Zip<A, B> {
    fn next_back(&mut self) -> Option<(A::Item, B::Item)> {
        let (a, b) = (self.0.len(), self.1.len());
        for _ in b..a {
            self.0.next_back();
        }
        for _ in a..b {
            self.1.next_back();
        }
        Some((self.0.next_back()?, self.1.next_back()?))
    }
}

// The next value of one half of a chain, which is dropped once it ends.
fn advance<I, T>(half: &mut Option<I>, next: impl Fn(&mut I) -> Option<T>) -> Option<T> {
    let value = next(half.as_mut()?);
    if value.is_none() {
        *half = None;
    }
    value
}

impl<I: Iterator> Iterator for Fuse<I> {
    type Item = I::Item;
    fn next(&mut self) -> Option<I::Item> { advance(&mut self.0, I::next) }
}

impl<A: Iterator, B: Iterator<Item = A::Item>> Iterator for Chain<A, B> {
    type Item = A::Item;
    fn next(&mut self) -> Option<A::Item> { advance(&mut self.0, A::next).or_else(|| B::next(self.1.as_mut()?)) }
    fn fold<T, G: Fn(T, A::Item) -> T>(self, total: T, g: G) -> T {
        let total = match self.0 { Some(first) => first.fold(total, &g), None => total };
        match self.1 { Some(second) => second.fold(total, &g), None => total }
    }
}

impl<A: DoubleEndedIterator, B: DoubleEndedIterator<Item = A::Item>> DoubleEndedIterator for Chain<A, B> {
    fn next_back(&mut self) -> Option<A::Item> { advance(&mut self.1, B::next_back).or_else(|| A::next_back(self.0.as_mut()?)) }
}

impl<I: Iterator> Iterator for Enumerate<I> {
    type Item = (usize, I::Item);
    fn next(&mut self) -> Option<Self::Item> {
        let value = self.inner.next()?;
        self.count += 1;
        Some((self.count - 1, value))
    }
    const ACCESS: u8 = I::ACCESS;
    fn counted_len(&self) -> usize { self.inner.counted_len() }
    fn counted_at(&mut self, i: usize) -> Self::Item { (self.count + i, self.inner.counted_at(i)) }
}

impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for Enumerate<I> {
    fn next_back(&mut self) -> Option<(usize, I::Item)> {
        let value = self.inner.next_back()?;
        Some((self.count + self.inner.len(), value))
    }
}

impl<I: Iterator> Iterator for Take<I> {
    type Item = I::Item;
    fn next(&mut self) -> Option<I::Item> {
        self.n = self.n.checked_sub(1)?;
        self.inner.next()
    }
    fn nth(&mut self, n: usize) -> Option<I::Item> {
        let left = self.n;
        self.n = left.checked_sub(1)?.saturating_sub(n);
        self.inner.nth(n.min(left - 1)).filter(|_| n < left)
    }
    const ACCESS: u8 = cut_short(I::ACCESS);
    fn counted_len(&self) -> usize { self.inner.counted_len().min(self.n) }
    fn counted_at(&mut self, i: usize) -> I::Item { self.inner.counted_at(i) }
}

impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for Take<I> {
    fn next_back(&mut self) -> Option<I::Item> {
        let beyond = self.inner.len().saturating_sub(self.n);
        self.n = self.n.checked_sub(1)?;
        self.inner.nth_back(beyond)
    }
    // As in std, going past the end uses up all of the inner iterator.
    fn nth_back(&mut self, n: usize) -> Option<I::Item> {
        let len = self.inner.len();
        if n >= self.n {
            return self.inner.nth_back(len.checked_sub(1)?).and(None);
        }
        let beyond = len.saturating_sub(self.n);
        self.n -= n + 1;
        self.inner.nth_back(beyond + n)
    }
}

impl<I: Iterator> Iterator for Skip<I> {
    type Item = I::Item;
    fn next(&mut self) -> Option<I::Item> { if self.n > 0 { self.inner.nth(mem__take(&mut self.n)) } else { self.inner.next() } }
    const ACCESS: u8 = skipping(I::ACCESS);
    fn counted_len(&self) -> usize { self.inner.counted_len().saturating_sub(self.n) }
    fn counted_at(&mut self, i: usize) -> I::Item { self.inner.counted_at(self.n + i) }
}

impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for Skip<I> {
    fn next_back(&mut self) -> Option<I::Item> { if self.inner.len() > self.n { self.inner.next_back() } else { None } }
}

impl<I: Iterator> Iterator for StepBy<I> {
    type Item = I::Item;
    fn next(&mut self) -> Option<I::Item> { self.inner.nth(if mem__replace(&mut self.is_first, false) { 0 } else { self.gap }) }
    const ACCESS: u8 = skipping(I::ACCESS);
    fn counted_len(&self) -> usize { self.steps_in(self.inner.counted_len()) }
    fn counted_at(&mut self, i: usize) -> I::Item { self.inner.counted_at(i * (self.gap + 1) + if self.is_first { 0 } else { self.gap }) }
}

impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for StepBy<I> {
    fn next_back(&mut self) -> Option<I::Item> {
        let spare = self.inner.len() % (self.gap + 1);
        self.inner.nth_back(if !self.is_first { spare } else if spare == 0 { self.gap } else { spare - 1 })
    }
}

impl<T, I: Iterator, F: Fn(I::Item) -> Option<T>> Iterator for MapWhile<I, F> {
    type Item = T;
    fn next(&mut self) -> Option<T> { (self.f)(self.inner.next()?) }
}

impl<T, I: Iterator, S, F: Fn(&mut S, I::Item) -> Option<T>> Iterator for Scan<I, S, F> {
    type Item = T;
    fn next(&mut self) -> Option<T> {
        let value = self.inner.next()?;
        (self.f)(&mut self.state, value)
    }
    fn loop_len(&self) -> usize { self.inner.loop_len() }
    fn loop_item(&mut self, i: usize) -> Option<Option<T>> {
        let Some(value) = self.inner.loop_item(i)? else { return Some(None) };
        (self.f)(&mut self.state, value).map(Some)
    }
}

impl<I: Iterator, F: Fn(&I::Item) -> bool> Iterator for TakeWhile<I, F> {
    type Item = I::Item;
    fn next(&mut self) -> Option<I::Item> {
        let value = if self.done { None } else { self.inner.next() }?;
        self.done = !(self.f)(&value);
        (!self.done).then_some(value)
    }
    fn loop_len(&self) -> usize { self.inner.loop_len() }
    fn loop_item(&mut self, i: usize) -> Option<Option<I::Item>> {
        let Some(value) = (if self.done { None } else { self.inner.loop_item(i) })? else { return Some(None) };
        (self.f)(&value).then_some(Some(value))
    }
}

impl<I: Iterator, F: Fn(&I::Item) -> bool> Iterator for SkipWhile<I, F> {
    type Item = I::Item;
    fn next(&mut self) -> Option<I::Item> {
        loop {
            let value = self.inner.next()?;
            self.done = self.done || !(self.f)(&value);
            if self.done {
                return Some(value);
            }
        }
    }
}

impl<I: Iterator> Iterator for Cycle<I> {
    type Item = I::Item;
    fn next(&mut self) -> Option<I::Item> {
        if let Some(value) = self.inner.next() {
            return Some(value);
        }
        self.inner = self.start;
        self.inner.next()
    }
}

impl<I: Iterator<Item = T>, T> Iterator for Peekable<I, T> {
    type Item = T;
    fn next(&mut self) -> Option<T> { match self.peeked.take() { Some(peeked) => peeked, None => self.inner.next() } }
}

impl<I: Iterator<Item = T>, T> Peekable<I, T> {
    fn peek(&mut self) -> Option<&T> { self.peeked.get_or_insert_with(|| self.inner.next()).as_ref() }
}

impl<I: Iterator, J: Iterator> Iterator for Flatten<I, J> where I::Item: IntoIterator<IntoIter = J> {
    type Item = J::Item;
    fn next(&mut self) -> Option<J::Item> {
        loop {
            if let Some(value) = advance(&mut self.inner, J::next) {
                return Some(value);
            }
            self.inner = Some(self.outer.next()?.into_iter());
        }
    }
    fn fold<B, G: Fn(B, J::Item) -> B>(self, total: B, g: G) -> B {
        let total = match self.inner { Some(begun) => begun.fold(total, &g), None => total };
        self.outer.fold(total, |total, part| part.into_iter().fold(total, &g))
    }
}
