//! Identifiers that are C++ keywords or CUDA names, raw identifiers and Greek letters.

#[gpu_ops::gpu]
mod code {
    #![allow(non_snake_case)]

    struct Species {
        class: u32,
        r#type: u32,
        float: f32,
    }

    impl Species {
        fn new(class: u32) -> Self {
            Species { class, r#type: class % 3, float: class as f32 * 0.5 }
        }
    }

    fn template(this: f32, double: f32) -> f32 {
        this * double + 1.0
    }

    pub fn case(x: u32) -> f32 {
        let threadIdx = x % 32;
        let blockDim = 4;
        let new = Species::new(threadIdx + blockDim);
        let (int, default) = (new.class + new.r#type, 0.25);
        let β = int as f32 / 40.0;
        let γ = 1.0 / (1.0 - β * β).sqrt();
        let Δτ = default / γ;
        template(Δτ, new.float)
    }
}

const INPUTS: &[u32] = &[0, 1, 2, 17, 31, 32, 1000, u32::MAX];

crate::case!(exact, u32 => f32);
