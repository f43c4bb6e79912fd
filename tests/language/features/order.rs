//! Evaluation order where a later operand changes what an earlier one read.

#[gpu_ops::gpu]
mod code {
    struct Parts {
        a: u32,
        b: u32,
        c: u32,
    }

    fn bump(n: &mut u32) -> u32 {
        *n += 1;
        *n
    }
    fn add_to<T: std::ops::AddAssign + From<u8>>(slots: &mut [T], n: &mut u32) {
        slots[bump(n) as usize % 2] += T::from(bump(n) as u8 % 100)
    }

    pub fn case(x: u8) -> [u32; 8] {
        let mut n = u32::from(x);
        let sum =
            n + {
                n *= 2;
                n
            } + n;
        let Parts { a, b, c } = Parts { c: bump(&mut n), a: n, b: bump(&mut n) };
        let (mut slots, mut generic) = ([0; 2], [0u32; 2]);
        slots[bump(&mut n) as usize % 2] += bump(&mut n);
        add_to(&mut generic, &mut n);
        n += {
            n = 5;
            n + u32::from(x)
        };
        let snapshot = (slots, {
            slots[0] = 99;
            slots
        })
            .0;
        let mut loops = 0;
        while {
            loops += 1;
            loops < 3
        } && bump(&mut n) % 4 != 0
        {}
        let skipped = x > 0 && [1, 2][x as usize - 1 & 1] > 1;
        let chosen = *if x % 2 == 0 { &mut slots[0] } else { &mut n };
        [
            sum,
            a * 10_000 + b * 100 + c,
            snapshot[0] + 3 * snapshot[1],
            generic[0] + 3 * generic[1],
            n,
            loops,
            skipped.into(),
            chosen,
        ]
    }
}

const INPUTS: &[u8] = &[0, 1, 2, 3, 5, 8, 13, 77, 200, 255];

crate::case!(exact, u8 => [u32; 8]);
