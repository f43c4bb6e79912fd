//! Where a source is cut.

use std::ops::Range;

/// Part of a source, as pieces that each hold all the elements below a node of the reduction tree.
#[derive(Clone)]
pub struct Cut {
    /// The source indices still to be handed out.
    pub rest: Range<usize>,
    /// The length of the whole source.
    pub total: usize,
    /// A power of two.
    pub longest: usize,
}

impl Iterator for Cut {
    type Item = Range<usize>;

    fn next(&mut self) -> Option<Range<usize>> {
        let Range { start, end } = self.rest;
        if start == end {
            return None;
        }
        let aligned = 1 << (start | self.longest).trailing_zeros();
        // Only at the end of the source can a node lack some of its elements.
        let room = if end == self.total { end - start } else { 1 << (end - start).ilog2() };
        self.rest.start += room.min(aligned);
        Some(start..self.rest.start)
    }
}

/// Part number `index` of `len` elements in `count` parts, which are equal within 2% and have round
/// boundaries, so that they make few pieces.
pub fn share(len: usize, index: usize, count: usize) -> Range<usize> {
    let unit = 1 << (len / count / 64).max(1).ilog2();
    let start = |index: usize| match (len as u128 * index as u128 / count as u128) as usize {
        _ if index == count => len,
        even => even / unit * unit,
    };
    start(index)..start(index + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_are_aligned_and_only_the_last_of_the_source_is_short() {
        let pieces = |rest, total| Cut { rest, total, longest: 8 }.collect::<Vec<_>>();
        assert_eq!(pieces(0..19, 19), [0..8, 8..16, 16..19]);
        assert_eq!(pieces(3..23, 30), [3..4, 4..8, 8..16, 16..20, 20..22, 22..23]);
        assert_eq!(pieces(23..30, 30), [23..24, 24..30]);
        assert_eq!(pieces(5..5, 30), []);
    }
}
