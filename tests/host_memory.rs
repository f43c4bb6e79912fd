//! The memory that `apply` takes. These tests have a program to themselves, since one fills the GPU.

use gpu_ops::prelude::*;
use gpu_ops::stages::Filter;
use gpu_ops_suite::{Counting, Outcome};

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn the_cpu_copies_neither_input_nor_output() -> Outcome {
    const LEN: usize = 1 << 20;
    let (double, cpu, mut data) = (pipeline![|x: u8| 2 * x], Device::cpu(), vec![3; LEN]);
    let before = ALLOCATOR.bytes_so_far();
    double.apply_in_place(&cpu, &mut data)?;
    let doubled = double.apply(&cpu, &data)?;
    double.apply_into(&cpu, &doubled, &mut data)?;
    // Only `doubled` is new.
    assert_eq!((ALLOCATOR.bytes_so_far() - before) / LEN, 1);
    assert!(data.iter().all(|&x| x == 24));
    Ok(())
}

/// A buffer has the same alignment, so its memory can become a `Vec`.
#[gpu]
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Line(u8);

#[test]
fn a_vec_frees_all_that_its_buffer_allocated() -> Outcome {
    const LEN: usize = 1000;
    let bytes = Device::cpu().upload(&[0_u8; LEN])?;
    let first = pipeline![Filter(|_x: u8, #[index] i: u64| i == 0), |x: u8| Line(x)];
    let mut lines = first.run(&bytes)?;
    lines.move_to(&Device::cpu())?;
    let before = ALLOCATOR.bytes_freed();
    assert!(matches!(lines.into_vec()?[..], [Line(0)]));
    assert_eq!((ALLOCATOR.bytes_freed() - before) / (LEN * size_of::<Line>()), 1);
    Ok(())
}

mod big {
    use gpu_ops::Error;
    use gpu_ops::prelude::*;
    use gpu_ops::stages::{Store, Total};
    use gpu_ops_suite::{Outcome, gpu};

    #[test]
    #[ignore = "needs a GPU to itself, and 5 GiB on the host"]
    fn data_need_not_fit_the_gpu() -> Outcome {
        const LEN: usize = (1 << 32) + 5;
        const LEFT_FREE: usize = 3 << 30;
        let device = gpu();
        let _ballast = device.zeros::<u8>(device.memory()?.free.saturating_sub(LEFT_FREE))?;
        let mut data = vec![0_u8; LEN];
        assert!(matches!(device.upload(&data), Err(Error::OutOfMemory { .. })));

        let stamp = pipeline![
            |x: u8, #[index] i: u64| x + (i >> 30) as u8,
            (Store, [|x: u8| x as u64, Total])
        ];
        let ((), total) = stamp.apply_in_place(&device, &mut data)?;
        assert_eq!(total, (6 << 30) + 4 * 5);
        for (gibibyte, bytes) in (0..).zip(data.chunks(1 << 30)) {
            assert!(bytes.iter().step_by(4099).chain(bytes.last()).all(|&x| x == gibibyte));
        }
        Ok(())
    }
}
