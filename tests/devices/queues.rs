//! Data that is used by more than one queue, while slow work is still in flight.

use crate::slow::*;
use gpu_ops::prelude::*;
use gpu_ops::stages::{Filter, Total, With};
use gpu_ops::{Error, Table};
use gpu_ops_suite::{Outcome, gpu, on_both_back_ends};

on_both_back_ends!(
    an_input_can_be_dropped_while_another_queue_allocates,
    a_run_waits_for_its_inputs_queue_which_then_waits_for_it,
    a_table_outlasts_its_readers,
    a_result_outlasts_its_readers,
    faults_cross_queues,
    buffers_move_and_are_copied_in_order,
    a_spoilt_buffer_stays_where_it_is,
);

fn two_queues(device: &Device) -> gpu_ops::Result<(Device, Device)> {
    Ok((device.new_queue()?, device.new_queue()?))
}

fn an_input_can_be_dropped_while_another_queue_allocates(device: &Device) -> Outcome {
    let (a, b) = two_queues(device)?;
    let input = filled(&a, 7)?;
    stall(&a)?;
    let output = slow(&a).run(&input)?;
    drop(input);
    let _taken = scribble(&b)?;
    assert_all(&output, slowly(&a, 7));
    Ok(())
}

fn a_run_waits_for_its_inputs_queue_which_then_waits_for_it(device: &Device) -> Outcome {
    let (a, b) = two_queues(device)?;
    let (mut early, mut late) = (filled(&b, 0)?, filled(&b, 0)?);
    let clear = pipeline![|_x: u32| 0_u32];
    clear.run_in_place(&mut early)?;

    let mut input = slow(&a).run(&filled(&a, 7)?)?;
    slow(&b).run_into(&input, &mut early)?;
    slow(&b).run_into(&input, &mut late)?;
    clear.run_in_place(&mut input)?;
    drop(input);
    let _taken = scribble(&a)?;
    assert_all(&early, slowly(&b, slowly(&a, 7)));
    assert_all(&late, slowly(&b, slowly(&a, 7)));
    Ok(())
}

#[gpu_operator]
fn look_up(i: u32, #[param] table: &Table<u32>) -> u32 {
    table.get([i as usize]).unwrap_or(1)
}

fn a_table_outlasts_its_readers(device: &Device) -> Outcome {
    let (a, b) = two_queues(device)?;
    let indices = filled(&b, 5)?;
    for round in 0..4 {
        let table = Table::new(filled(&a, 7)?, [LEN])?;
        stall(&b)?;
        let found = pipeline![LookUp { table: table.clone() }].run(&indices)?;
        if round % 2 == 0 {
            table.into_buffer().expect("it is the last clone").copy_from(&[0; LEN])?;
        } else {
            drop(table);
        }
        let _taken = scribble(&a)?;
        assert_all(&found, 7);
    }
    Ok(())
}

fn a_result_outlasts_its_readers(device: &Device) -> Outcome {
    let (a, b) = two_queues(device)?;
    let (ones, twos, zeros) = (filled(&a, 1)?, filled(&a, 2)?, filled(&b, 0)?);
    let total = pipeline![|x: u32| x, Total];
    for _ in 0..2 {
        stall(&a)?;
        let sum = total.run(&ones)?;
        stall(&b)?;
        let output = pipeline![With(sum) as With<u32>, |x: u32, sum: u32| x ^ sum].run(&zeros)?;
        // It takes the place of the result that has just been dropped.
        assert_eq!(total.run(&twos)?.get()?, 2 * LEN as u32);
        assert_all(&output, LEN as u32);
    }
    Ok(())
}

fn faults_cross_queues(device: &Device) -> Outcome {
    let (a, b) = two_queues(device)?;
    let (mut output, mut spoilt) = (filled(&b, 0)?, Shares::new(Share).run(&filled(&a, 0)?)?);
    slow(&b).run_into(&spoilt, &mut output)?;
    spoilt.copy_from(&[1; LEN])?;
    assert!(matches!(output.wait(), Err(Error::Fault(fault)) if fault.operator == "share"));
    slow(&b).run_into(&spoilt, &mut output)?;
    assert_all(&output, slowly(&b, 1));
    Ok(())
}

fn buffers_move_and_are_copied_in_order(device: &Device) -> Outcome {
    let (a, b) = two_queues(device)?;
    let (mut xs, mut expected) = (filled(&a, 7)?, 7);
    for next in [&b, &a, &a, &Device::cpu(), &b] {
        expected = slowly(xs.device(), expected);
        slow(xs.device()).run_in_place(&mut xs)?;
        let copy = xs.to_device(next)?;
        xs.move_to(next)?;
        assert_eq!((xs.device(), copy.device()), (next, next));
        assert_all(&copy, expected);
    }
    assert_all(&xs, expected);

    let mut odd = pipeline![Filter(|x: u32| x % 2 == 1)].run(&a.upload(&[1_u32, 2, 3])?)?;
    odd.move_to(&b)?;
    assert_eq!(odd.to_vec()?, [1, 3]);
    assert!(odd.slice(2..)?.to_device(&a)?.is_empty());
    let sum = pipeline![|x: u32| x, Total].run(&odd)?;
    assert_eq!(sum.to_device(&Device::cpu())?.to_device(&a)?.get()?, 4);
    Ok(())
}

fn a_spoilt_buffer_stays_where_it_is(device: &Device) -> Outcome {
    let (a, b) = two_queues(device)?;
    let mut spoilt = Shares::new(Share).run(&filled(&a, 0)?)?;
    assert!(matches!(spoilt.to_device(&b), Err(Error::Fault(_))));
    assert!(matches!(spoilt.move_to(&b), Err(Error::Fault(_))));
    assert_eq!(spoilt.device(), &a);
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn a_table_is_copied_to_another_device() -> Outcome {
    let (table, indices) = (Table::upload(&Device::cpu(), &[7; 6], [6])?, filled(&gpu(), 5)?);
    let run = |table| pipeline![LookUp { table }].run(&indices);
    assert_all(&run(table.to_device(&gpu())?)?, 7);
    assert!(matches!(run(table), Err(Error::DeviceMismatch { .. })));
    Ok(())
}
