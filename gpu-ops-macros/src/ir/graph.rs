//! Depth-first order without recursion: a chain of calls can be longer than the compiler's stack.

use rustc_hash::FxHashMap;
use std::hash::Hash;

/// A traversal that remembers where it has been, across several starts.
pub struct Walk<N> {
    /// Whether each node reached is finished.
    reached: FxHashMap<N, bool>,
}

impl<N> Default for Walk<N> {
    fn default() -> Self {
        Self { reached: FxHashMap::default() }
    }
}

impl<N: Clone + Eq + Hash> Walk<N> {
    pub fn has(&self, node: &N) -> bool {
        self.reached.contains_key(node)
    }

    /// The new nodes that `start` leads to, each after its children.
    pub fn post_order(&mut self, start: N, children: impl FnMut(&N) -> Vec<N>) -> Vec<N> {
        self.with_cycles(start, children, |_| {})
    }

    /// `post_order`, which also shows each cycle: a path whose last node leads to its first.
    pub fn with_cycles(
        &mut self,
        start: N,
        mut children: impl FnMut(&N) -> Vec<N>,
        mut cycle: impl FnMut(&[N]),
    ) -> Vec<N> {
        let (mut order, mut path) = (Vec::new(), Vec::new());
        let mut waiting = vec![vec![start].into_iter()];
        while let Some(siblings) = waiting.last_mut() {
            let Some(node) = siblings.next() else {
                waiting.pop();
                if let Some(done) = path.pop() {
                    self.reached.insert(N::clone(&done), true);
                    order.push(done);
                }
                continue;
            };
            match self.reached.get(&node) {
                Some(true) => {}
                Some(false) => {
                    cycle(&path[path.iter().position(|open| *open == node).unwrap_or(0)..])
                }
                None => {
                    self.reached.insert(node.clone(), false);
                    waiting.push(children(&node).into_iter());
                    path.push(node);
                }
            }
        }
        order
    }
}
