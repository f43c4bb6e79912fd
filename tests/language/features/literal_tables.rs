//! Long arrays of literals, which become read-only data unless they can change.

#[gpu_ops::gpu]
mod code {
    pub fn case(x: u8) -> [i32; 6] {
        let i = x as usize;
        let fixed = [3, -1, 4, 1, -5, 9];
        let nested = [[1, 2], [3, 4], [5, 6], [7, 8], [9, 10]];
        let mut changed = [2, 7, 1, 8, 2, 8];
        changed[i % 6] += 10;
        let (borrowed, copied) = (|k: usize| fixed[k % 6], move |k: usize| fixed[k % 5]);
        let temporary = &mut [1, 2, 3, 4, 5];
        temporary[i % 5] += 1;
        [
            [1, 1, 2, 3, 5, 8, 13][i % 7],
            borrowed(i) * copied(i + 1),
            nested[i % 5][i % 2],
            changed.iter().sum(),
            fixed[i % 3..].iter().chain(&[6, 5, 4, 3, 2, 1]).sum(),
            temporary.iter().product(),
        ]
    }
}

const INPUTS: &[u8] = &[0, 1, 2, 3, 4, 5, 6, 77, 255];

crate::case!(exact, u8 => [i32; 6]);
