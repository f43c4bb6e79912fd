//! Finds a matrix's largest eigenvalue by power iteration, with cuBLAS and gpu-ops on one stream.
//!
//! cuBLAS multiplies, pipelines do the rest, and no vector leaves the GPU or is copied.

use cudarc::cublas::sys::cublasOperation_t::CUBLAS_OP_N;
use cudarc::cublas::{CudaBlas, Gemv, GemvConfig};
use cudarc::driver::CudaContext;
use gpu_ops::prelude::*;
use gpu_ops::stages::{Indices, Total, With};

const N: usize = 1000;

/// The matrix `min(i, j)`, counted from 1: the covariance of a random walk.
#[gpu_operator]
fn covariance(position: u64, #[param] n: u64) -> f64 {
    ((position / n).min(position % n) + 1) as f64
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // cudarc panics where there is no driver, so ask first.
    if let Err(error) = Device::cuda(0) {
        println!("This example needs a GPU: {error}");
        return Ok(());
    }
    let stream = CudaContext::new(0)?.new_stream()?;
    let (blas, device) = (CudaBlas::new(stream.clone())?, Device::from_cudarc(&stream)?);

    let matrix = pipeline![Indices { len: N * N }, Covariance { n: N as u64 }].run(&device)?;
    let mut vector = device.adopt(stream.clone_htod(&[1.0; N])?)?;
    let mut product = stream.alloc_zeros::<f64>(N)?;

    let n = N as i32;
    let mut eigenvalue = 0.0;
    for _ in 0..20 {
        let shape = GemvConfig {
            trans: CUBLAS_OP_N,
            m: n,
            n,
            alpha: 1.0,
            lda: n,
            incx: 1,
            beta: 0.0,
            incy: 1,
        };
        matrix.as_slice().lend(&stream, |a| {
            // SAFETY: the three operands have the sizes in `shape`.
            vector.as_slice().lend(&stream, |x| unsafe { blas.gemv(shape, &a, &x, &mut product) })
        })???;

        let square = device.borrow_cudarc(product.as_view(), |product| {
            let square = pipeline![|y: f64| y * y, Total].run(product)?;
            pipeline![With(square.clone()) as With<f64>, |y: f64, square: f64| y / square.sqrt()]
                .run_into(product, &mut vector)?;
            Ok(square)
        })?;
        eigenvalue = square.get()?.sqrt();
    }

    let exact = 0.25 / (std::f64::consts::PI / (4 * N + 2) as f64).sin().powi(2);
    println!("The largest eigenvalue is {eigenvalue:.6}; the formula gives {exact:.6}");
    assert!((eigenvalue / exact - 1.0).abs() < 1e-12);
    Ok(())
}
