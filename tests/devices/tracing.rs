//! Each run is named, for `tracing` and for NVTX.

use crate::failures::{compile_library, folder_text};
use crate::slow::*;
use gpu_ops::prelude::*;
use gpu_ops_suite::{Outcome, alone, on_both_back_ends};
use std::sync::{Arc, Mutex};
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Metadata, Subscriber, field::Field};

on_both_back_ends!(a_span_names_the_pipeline, an_nvtx_range_names_the_pipeline);

/// Writes down each span's name and fields.
struct Spans(Arc<Mutex<String>>);

impl Subscriber for Spans {
    fn new_span(&self, span: &Attributes) -> Id {
        let mut text = self.0.lock().expect("no panic");
        *text += span.metadata().name();
        span.record(&mut |field: &Field, value: &dyn std::fmt::Debug| {
            *text += &format!(" {field}={value:?}");
        });
        Id::from_u64(1)
    }

    fn enabled(&self, _: &Metadata) -> bool {
        true
    }

    fn record(&self, _: &Id, _: &Record) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn event(&self, _: &Event) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}

fn a_span_names_the_pipeline(device: &Device) -> Outcome {
    alone(&[], || {
        let text = Arc::default();
        tracing::subscriber::set_global_default(Spans(Arc::clone(&text)))?;
        Shares::new(Share).run(&filled(device, 1)?)?;
        let expected = format!("run pipeline=\"`Shares` over `u32`\" device={device} len={LEN}");
        assert_eq!(*text.lock().expect("no panic"), expected);
        Ok(())
    })
    .map(drop)
}

/// A profiler, as NVTX's headers define one, that prints its ranges.
const TOOL: &str = r#"
#include <stdio.h>
static int push(const char* name) { return fprintf(stderr, "<%s", name); }
static int pop(void) { return fprintf(stderr, ">"); }
struct Callbacks { size_t size; int (*table_of)(int module, void**** table, unsigned* len); };
int InitializeInjectionNvtx2(struct Callbacks* (*exported)(unsigned id)) {
  enum { CALLBACKS = 1, CORE = 1, PUSH = 9, POP = 11 };
  void*** table;
  unsigned len;
  exported(CALLBACKS)->table_of(CORE, &table, &len);
  *table[PUSH] = push, *table[POP] = pop;
  return 1;
}"#;

fn an_nvtx_range_names_the_pipeline(device: &Device) -> Outcome {
    let folder = compile_library("tool.so", TOOL)?;
    let tool = format!("{}/tool.so", folder_text(&folder));
    let run = || Ok(Shares::new(Share).run(&filled(device, 1)?)?.wait()?);
    let printed = alone(&[("NVTX_INJECTION64_PATH", &tool)], run)?;
    assert!(
        printed.as_ref().is_none_or(|text| text.contains("<`Shares` over `u32`>")),
        "{printed:?}"
    );
    Ok(())
}
