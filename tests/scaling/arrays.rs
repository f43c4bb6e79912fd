//! `ndarray`'s arrays, in any layout.

use gpu_ops::prelude::*;
use gpu_ops::{Error, Table};
use gpu_ops_suite::{Outcome, on_both_back_ends};
use ndarray::{Array2, array, s};

on_both_back_ends!(elements_count_in_logical_order, buffers_and_tables_convert);

fn elements_count_in_logical_order(device: &Device) -> Outcome {
    let add = pipeline![|x: i32, y: i32| x + y];
    let (wide, tall) = (array![[1, 2, 3], [4, 5, 6]], array![[10, 40], [20, 50], [30, 60]]);
    assert_eq!(add.apply(device, (&wide, &tall.t()))?, [11, 22, 33, 44, 55, 66]);

    let mut sums = Array2::zeros((3, 2));
    add.apply_into(device, (&wide, &[100; 6]), &mut sums.view_mut().reversed_axes())?;
    assert_eq!(sums, array![[101, 104], [102, 105], [103, 106]]);

    let number = pipeline![|x: i32, #[index] i: u64| x * i as i32];
    number.apply_in_place(device, &mut sums.slice_mut(s![..;-2, 1]))?;
    assert_eq!(sums, array![[101, 104], [102, 105], [103, 0]]);

    let kept = wide.to_shared();
    let mut shared = kept.clone();
    number.apply_in_place(device, &mut shared)?;
    assert_eq!((shared, kept), (array![[0, 2, 6], [12, 20, 30]].into(), wide.to_shared()));

    let reason = "expected an array of the shape [2, 3], but found [3, 2]".to_owned();
    assert_eq!(add.apply(device, (&wide, &tall)), Err(Error::Invalid { reason }));
    Ok(())
}

fn buffers_and_tables_convert(device: &Device) -> Outcome {
    let wide = array![[1, 2, 3], [4, 5, 6]];
    let buffer = device.upload_array(&wide.t())?;
    assert_eq!(buffer.to_array((3, 2))?, wide.t());
    assert!(matches!(buffer.to_array((2, 2)), Err(Error::Invalid { .. })));

    let table = Table::from_array(device, &wide.t())?;
    let look_up = pipeline![|at: [usize; 2], #[param] table: &Table<i32, 2>| table[at]];
    assert_eq!(look_up.apply(device, &[[2, 0], [0, 1]])?, [3, 4]);
    Ok(())
}
