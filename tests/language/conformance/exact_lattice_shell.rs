//! Labelled break and continue in nested loops, `while` with continue, and early return.

#[gpu_ops::gpu]
mod code {
    pub fn case(x: u32) -> i32 {
        if x == 0 {
            return -1;
        }
        let mut found = 0;
        let mut visited = 0;
        'h: for h in 0..12u32 {
            'k: for k in 0..=h {
                let mut l = 0;
                while l <= k {
                    let r2 = h * h + k * k + l * l;
                    l += 1;
                    visited += 1;
                    if r2 < x {
                        continue;
                    }
                    if r2 > x && l == 1 {
                        continue 'h;
                    }
                    if r2 > x {
                        continue 'k;
                    }
                    found += 1;
                    if found == 2 {
                        break 'h;
                    }
                }
            }
        }
        found * 1000 + visited
    }
}

const INPUTS: &[u32] = &[0, 1, 3, 7, 9, 27, 50, 81, 363, 364, u32::MAX];

crate::case!(exact, u32 => i32);
