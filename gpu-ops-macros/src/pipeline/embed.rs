//! Compiles plans with NVRTC, and writes the result as constants.

use super::build;
use gpu_ops_kernels::{Arch, Error, HEADERS, Image, Kernel, Nvrtc, Source};
use proc_macro2::{Literal, Span, TokenStream};
use quote::quote;
use std::path::Path;
use std::{fs, io, panic, thread};

/// The pipeline at one choice of input and type arguments.
pub struct Variant {
    /// What the running program looks it up by.
    pub id: u64,
    pub kernel: Kernel,
    pub operators: Source,
}

/// An expression of type `&[Embedded]`. Only a pipeline with a `name` is dumped.
pub fn embed(variants: &[Variant], name: Option<&str>, span: Span) -> syn::Result<TokenStream> {
    let watched = build::watch_variables();
    if !build::wants_kernels() || variants.is_empty() {
        return Ok(quote!({ #watched &[] }));
    }
    let texts: Vec<_> = variants.iter().map(|it| it.kernel.cuda(&it.operators)).collect();
    let compiled = compile(&texts);
    if let (Some(name), Some(folder)) = (name, build::dump_folder()) {
        for (i, text) in texts.iter().enumerate() {
            let stem = if i == 0 { name.to_owned() } else { format!("{name}.{}", i + 1) };
            let images = compiled.as_ref().map_or(&[][..], |compiled| &compiled[i]);
            dump(&folder, &stem, text, images).map_err(|error| {
                let folder = folder.display();
                syn::Error::new(span, format!("cannot write to GPU_OPS_DUMP={folder}: {error}"))
            })?;
        }
    }
    match compiled {
        Ok(compiled) => {
            let kernels =
                variants.iter().zip(&compiled).map(|(it, images)| constant(it.id, images));
            Ok(quote!({ #watched &[#(#kernels),*] }))
        }
        Err(error @ (Error::NvrtcMissing { .. } | Error::NvrtcUnusable { .. }))
            if !build::requires_kernels() =>
        {
            let warning = build::go_without_kernels(&error.to_string(), span);
            Ok(quote!({ #watched #warning &[] }))
        }
        Err(error) => Err(syn::Error::new(span, error)),
    }
}

fn compile(texts: &[String]) -> Result<Vec<Vec<Image>>, Error> {
    let (archs, nvrtc) = (&Arch::configured()?, Nvrtc::find()?);
    thread::scope(|scope| {
        let jobs: Vec<_> =
            texts.iter().map(|text| scope.spawn(move || nvrtc.compile_all(text, archs))).collect();
        let joined = jobs.into_iter().map(|job| job.join());
        joined.map(|outcome| outcome.unwrap_or_else(|cause| panic::resume_unwind(cause))).collect()
    })
}

fn constant(id: u64, images: &[Image]) -> TokenStream {
    // Packing makes them a quarter of the size.
    let packed =
        |bytes: &[u8]| Literal::byte_string(&lz4_flex::block::compress_prepend_size(bytes));
    let can_fail = images.iter().any(Image::can_fail);
    let images = images.iter().map(|image| {
        let (arch, cubin, ptx) = (image.arch.0, packed(&image.cubin), packed(image.ptx.as_bytes()));
        quote!((#arch, #cubin, #ptx))
    });
    quote!(::gpu_ops::__private::Embedded { id: #id, images: &[#(#images),*], can_fail: #can_fail })
}

/// Writes the headers too, so that the text compiles where it lies.
fn dump(folder: &Path, stem: &str, text: &str, images: &[Image]) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    fs::write(folder.join(format!("{stem}.cu")), text)?;
    HEADERS.iter().try_for_each(|(name, header)| fs::write(folder.join(name), header))?;
    for image in images {
        fs::write(folder.join(format!("{stem}.{}.cubin", image.arch)), &image.cubin)?;
    }
    images.last().map_or(Ok(()), |image| fs::write(folder.join(format!("{stem}.ptx")), &image.ptx))
}
