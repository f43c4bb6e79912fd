//! Bad files are refused with their cause, and a failed save loses nothing.

use crate::{Charge, Fate, Ion, ions};
use gpu_ops::Error;
use gpu_ops::prelude::*;
use gpu_ops::vector::{Vec2, Vec3};
use gpu_ops_suite::{Outcome, on_both_back_ends};
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

fn saved<T: Element>(values: &[T]) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("good.npy");
    Device::cpu().upload(values).unwrap().save(&path).unwrap();
    fs::read(path).unwrap()
}

fn with_header(descr: &str, fortran: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let text = format!("{{'descr': {descr}, 'fortran_order': {fortran}, 'shape': {shape}}}\n");
    [b"\x93NUMPY\x01\x00", &(text.len() as u16).to_le_bytes()[..], text.as_bytes(), data].concat()
}

fn refusal<T: Element>(bytes: &[u8]) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    match Device::cpu().load::<T>(&file) {
        Err(Error::File { path, reason }) if path == file.path() => reason,
        other => panic!("{other:?}"),
    }
}

#[test]
fn the_wrong_type_is_refused() {
    let (singles, vectors) = (saved(&[1.0_f32; 6]), saved(&[Vec3::<f32>::ONE]));
    assert_eq!(refusal::<f64>(&singles), "it does not hold `f64`: found '<f4' in place of '<f8'");
    assert!(refusal::<u32>(&singles).ends_with("found '<f4' in place of '<u4'"));
    assert!(refusal::<[f32; 3]>(&singles).ends_with("shape [6] in place of '<f4' of shape [3]"));
    assert!(refusal::<Ion>(&singles).ends_with("found '<f4' in place of a structured type"));
    assert!(refusal::<Vec3<f64>>(&vectors).ends_with("in `x`, found '<f4' in place of '<f8'"));
    assert!(refusal::<Vec2<f32>>(&vectors).ends_with("found an extra field `z`"));
    assert!(refusal::<Ion>(&vectors).ends_with("the field `kind` is missing"));
    assert!(refusal::<u128>(&saved(&[1_i128])).contains("in `high`"));
    assert!(refusal::<f32>(&with_header("'>f4'", "False", "(1,)", &[0; 4])).contains("'>f4'"));
    assert!(refusal::<u64>(&with_header("'|O'", "False", "(1,)", &[0; 8])).contains("'|O'"));
    assert!(refusal::<u8>(&with_header("'|u1'", "True", "(2, 2)", &[0; 4])).contains("Fortran"));
}

#[test]
fn a_file_of_the_wrong_length_is_refused() {
    let whole = saved(&ions());
    for len in (0..whole.len()).step_by(7) {
        let cause = if len < 8 { "not a valid .npy file" } else { "truncated" };
        assert!(refusal::<Ion>(&whole[..len]).contains(cause), "at {len}");
    }
    assert!(refusal::<Ion>(&[&whole[..], &[0]].concat()).contains("too long"));
    assert!(refusal::<u8>(b"x,y\n1,2\n3,4\n").contains("not a valid .npy file"));
    let huge = |shape| refusal::<u8>(&with_header("'|u1'", "False", shape, &[]));
    assert!(huge("(1099511627776000,)").contains("truncated"));
    assert!(huge("(4294967296, 4294967296)").contains("impossibly large"));
}

#[test]
fn a_header_that_would_take_ages_to_parse_is_refused() {
    for level in ["[", "(", "{", "[']',", "['\\']',"] {
        let file = with_header(&level.repeat(60), "False", "(1,)", &[0]);
        assert!(refusal::<u8>(&file).contains("nested too deeply"), "{level}");
    }
}

#[test]
fn bytes_load_in_any_byte_order() -> Outcome {
    let (file, bytes) =
        (tempfile::NamedTempFile::new()?, with_header("'<u1'", "False", "(1,)", &[7]));
    fs::write(&file, &bytes)?;
    assert_eq!(Device::cpu().load::<u8>(&file)?.to_vec()?, [7]);
    assert!(refusal::<i8>(&bytes).ends_with("found '<u1' in place of '|i1'"));
    Ok(())
}

#[test]
fn invalid_values_are_refused() {
    let changed = |mut bytes: Vec<u8>, from_end: usize, value: u8| {
        *bytes.iter_mut().nth_back(from_end).unwrap() = value;
        bytes
    };
    let flags = changed(saved(&[true, false, true]), 1, 2);
    assert_eq!(refusal::<bool>(&flags), "element 1 is invalid: 2 is not a `bool`");
    let charges = changed(saved(&[Charge::Positive]), 0, 7);
    assert!(refusal::<Charge>(&charges).contains("the enum has no variant with the tag"));
    let fates = changed(saved(&[Fate::Split(true, [0; 2])]), 4, 9);
    assert!(refusal::<Fate>(&fates).ends_with("in `Split`, in `0`, 9 is not a `bool`"));
    let ions = changed(saved(&ions()), 2, 0xd8);
    assert_eq!(refusal::<Ion>(&ions), "element 2 is invalid: in `symbol`, 0xd8bb is not a `char`");
}

fn a_refused_save_keeps_the_old_file(device: &Device) -> Outcome {
    let folder = tempfile::tempdir()?;
    let (path, old) = (folder.path().join("state.npy"), device.upload(&[1_u32, 0])?);
    old.save(&path)?;

    let spoilt = pipeline![|x: u32| 7 / x].run(&old)?;
    assert!(matches!(spoilt.save(&path), Err(Error::Fault(_))));
    let new = device.upload(&[5_u32, 6])?;
    assert!(matches!(new.save_shaped(&path, &[3]), Err(Error::Invalid { .. })));
    assert!(matches!(new.save(folder.path()), Err(Error::File { .. })));
    assert!(matches!(new.save(folder.path().join("no/such.npy")), Err(Error::File { .. })));
    fs::set_permissions(&path, PermissionsExt::from_mode(0o444))?;
    assert!(new.save(&path).unwrap_err().to_string().ends_with("state.npy: the file is read-only"));

    assert_eq!(device.load::<u32>(&path)?.to_vec()?, [1, 0]);
    assert_eq!(fs::read_dir(&folder)?.count(), 1);
    Ok(())
}

/// Runs itself again with a limit on the size of files, which acts as a full disk would.
#[test]
fn a_save_that_fails_midway_keeps_the_old_file() -> Outcome {
    const TARGET: &str = "GPU_OPS_TEST_SAVE_TO";
    let device = Device::cpu();
    if let Some(path) = std::env::var_os(TARGET) {
        let error = device.zeros::<u8>(1 << 20)?.save(path).unwrap_err();
        assert!(error.to_string().contains("File too large"), "{error}");
        return Ok(());
    }
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("state.npy");
    device.upload(&[1_u8, 2])?.save(&path)?;
    let limited = Command::new("sh")
        .args(["-c", "trap '' XFSZ; ulimit -f 64; exec \"$0\" fails_midway"])
        .arg(std::env::current_exe()?)
        .env(TARGET, &path)
        .output()?;
    assert!(String::from_utf8(limited.stdout)?.contains("ok. 1 passed"));
    assert_eq!(device.load::<u8>(&path)?.to_vec()?, [1, 2]);
    assert_eq!(fs::read_dir(&folder)?.count(), 1);
    Ok(())
}

#[test]
fn a_save_follows_links_and_keeps_permissions() -> Outcome {
    let (folder, device) = (tempfile::tempdir()?, Device::cpu());
    let (path, link) = (folder.path().join("state.npy"), folder.path().join("latest.npy"));
    symlink("state.npy", &link)?;
    device.upload(&[1_u8])?.save(&link)?;
    fs::set_permissions(&path, PermissionsExt::from_mode(0o640))?;
    device.upload(&[2_u8])?.save(&link)?;
    assert_eq!(device.load::<u8>(&path)?.to_vec()?, [2]);
    assert!(link.is_symlink() && fs::metadata(&path)?.permissions().mode() & 0o777 == 0o640);
    Ok(())
}

on_both_back_ends!(a_refused_save_keeps_the_old_file);
