//! Inclusive ranges that end at MAX, unsigned rev down to zero, step_by, empty ranges, bounds evaluated once.

#[gpu_ops::gpu]
mod code {
    pub fn case(x: u8) -> u32 {
        let mut acc = 0u32;
        for level in x..=u8::MAX {
            acc += level as u32;
        }
        for i in (0..x as usize % 9).rev() {
            acc = acc.wrapping_mul(3).wrapping_add(i as u32);
        }
        for level in (x..=255).step_by(100) {
            acc = acc.rotate_left(3) ^ level as u32;
        }
        for level in (10..x).step_by(7).rev() {
            acc = acc.wrapping_mul(5).wrapping_add(level as u32);
        }
        let mut n = x % 5;
        for _ in 0..n {
            n += 2;
        }
        acc ^ n as u32
    }
}

const INPUTS: &[u8] = &[0, 1, 8, 10, 11, 17, 18, 55, 155, 200, 254, 255];

crate::case!(exact, u8 => u32);
