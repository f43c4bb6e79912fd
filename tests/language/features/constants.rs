//! Consts computed at build time, const generics, promoted temporaries and items in bodies.

#[gpu_ops::gpu]
mod code {
    const ORDER: usize = 2;
    const NODES: usize = (1 << ORDER) + 1;
    const CRC: [u8; 256] = crc_table(0x1d);
    static WEIGHTS: [f64; NODES] = [1.0 / 3.0, 0.25, f64::EPSILON, f64::INFINITY, -5e-324];
    const BANDS: &[(u8, &[f32])] = &[(10, &[0.5]), (100, &[1.5, 2.5]), (u8::MAX, &[])];
    const SPECIAL: i8 = -(NODES as i8) * 3;

    const fn crc_table(polynomial: u8) -> [u8; 256] {
        let (mut table, mut i) = ([0; 256], 0);
        while i < table.len() {
            let (mut value, mut bit) = (i as u8, 0);
            while bit < u8::BITS {
                value = if value & 0x80 != 0 { value << 1 ^ polynomial } else { value << 1 };
                bit += 1;
            }
            table[i] = value;
            i += 1;
        }
        table
    }

    #[derive(Clone, Copy)]
    #[repr(i16)]
    enum Code {
        Low = SPECIAL as i16,
        Next,
        High = 1 << 9,
    }

    struct Window<const N: usize, const CENTRED: bool = true>;
    impl<const N: usize, const CENTRED: bool> Window<N, CENTRED> {
        const HALF: usize = N / 2;
        fn weights() -> [f64; N] {
            std::array::from_fn(|i| i as f64 - if CENTRED { Self::HALF as f64 } else { 0.0 })
        }
    }

    fn stencil(wide: bool) -> &'static [f64] {
        if wide { &[1.0, -2.0, 1.0] } else { &[-0.5 * 3.0] }
    }

    pub fn case(x: u8) -> [f64; 8] {
        use std::f64::consts::{self, LN_2};
        #[derive(Clone, Copy, PartialEq, Default)]
        struct Local {
            a: u8,
            b: [f64; ORDER * 2],
        }
        fn helper(local: Local) -> f64 {
            const BIAS: f64 = 0.5;
            f64::from(local.a) + local.b.len() as f64 + BIAS
        }

        let band = BANDS.iter().find(|band| x <= band.0).unwrap().1;
        let mut copy = WEIGHTS;
        copy[3] = 1.0;
        [
            CRC[x as usize].into(),
            WEIGHTS[x as usize % NODES] + copy[3],
            band.iter().sum::<f32>().into(),
            [Code::Low, Code::Next, Code::High][x as usize % 3] as i16 as f64,
            <Window<NODES>>::weights()[1] + Window::<{ NODES - 1 }, false>::weights()[3],
            stencil(x > 5).iter().map(|w| w * x as f64).fold(0.0, |a, b| a * 2.0 + b),
            helper(Local { a: x, ..Default::default() }) + LN_2 * consts::FRAC_PI_3,
            match x as i8 - 16 * i8::from(x < 9) {
                SPECIAL => 1.0,
                i8::MIN..0 => 2.0,
                _ => const { 1.5 * 2.0 },
            },
        ]
    }
}

const INPUTS: &[u8] = &[0, 1, 2, 3, 5, 8, 13, 77, 200, 255];

crate::case!(exact, u8 => [f64; 8]);
