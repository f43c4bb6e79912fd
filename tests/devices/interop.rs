//! Streams and memory that are shared with cudarc. All of it needs a GPU.

use crate::slow::*;
use gpu_ops::Error;
use gpu_ops::interop::cudarc::driver::{CudaContext, DevicePtr};
use gpu_ops::prelude::*;
use gpu_ops_suite::{Outcome, gpu};

#[test]
#[ignore = "needs a GPU"]
fn pipelines_run_on_a_users_stream_and_slices() -> Outcome {
    for context in [CudaContext::new(0)?, CudaContext::new_non_primary(0, 0)?] {
        for stream in [context.new_stream()?, context.default_stream()] {
            let own = Device::from_cudarc(&stream)?;
            assert_eq!(own.shares_memory_with(&gpu()), context.is_primary());
            // The second has a different stream from the slices.
            for device in [own.clone(), own.new_queue()?] {
                let xs = stream.clone_htod(&[7_u32; LEN + 1])?;
                let mut ys = stream.alloc_zeros::<u32>(LEN)?;
                stall(&device)?;
                device.borrow_cudarc(xs.slice(1..), |xs| {
                    device.borrow_cudarc_mut(ys.as_view_mut(), |ys| slow(&device).run_into(xs, ys))
                })?;
                drop(xs);
                let _taken = stream.alloc_zeros::<u32>(LEN + 1)?;
                assert!(stream.clone_dtoh(&ys)? == [slowly(&device, 7); LEN]);
                assert_all(&device.adopt(ys)?.to_device(&gpu())?, slowly(&device, 7));
            }
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn an_adopted_slice_is_not_copied_and_outlasts_its_runs() -> Outcome {
    let (device, stream) = (gpu().new_queue()?, CudaContext::new(0)?.new_stream()?);
    let slice = stream.clone_htod(&[7_u32; LEN])?;
    let address = slice.device_ptr(&stream).0;
    let xs = device.adopt(slice)?;
    assert_eq!(xs.as_slice().lend(&stream, |view| view.device_ptr(&stream).0)?, address);
    stall(&device)?;
    let ys = slow(&device).run(&xs)?;
    drop(xs);
    let _taken = stream.alloc_zeros::<u32>(LEN)?;
    assert_all(&ys, slowly(&device, 7));
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn a_loan_is_ordered_between_our_runs() -> Outcome {
    let (device, stream) = (gpu().new_queue()?, CudaContext::new(0)?.new_stream()?);
    let (theirs, mut ys) = (Device::from_cudarc(&stream)?, filled(&device, 0)?);
    let xs = slow(&device).run(&filled(&device, 7)?)?;
    let mut middle = stream.alloc_zeros::<u32>(LEN)?;
    xs.as_slice().lend(&stream, |xs| stream.memcpy_dtod(&xs, &mut middle))??;
    stall(&theirs)?;
    ys.as_slice_mut().lend_mut(&stream, |mut ys| stream.memcpy_dtod(&middle, &mut ys))??;
    assert_all(&ys, slowly(&device, 7));
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn faults_and_foreign_contexts_are_errors() -> Outcome {
    let (device, context) = (gpu(), CudaContext::new(0)?);
    let stream = context.new_stream()?;
    let mut zeros = stream.alloc_zeros::<u32>(4)?;
    let written =
        device.borrow_cudarc_mut(zeros.as_view_mut(), |xs| Shares::new(Share).run_in_place(xs));
    assert!(matches!(written, Err(Error::Fault(_))));
    let spoilt = Shares::new(Share).run(&filled(&device, 0)?)?;
    assert!(matches!(spoilt.as_slice().lend(&stream, |_| ()), Err(Error::Fault(_))));

    let foreign = CudaContext::new_non_primary(0, 0)?.new_stream()?.alloc_zeros::<u32>(4)?;
    for device in [device, Device::cpu()] {
        let read = device.borrow_cudarc(foreign.as_view(), |_| Ok(()));
        assert!(matches!(read, Err(Error::DeviceMismatch { .. })));
    }
    assert!(matches!(
        Device::from_cudarc(&context.per_thread_stream()),
        Err(Error::Invalid { .. })
    ));
    Ok(())
}
