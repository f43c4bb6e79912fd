//! Misuse, and the message that each case gets. `TRYBUILD=overwrite` accepts new messages, and
//! `cargo test --test ui -- ui trybuild=pipelines/` runs one topic.

#[test]
fn ui() {
    trybuild::TestCases::new().compile_fail("ui-tests/*/*.rs");
}
