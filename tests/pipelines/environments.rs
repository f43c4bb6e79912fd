//! What depends on the whole process. Each test starts itself again, with the variables it needs.

use gpu_ops::Error;
use gpu_ops::prelude::*;
use gpu_ops::stages::Total;
use gpu_ops_suite::{Outcome, alone, gpu};

#[test]
fn a_caught_panic_prints_nothing_and_others_reach_their_hook() -> Outcome {
    let printed = alone(&[], || {
        std::panic::set_hook(Box::new(|info| eprintln!("hooked {:?}", info.payload_as_str())));
        let divided = pipeline![|x: u8| 1 / x].apply(&Device::cpu(), &[0]);
        assert!(matches!(divided, Err(Error::Fault(fault)) if fault.file == file!()));
        assert!(std::panic::catch_unwind(|| panic!("another")).is_err());
        Ok(())
    })?;
    assert!(printed.is_none_or(|printed| printed == "hooked Some(\"another\")\n"));
    Ok(())
}

#[test]
fn with_no_visible_gpu_auto_takes_the_cpu() -> Outcome {
    let variables = [("CUDA_VISIBLE_DEVICES", ""), ("GPU_OPS_REQUIRE_GPU", "0")];
    alone(&variables, || {
        assert_eq!(Device::auto()?, Device::cpu());
        Ok(())
    })
    .map(drop)
}

#[test]
fn with_no_visible_gpu_a_required_one_is_an_error() -> Outcome {
    alone(&[("CUDA_VISIBLE_DEVICES", ""), ("GPU_OPS_REQUIRE_GPU", "1")], || {
        let error = Device::auto().unwrap_err();
        assert!(matches!(error, Error::NoDriver { .. } | Error::NoGpu { ordinal: 0, count: 0 }));
        Ok(())
    })
    .map(drop)
}

#[test]
#[ignore = "needs a GPU"]
fn with_only_a_driver_embedded_kernels_run_and_others_say_what_is_missing() -> Outcome {
    alone(&[("GPU_OPS_NVRTC", "/nonexistent")], || {
        let total = pipeline![Total];
        assert_eq!(total.apply(&gpu(), &[1.5_f32, 2.0])?, 3.5);
        let error = total.apply(&gpu(), &[1_i8]).unwrap_err();
        assert!(matches!(error, Error::NoKernel { .. }));
        let message = error.to_string();
        assert!(message.contains("over `i8`") && message.contains("pip install"), "{message}");
        Ok(())
    })
    .map(drop)
}
