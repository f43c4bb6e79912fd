// Ranges.

#[derive(Clone, PartialEq)]
pub struct Range<T> { start: T, end: T }
#[derive(Clone, PartialEq)]
pub struct RangeInclusive<T> { start: T, end: T, exhausted: bool }
#[derive(Clone)]
struct RangeFrom<T> { start: T }
struct RangeTo<T> { end: T }
struct RangeToInclusive<T> { end: T }
struct RangeFull;

impl<T: PartialOrd> Range<T> {
    fn contains(&self, x: &T) -> bool { self.start <= *x && *x < self.end }
    fn is_empty(&self) -> bool { !(self.start < self.end) }
}

impl<T: PartialOrd> RangeInclusive<T> {
    fn new(start: T, end: T) -> Self { start..=end }
    fn start(&self) -> &T { &self.start }
    fn end(&self) -> &T { &self.end }
    fn contains(&self, x: &T) -> bool { self.start <= *x && if self.exhausted { *x < self.end } else { *x <= self.end } }
    fn is_empty(&self) -> bool { self.exhausted || !(self.start <= self.end) }
}

impl<T: PartialOrd> RangeFrom<T> { fn contains(&self, x: &T) -> bool { self.start <= *x } }
impl<T: PartialOrd> RangeTo<T> { fn contains(&self, x: &T) -> bool { *x < self.end } }
impl<T: PartialOrd> RangeToInclusive<T> { fn contains(&self, x: &T) -> bool { *x <= self.end } }

// Wide enough for any integers; the optimiser narrows it.
fn distance<T: Int>(start: T, end: T) -> u128 { if start < end { (end - start) as T::Unsigned as u128 } else { 0 } }

impl<T: Int> Iterator for Range<T> {
    type Item = T;
    const ACCESS: u8 = if T::BITS > 64 { UNCOUNTED } else { AT_RANDOM };
    fn counted_len(&self) -> usize { distance(self.start, self.end) as usize }
    fn counted_at(&mut self, i: usize) -> T { self.start + i as T }
    fn next(&mut self) -> Option<T> {
        if self.start >= self.end {
            return None;
        }
        self.start += 1;
        Some(self.start - 1)
    }
    fn nth(&mut self, n: usize) -> Option<T> {
        self.start = if (n as u128) < distance(self.start, self.end) { self.start + n as T } else { self.end };
        self.next()
    }
}

impl<T: Int> DoubleEndedIterator for Range<T> {
    fn next_back(&mut self) -> Option<T> {
        if self.start >= self.end {
            return None;
        }
        self.end -= 1;
        Some(self.end)
    }
    fn nth_back(&mut self, n: usize) -> Option<T> {
        self.end = if (n as u128) < distance(self.start, self.end) { self.end - n as T } else { self.start };
        self.next_back()
    }
}

impl<T: Int> ExactSizeIterator for Range<T> { fn len(&self) -> usize { distance(self.start, self.end) as usize } }

impl<T: Int> Iterator for RangeInclusive<T> {
    type Item = T;
    // All 2^64 values are one too many to count, which would show only from the far end.
    const ACCESS: u8 = if T::BITS > 64 { UNCOUNTED } else if T::BITS == 64 { IN_ORDER } else { AT_RANDOM };
    fn counted_len(&self) -> usize { if self.is_empty() { 0 } else { (distance(self.start, self.end) as usize).saturating_add(1) } }
    fn counted_at(&mut self, i: usize) -> T { self.start + i as T }
    fn next(&mut self) -> Option<T> {
        if self.exhausted || self.start > self.end {
            return None;
        }
        let value = self.start;
        if value < self.end { self.start += 1 } else { self.exhausted = true }
        Some(value)
    }
    fn nth(&mut self, n: usize) -> Option<T> {
        if n as u128 > distance(self.start, self.end) { (self.start, self.exhausted) = (self.end, true) } else { self.start += n as T }
        self.next()
    }
}

impl<T: Int> DoubleEndedIterator for RangeInclusive<T> {
    fn next_back(&mut self) -> Option<T> {
        if self.exhausted || self.start > self.end {
            return None;
        }
        let value = self.end;
        if self.start < value { self.end -= 1 } else { self.exhausted = true }
        Some(value)
    }
    fn nth_back(&mut self, n: usize) -> Option<T> {
        if n as u128 > distance(self.start, self.end) { (self.end, self.exhausted) = (self.start, true) } else { self.end -= n as T }
        self.next_back()
    }
}

impl<T: Int> ExactSizeIterator for RangeInclusive<T> {
    fn len(&self) -> usize { if self.is_empty() { 0 } else { distance(self.start, self.end) as usize + 1 } }
}

impl<T: Int> Iterator for RangeFrom<T> {
    type Item = T;
    const ACCESS: u8 = IN_ORDER;
    fn counted_len(&self) -> usize { usize::MAX }
    fn counted_at(&mut self, i: usize) -> T { (self.start + i as T..).next().unwrap_or(0) }
    #[checked]
    fn next(&mut self) -> Option<T> { Some(mem__replace(&mut self.start, self.start + 1)) }
}
