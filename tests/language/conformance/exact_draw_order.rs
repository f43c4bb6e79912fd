//! Left-to-right evaluation of operands and arguments that advance a generator; short-circuit `&&` and `||`.

#[gpu_ops::gpu]
mod code {
    fn draw(state: &mut u32) -> i32 {
        *state = state.wrapping_mul(747_796_405).wrapping_add(2_891_336_453);
        (*state >> 24) as i32
    }

    fn weigh(a: i32, b: i32, c: i32) -> i32 {
        a + 3 * b - 7 * c
    }

    pub fn case(x: u32) -> i64 {
        let mut s = x;
        let triangular = draw(&mut s) - draw(&mut s);
        let kick = weigh(draw(&mut s), draw(&mut s), draw(&mut s));
        let accepted = triangular < 0 || draw(&mut s) < 100;
        let rare = accepted && draw(&mut s) > 128 && draw(&mut s) > 64;
        let mut bins = [0; 4];
        bins[(draw(&mut s) % 4) as usize] = draw(&mut s);
        let before = (s >> 28) as i32 + draw(&mut s);
        let summary =
            triangular + 5 * kick + 11 * before + weigh(bins[0], bins[1], bins[2]) + rare as i32;
        ((summary as i64) << 32) + s as i64
    }
}

const INPUTS: &[u32] = &[0, 1, 2, 3, 4, 5, 42, 1234, 99_991, 0x8000_0000, u32::MAX];

crate::case!(exact, u32 => i64);
