// Arrays and slices.

fn array__from_fn<T, const N: usize, F: Fn(usize) -> T>(f: F) -> [T; N] {
    let mut array: [T; N] = blank();
    for i in 0..N {
        *element_mut(&mut array, i) = f(i);
    }
    array
}

fn array__repeat<T: Clone, const N: usize>(value: T) -> [T; N] { [value; N] }

impl<T, const N: usize> [T; N] {
    fn map<F: Fn(T) -> U, U>(self, f: F) -> [U; N] { array__from_fn(|i| f(*element(&self, i))) }
    fn each_ref(&self) -> [&T; N] { array__from_fn(|i| element(self, i)) }
    fn as_slice(&self) -> &[T] { self }
    fn as_mut_slice(&mut self) -> &mut [T] { self }
}

// Where a range starts and ends in a slice of some length.
trait SliceRange { fn bounds(self, len: usize) -> (usize, usize); }
impl SliceRange for Range<usize> { fn bounds(self, _: usize) -> (usize, usize) { (self.start, self.end) } }
impl SliceRange for RangeFrom<usize> { fn bounds(self, len: usize) -> (usize, usize) { (self.start, len) } }
impl SliceRange for RangeTo<usize> { fn bounds(self, _: usize) -> (usize, usize) { (0, self.end) } }
impl SliceRange for RangeFull { fn bounds(self, len: usize) -> (usize, usize) { (0, len) } }
impl SliceRange for RangeToInclusive<usize> { fn bounds(self, len: usize) -> (usize, usize) { (0..=self.end).bounds(len) } }
impl SliceRange for RangeInclusive<usize> {
    fn bounds(self, len: usize) -> (usize, usize) {
        assert!(self.start <= len, "range start index {} out of range for slice of length {len}", self.start);
        assert!(self.end < len, "range end index {} out of range for slice of length {len}", self.end);
        (if self.exhausted { self.end + 1 } else { self.start }, self.end + 1)
    }
}

fn checked_bounds(range: impl SliceRange, len: usize) -> (usize, usize) {
    let (start, end) = range.bounds(len);
    assert!(start <= len, "range start index {start} out of range for slice of length {len}");
    assert!(end <= len, "range end index {end} out of range for slice of length {len}");
    assert!(start <= end, "slice index starts at {start} but ends at {end}");
    (start, end)
}

impl<T, R: SliceRange> Index<R> for [T] {
    type Output = [T];
    fn index(&self, range: R) -> &[T] {
        let (start, end) = checked_bounds(range, self.len());
        part(self, start, end)
    }
}

impl<T, R: SliceRange> IndexMut<R> for [T] {
    fn index_mut(&mut self, range: R) -> &mut [T] {
        let (start, end) = checked_bounds(range, self.len());
        part_mut(self, start, end)
    }
}

// For generic code: elsewhere the translator indexes by position itself.
impl<T, const N: usize> Index<usize> for [T; N] { type Output = T; fn index(&self, i: usize) -> &T { &self[i] } }
impl<T, const N: usize> IndexMut<usize> for [T; N] { fn index_mut(&mut self, i: usize) -> &mut T { &mut self[i] } }

each! { [Ref element part iter Iter get first last split_at split_first split_last chunks chunks_exact Chunks]
    [{&} element part iter Iter get first last split_at split_first split_last chunks chunks_exact Chunks]
    [{&mut} element_mut part_mut iter_mut IterMut get_mut first_mut last_mut split_at_mut split_first_mut split_last_mut chunks_mut chunks_exact_mut ChunksMut]
=>
    #[cuda("slice.at + i")] fn element<T>(slice: Ref [T], i: usize) -> Ref T {}
    #[cuda("sub_slice(slice, start, end - start)")] fn part<T>(slice: Ref [T], start: usize, end: usize) -> Ref [T] {}

    impl<T> [T] {
        fn iter(Ref self) -> Iter<T> { Iter { slice: self, indices: 0..self.len() } }
        fn get(Ref self, i: usize) -> Option<Ref T> { if i < self.len() { Some(element(self, i)) } else { None } }
        fn first(Ref self) -> Option<Ref T> { self.get(0) }
        fn last(Ref self) -> Option<Ref T> { self.get(self.len() - 1) }
        fn split_first(Ref self) -> Option<(Ref T, Ref [T])> { Some((self.first()?, part(self, 1, self.len()))) }
        fn split_last(Ref self) -> Option<(Ref T, Ref [T])> { Some((self.last()?, part(self, 0, self.len() - 1))) }
        fn split_at(Ref self, mid: usize) -> (Ref [T], Ref [T]) {
            assert!(mid <= self.len(), "mid > len");
            (part(self, 0, mid), part(self, mid, self.len()))
        }
        fn chunks(Ref self, size: usize) -> Chunks<T> {
            assert!(size != 0, "chunk size must be non-zero");
            Chunks { slice: self, size, stride: size, indices: 0..self.len().div_ceil(size) }
        }
        fn chunks_exact(Ref self, size: usize) -> Chunks<T> { Chunks { indices: 0..self.len() / size.max(1), ..self.chunks(size) } }
    }

    // Counting by index, rather than by pointer, shows the optimiser how often a loop runs.
    #[derive(Clone)]
    struct Iter<T> { slice: Ref [T], indices: Range<usize> }
    #[derive(Clone)]
    struct Chunks<T> { slice: Ref [T], size: usize, stride: usize, indices: Range<usize> }

    impl<T> Iter<T> { fn at(&self, i: usize) -> Ref T { element(self.slice, i) } }
    impl<T> Chunks<T> {
        fn at(&self, i: usize) -> Ref [T] {
            let start = i * self.stride;
            part(self.slice, start, start + self.size.min(self.slice.len() - start))
        }
    }

    impl<T> IntoIterator for Ref [T] { type Item = Ref T; type IntoIter = Iter<T>; fn into_iter(self) -> Iter<T> { self.iter() } }
    impl<T, const N: usize> IntoIterator for Ref [T; N] { type Item = Ref T; type IntoIter = Iter<T>; fn into_iter(self) -> Iter<T> { self.iter() } }
}

#[derive(Clone)]
struct IntoIter<T, const N: usize> { array: [T; N], indices: Range<usize> }

impl<T, const N: usize> IntoIter<T, N> { fn at(&self, i: usize) -> T { *element(&self.array, i) } }

impl<T, const N: usize> IntoIterator for [T; N] {
    type Item = T;
    type IntoIter = IntoIter<T, N>;
    fn into_iter(self) -> IntoIter<T, N> { IntoIter { array: self, indices: 0..N } }
}

each! { [Generics Type Element]
    [T {Iter<T>} {&T}]
    [T {IterMut<T>} {&mut T}]
    [T {Chunks<T>} {&[T]}]
    [T {ChunksMut<T>} {&mut [T]}]
    [{T, const N: usize} {IntoIter<T, N>} T]
=>
    impl<Generics> Iterator for Type {
        type Item = Element;
        const ACCESS: u8 = AT_RANDOM;
        fn counted_len(&self) -> usize { self.indices.len() }
        fn counted_at(&mut self, i: usize) -> Element { self.at(self.indices.start + i) }
        fn next(&mut self) -> Option<Element> { let i = self.indices.next()?; Some(self.at(i)) }
        fn nth(&mut self, n: usize) -> Option<Element> { let i = self.indices.nth(n)?; Some(self.at(i)) }
    }
    impl<Generics> DoubleEndedIterator for Type {
        fn next_back(&mut self) -> Option<Element> { let i = self.indices.next_back()?; Some(self.at(i)) }
    }
    impl<Generics> ExactSizeIterator for Type { fn len(&self) -> usize { self.indices.len() } }
}

impl<T> [T] {
    #[cuda("self.len")] fn len(&self) -> usize {}
    fn is_empty(&self) -> bool { self.len() == 0 }
    fn contains(&self, x: &T) -> bool where T: PartialEq { self.iter().any(|y| *y == *x) }
    fn starts_with(&self, start: &[T]) -> bool where T: PartialEq { start.len() <= self.len() && equal_elements(part(self, 0, start.len()), start) }
    fn ends_with(&self, end: &[T]) -> bool where T: PartialEq { end.len() <= self.len() && equal_elements(part(self, self.len() - end.len(), self.len()), end) }
    fn is_sorted(&self) -> bool where T: PartialOrd { self.windows(2).all(|pair| pair[0] <= pair[1]) }
    fn windows(&self, size: usize) -> Chunks<T> {
        assert!(size != 0, "window size must be non-zero");
        Chunks { slice: self, size, stride: 1, indices: 0..(self.len() + 1).saturating_sub(size) }
    }

    fn swap(&mut self, a: usize, b: usize) { mem__swap(&mut self[a], &mut self[b]) }
    fn fill(&mut self, value: T) where T: Clone { for x in self { *x = value } }
    fn reverse(&mut self) {
        for i in 0..self.len() / 2 {
            mem__swap(element_mut(self, i), element_mut(self, self.len() - 1 - i));
        }
    }
    fn copy_from_slice(&mut self, source: &[T]) {
        assert!(self.len() == source.len(), "copy_from_slice: source slice length ({}) does not match destination slice length ({})", source.len(), self.len());
        for i in 0..self.len() {
            *element_mut(self, i) = *element(source, i);
        }
    }
    fn rotate_left(&mut self, mid: usize) {
        assert!(mid <= self.len(), "assertion failed: mid <= self.len()");
        part_mut(self, 0, mid).reverse();
        part_mut(self, mid, self.len()).reverse();
        self.reverse();
    }
    fn rotate_right(&mut self, k: usize) {
        assert!(k <= self.len(), "assertion failed: k <= self.len()");
        self.rotate_left(self.len() - k);
    }

    // Among equal elements, this finds the one that std does.
    fn binary_search_by<F: Fn(&T) -> Ordering>(&self, f: F) -> Result<usize, usize> {
        let (mut base, mut size) = (0, self.len());
        if size == 0 {
            return Err(0);
        }
        while size > 1 {
            let half = size / 2;
            base += if f(element(self, base + half)).is_gt() { 0 } else { half };
            size -= half;
        }
        match f(element(self, base)) { Ordering::Equal => Ok(base), order => Err(base + order.is_lt() as usize) }
    }
    fn binary_search(&self, x: &T) -> Result<usize, usize> where T: Ord { self.binary_search_by(|y| T::cmp(y, x)) }
    fn partition_point<P: Fn(&T) -> bool>(&self, is_before: P) -> usize {
        self.binary_search_by(|x| if is_before(x) { Ordering::Less } else { Ordering::Greater }).unwrap_or_else(|i| i)
    }

    // An insertion sort, which is stable and suits what fits in a thread.
    each! { [sort sort_by sort_by_key] [sort sort_by sort_by_key] [sort_unstable sort_unstable_by sort_unstable_by_key] =>
        fn sort(&mut self) where T: Ord { self.sort_by(|a, b| T::cmp(a, b)) }
        fn sort_by_key<K: Ord, F: Fn(&T) -> K>(&mut self, key: F) { self.sort_by(|a, b| K::cmp(&key(a), &key(b))) }
        fn sort_by<F: Fn(&T, &T) -> Ordering>(&mut self, order: F) {
            for end in 1..self.len() {
                for i in (0..end).rev() {
                    if !order(element(self, i + 1), element(self, i)).is_lt() {
                        break;
                    }
                    mem__swap(element_mut(self, i), element_mut(self, i + 1));
                }
            }
        }
    }
}
