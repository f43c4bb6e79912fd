//! Misuse, and the message that each case gets. `TRYBUILD=overwrite` accepts new messages, and
//! `cargo test --test ui -- ui trybuild=pipelines/` runs one topic. A new case renumbers the others'
//! crates, and so changes the type ids in a few messages.

#[test]
fn ui() {
    trybuild::TestCases::new().compile_fail("ui-tests/*/*.rs");
}
