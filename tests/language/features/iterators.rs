//! Adapters from both ends, slices and their methods.

#[gpu_ops::gpu]
mod code {
    fn hash(values: impl IntoIterator<Item = u32>) -> u64 {
        values.into_iter().fold(7, |h: u64, v| h.wrapping_mul(1_000_003) ^ u64::from(v))
    }
    fn smooth(values: &mut [u32]) {
        for i in 1..values.len() {
            values[i] = (values[i - 1] + values[i]) / 2
        }
    }

    pub fn case(x: u8) -> [u64; 14] {
        let n = x as usize % 7;
        let mut a: [u32; 9] = std::array::from_fn(|i| (i as u32 * 37 + x as u32) % 23);
        let b = a;
        for (to, from) in a.iter_mut().zip(b.iter().rev()).skip(2) {
            *to += from
        }
        smooth(&mut a[n..]);
        let (left, right) = a.split_at_mut(4);
        std::mem::swap(&mut left[1], &mut right[0]);
        right.rotate_left(n % 5);
        let mut sorted = b;
        sorted.sort_unstable();
        let mut peeking = b.iter().peekable();
        let mut rises = 0;
        while let Some(now) = peeking.next() {
            rises += u64::from(peeking.peek().is_some_and(|next| *next > now))
        }
        [
            hash(a),
            hash(b.windows(3).map(|w| w[0] + 2 * w[1] + w[2])),
            hash(b.chunks(n + 1).rev().map(|chunk| chunk.iter().sum())),
            hash(b.iter().copied().enumerate().step_by(2).rev().map(|(i, v)| i as u32 * v)),
            hash(b.into_iter().chain(0..n as u32).skip_while(|v| *v > 9).take_while(|v| *v != 4)),
            hash((0..3).flat_map(|i| (i..4).map(move |j| i * 10 + j)).cycle().take(n * 3)),
            hash(b.iter().scan(0, |sum, v| {
                *sum += v;
                (*sum < 70).then_some(*sum)
            })),
            hash(std::iter::successors(Some(x as u32), |v| (*v > 0).then(|| v / 3))),
            hash(sorted),
            sorted.partition_point(|v| *v < 11) as u64
                + 10 * sorted.binary_search(&8).unwrap_or_else(|at| at + 20) as u64,
            b.iter().enumerate().max_by_key(|(_, v)| **v / 4).unwrap().0 as u64
                + 10 * b.iter().position(|v| v % 5 == 0).unwrap_or(99) as u64,
            u64::from(b.contains(&3))
                + 2 * u64::from(b[..n] == a[..n])
                + 4 * u64::from((3..=9).contains(&x)),
            u64::from(*b.get(n * 2).or(b.last()).unwrap())
                + u64::from(b.iter().min().copied().unwrap()),
            rises,
        ]
    }
}

const INPUTS: &[u8] = &[0, 1, 2, 3, 5, 8, 13, 77, 200, 255];

crate::case!(exact, u8 => [u64; 14]);
