//! Tables as parameters: of fixed size, too large for the constant bank, and sized at run time.

use gpu_ops::prelude::*;
use gpu_ops::vector::Vec2;
use gpu_ops::{Error, Table};
use gpu_ops_kernels::{Arch, Nvrtc};
use gpu_ops_suite::{Outcome, on_both_back_ends};

#[gpu_operator]
fn lookup<T: Float, const N: usize>(i: u32, #[param] table: [T; N]) -> T {
    table[i as usize % N]
}

#[gpu_operator]
fn polynomial<T: Float>(x: T, #[param] coefficients: [T; 64]) -> T {
    coefficients.iter().fold(T::ZERO, |y, c| y.mul_add(x, *c))
}

pipeline!(Small<T> = <Lookup<T, 256>>);
pipeline!(Large<T> = <Lookup<T, 20_000>>);
pipeline!(Horner<T> = <Polynomial<T>>);

fn indices() -> Vec<u32> {
    let mut rng = fastrand::Rng::with_seed(1);
    (0..50_001).map(|_| rng.u32(..)).collect()
}

fn fixed_tables<T: Float>(device: &Device) -> Outcome {
    let entry = |i: usize, salt: u32| T::of(i as f64 * 0.25 + f64::from(salt));
    let expected = |len: usize, salt| {
        indices().into_iter().map(|i| entry(i as usize % len, salt)).collect::<Vec<_>>()
    };
    let input = device.upload(&indices())?;
    // Every run is queued before any is read, so each must have kept its own table.
    let small = (0..4).map(|salt| {
        Small::new(Lookup { table: std::array::from_fn(|i| entry(i, salt)) }).run(&input)
    });
    let large = (0..4).map(|salt| {
        Large::new(Lookup { table: std::array::from_fn(|i| entry(i, salt)) }).run(&input)
    });
    let (small, large) =
        (small.collect::<Result<Vec<_>, _>>()?, large.collect::<Result<Vec<_>, _>>()?);
    for (salt, (small, large)) in (0..).zip(small.iter().zip(&large)) {
        assert_eq!(
            (small.to_vec()?, large.to_vec()?),
            (expected(256, salt), expected(20_000, salt))
        );
    }
    let geometric = Horner::new(Polynomial { coefficients: [T::ONE; 64] });
    assert_eq!(
        geometric.apply(device, &[T::ONE, T::ZERO, -T::ONE])?,
        [T::of(64.0), T::ONE, T::ZERO]
    );
    Ok(())
}

fn each_launch_has_its_own_table_of_any_size(device: &Device) -> Outcome {
    // A debug build copies a large table several times on the stack.
    let both = || {
        fixed_tables::<f32>(device)
            .and_then(|()| fixed_tables::<f64>(device))
            .map_err(|error| error.to_string())
    };
    Ok(std::thread::scope(|scope| {
        std::thread::Builder::new()
            .stack_size(64 << 20)
            .spawn_scoped(scope, both)
            .map(|thread| thread.join())
    })?
    .expect("no panic")?)
}

#[test]
fn only_tables_that_threads_index_alike_stay_in_the_constant_bank() -> Outcome {
    let ptx = |cuda: String| {
        Ok::<_, gpu_ops_kernels::Error>(Nvrtc::find()?.compile(&cuda, Arch(90))?.ptx)
    };
    let scattered = ptx(Small::new(Lookup { table: [0.0_f32; 256] }).cuda::<u32>()?)?;
    let uniform = ptx(Horner::new(Polynomial { coefficients: [0.0_f32; 64] }).cuda::<f32>()?)?;
    assert!(scattered.contains("cvta.param") && !scattered.contains("ld.param.f32"));
    assert!(["ld.f32", "ld.v2", "ld.v4"].iter().all(|generic| !uniform.contains(generic)));
    assert!(
        !scattered.contains(".local") && !uniform.contains(".local"),
        "no thread copies a table"
    );
    Ok(())
}

#[gpu_operator]
fn cell(at: [u32; 3], #[param] grid: &Table<u16, 3>, #[param] row: &Table<u16>) -> u32 {
    let at = at.map(|i| i as usize);
    u32::from(grid[at])
        + 1_000 * u32::from(row[at[2]])
        + 100_000 * u32::from(grid.get([at[0] + 1, at[1], at[2]]).is_some())
}

fn run_time_tables_check_every_axis(device: &Device) -> Outcome {
    let grid = Table::upload(device, &(0..24).collect::<Vec<_>>(), [2, 3, 4])?;
    let cells = pipeline![Cell { grid, row: Table::upload(device, &[7, 8, 9], [3])? }];
    assert_eq!(cells.apply(device, &[[0, 0, 0], [1, 2, 2], [0, 1, 1]])?, [107_000, 9_022, 108_005]);
    let faults = [
        ([0, 3, 0], "index out of bounds: axis 1 has the len 3 but the index is 3"),
        ([0, 0, 3], "index out of bounds: the len is 3 but the index is 3"),
    ];
    for (at, message) in faults {
        let Err(Error::Fault(fault)) = cells.apply(device, &[[0; 3], at]) else {
            panic!("no fault")
        };
        assert_eq!(
            (fault.index, fault.message.as_str(), fault.operator.as_str()),
            (1, message, "cell")
        );
    }
    Ok(())
}

#[gpu_operator]
fn field<T: Float>(
    at: [T; 3],
    #[param] map: &Table<Vec2<T>, 3>,
    #[param] line: &Table<T>,
) -> [T; 3] {
    let value = map.interpolate(at);
    [value.x, value.y, line.interpolate([at[0]])]
}

fn interpolation<T: Float>(device: &Device) -> Outcome {
    // Linear along each axis, so interpolation reproduces it, and here with no rounding.
    let exact = |[x, y, z]: [f64; 3]| [1.0 + 2.0 * x - y * z + x * y * z, z, 10.0 * x].map(T::of);
    let nodes = (0..24).map(|i| exact([i / 12, i / 4 % 3, i % 4].map(f64::from)));
    let map = Table::upload(
        device,
        &nodes.map(|[x, y, _]| Vec2::new(x, y)).collect::<Vec<_>>(),
        [2, 3, 4],
    )?;
    let sample =
        pipeline![Field { map, line: Table::upload(device, &[T::ZERO, T::of(10.0)], [2])? }];
    let points = [
        [0.0, 0.0, 0.0],
        [0.25, 1.5, 2.75],
        [1.0, 2.0, 3.0],
        [-4.0, 0.5, 1e30],
        [f64::INFINITY, 2.5, -0.5],
    ];
    let inside =
        points.map(|[x, y, z]| exact([x.clamp(0.0, 1.0), y.clamp(0.0, 2.0), z.clamp(0.0, 3.0)]));
    assert_eq!(sample.apply(device, &points.map(|at| at.map(T::of)))?, inside);
    assert!(sample.apply(device, &[[T::NAN; 3]])?[0].iter().all(|value| value.is_nan()));
    Ok(())
}

fn tables_interpolate_and_hold_their_edges(device: &Device) -> Outcome {
    let wall = Table::upload(device, &[1.0, f32::INFINITY], [2])?;
    let potential = pipeline![|x: f32, #[param] wall: &Table<f32>| wall.interpolate([x])];
    assert_eq!(potential.apply(device, &[0.0, 0.5, 5.0])?, [1.0, f32::INFINITY, f32::INFINITY]);
    interpolation::<f32>(device)?;
    interpolation::<f64>(device)
}

fn a_table_is_checked_when_it_is_made_and_used(device: &Device) -> Outcome {
    assert_eq!(
        Table::upload(device, &[1_u8; 5], [2, 3]).err(),
        Some(Error::LengthMismatch { expected: 6, found: 5 })
    );
    assert!(matches!(Table::upload(device, &[1_u8; 0], [0]), Err(Error::Invalid { .. })));
    assert!(matches!(Table::upload(device, &[1_u8], [usize::MAX, 2]), Err(Error::Invalid { .. })));
    let spoilt = pipeline![|x: u8| 1 / x].run(&device.upload(&[0_u8])?)?;
    assert!(matches!(Table::new(spoilt, [1]), Err(Error::Fault(_))));

    let table = Table::upload(device, &[4_u16, 5], [2])?;
    let elsewhere = Table::upload(&Device::cpu(), &[1_u16], [1, 1, 1])?;
    let mixed = pipeline![Cell { grid: elsewhere, row: table.clone() }].apply(device, &[[0; 3]]);
    assert_eq!(matches!(mixed, Err(Error::DeviceMismatch { .. })), device.is_gpu());
    assert_eq!(
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| table[1])).ok(),
        (!device.is_gpu()).then_some(5)
    );

    let clone = table.clone();
    let table = table.into_buffer().expect_err("a clone shares it");
    drop(clone);
    assert_eq!(table.into_buffer().expect("the last one").to_vec()?, [4, 5]);
    Ok(())
}

on_both_back_ends!(
    each_launch_has_its_own_table_of_any_size,
    run_time_tables_check_every_axis,
    tables_interpolate_and_hold_their_edges,
    a_table_is_checked_when_it_is_made_and_used
);
