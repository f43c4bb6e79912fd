//! Integer `/` and `%` against div_euclid and rem_euclid, with sign-extending and truncating casts.

#[gpu_ops::gpu]
mod code {
    const L: i32 = 48;

    pub fn case(x: i32) -> i64 {
        let site = x.rem_euclid(L);
        let image = x.div_euclid(L);
        let naive = x % L;
        let left = (site - 1).rem_euclid(L) as usize;
        let backwards = x.div_euclid(-7) % 100 + x.rem_euclid(-7);
        let rounding_gap = x / 4 - (x >> 2);
        let tag = x as i8 as u16;
        let near = site + 100 * naive + 10_000 * left as i32 + 1_000_000 * rounding_gap;
        image as i64 * 1_000_000_007
            + near as i64
            + backwards as i64 * 31
            + tag as i64
            + (x as u32 / 5) as i64
    }
}

const INPUTS: &[i32] = &[0, 1, -1, 47, 48, -47, -48, -49, 128, 200, -1001, i32::MAX, i32::MIN];

crate::case!(exact, i32 => i64);
