//! Narrow-integer arithmetic that C++ would promote to int: u8, i8 and u16 wrapping, `!` and `<<`.

#[gpu_ops::gpu]
mod code {
    fn blend(a: u8, b: u8, alpha: u8) -> u8 {
        let mixed = a as u16 * alpha as u16 + b as u16 * !alpha as u16;
        ((mixed + 127) / 255) as u8
    }

    pub fn case(x: u8) -> u64 {
        let biased = x.wrapping_add(200) / 3;
        let low_nibble = (x << 4) >> 4;
        let inverted = !x >> 1;
        let centred = (x as i8).wrapping_neg() >> 2;
        let wide = x as u16 * 257;
        let square = wide.wrapping_mul(wide) % 251;
        let dark = x.wrapping_sub(16) > 219;
        u64::from_le_bytes([
            biased,
            low_nibble,
            inverted,
            centred as u8,
            square as u8,
            dark as u8,
            blend(x, 40, 77),
            0,
        ])
    }
}

const INPUTS: &[u8] = &[0, 1, 15, 16, 55, 56, 127, 128, 129, 235, 236, 254, 255];

crate::case!(exact, u8 => u64);
