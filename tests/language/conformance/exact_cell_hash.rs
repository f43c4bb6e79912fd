//! Spatial hash: wrapping multiply, rotates, masked shifts, bit counts, and `&` binding tighter than `==`.

#[gpu_ops::gpu]
mod code {
    const MIX: [u32; 3] = [0x9e37_79b1, 0x85eb_ca77, 0xc2b2_ae3d];

    fn stir(h: u32, lane: usize) -> u32 {
        let h = h.wrapping_mul(MIX[lane]).rotate_left(13);
        h ^ h >> 15
    }

    pub fn case(x: u32) -> u64 {
        let mut h = 0x1234_5678;
        for lane in 0..3 {
            h = stir(h ^ (x >> (10 * lane)) & 0x3ff, lane);
        }
        if x & 1 == 0 {
            h = !h;
        }
        h = h.rotate_right(x) ^ h.wrapping_shl(x);
        let census = x.leading_zeros() | x.trailing_zeros() << 8 | x.count_ones() << 16;
        (census as u64) << 32 | h as u64
    }
}

const INPUTS: &[u32] = &[0, 1, 2, 31, 32, 33, 1023, 1024, 0x8000_0000, 0xdead_beef, u32::MAX];

crate::case!(exact, u32 => u64);
