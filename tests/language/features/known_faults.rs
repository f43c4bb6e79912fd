//! Results that other translators to CUDA have got wrong. The operands come from the input.

#[gpu_ops::gpu]
mod code {
    pub fn case(x: u8) -> [i64; 10] {
        let (seven, two, one, zero) =
            (x as i32 - 55, x as i32 - 46, x as i32 - 47, x as usize - 48);
        let shadowed = {
            let x = one;
            let x = x + 1;
            {
                let x = x * 2;
                let _ = x;
            }
            x
        };
        let wide = (u64::MAX - u64::from(x)) as u128 * 0x9e37_79b9_7f4a_7c15;
        let results = [
            ((x << 4) >> 4).into(),
            (seven % two).into(),
            seven.rem_euclid(two).into(),
            seven.div_euclid(two).into(),
            ((x as f32 + 252.0) as u8).into(),
            ((x as f32 - 49.0) as u32).into(),
            (zero as f64 / zero as f64) as i64,
            shadowed.into(),
            (zero > 0 && [1][zero - 1] > 0).into(),
            (wide >> 64) as i64 & 0xff,
        ];
        // What ptxas has got wrong. Only a GPU can show these.
        let (least, yes) = ((x + 80) as i8, one > 0);
        assert_eq!((i32::from(least.wrapping_neg()) << 8, -i32::from(least) as i8), (-32768, -128));
        assert_eq!(
            u64::from(f32::from(yes).to_bits()) ^ f64::from(yes).to_bits(),
            0x3ff0_0000_3f80_0000
        );
        assert_eq!(0x4000_0041 % (u128::from(x) << 120 | 9), 0x4000_0041);
        // The fourth index would be out of bounds, and `zip` does not reach it.
        let short = [one; 3];
        assert!((0..zero + 5).map(|i| short[i]).zip(&short).all(|(a, b)| a == *b));
        assert_eq!(results, [0, -1, 1, -4, 255, 0, 0, 2, 0, 0xf6]);
        results
    }
}

const INPUTS: &[u8] = &[48];

crate::case!(exact, u8 => [i64; 10]);
