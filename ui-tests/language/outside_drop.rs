use gpu_ops::prelude::*;

#[gpu]
struct Tally<'a>(&'a mut u32);

impl Drop for Tally<'_> {
    fn drop(&mut self) {
        *self.0 += 1;
    }
}

fn main() {}
