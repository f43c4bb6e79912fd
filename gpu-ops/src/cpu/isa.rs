//! Compiles a loop for several instruction sets, and picks one at run time.

/// Runs `body` on `out` with the widest vectors that this processor has.
///
/// `body` must be `#[inline(always)]`, as must whatever it calls that should benefit. `out` is an
/// argument rather than a capture, so that the compiler knows nothing else points into it.
#[inline(always)]
pub fn widest<O: ?Sized>(out: &mut O, body: impl FnOnce(&mut O)) {
    widest_with(
        &(),
        out,
        #[inline(always)]
        |(), out| body(out),
    );
}

/// Like [`widest`]. The compiler may also read `shared` ahead of a branch, as vectorising takes.
#[inline(always)]
pub fn widest_with<S, O: ?Sized>(shared: &S, out: &mut O, body: impl FnOnce(&S, &mut O)) {
    // Nothing is vectorised without optimisation, so further copies would only slow the build.
    #[cfg(all(target_arch = "x86_64", not(debug_assertions)))]
    {
        use std::arch::is_x86_feature_detected as has;

        macro_rules! prefer {
            ($($feature:tt)*) => {{
                $(#[target_feature(enable = $feature)])*
                fn version<S, O: ?Sized>(shared: &S, out: &mut O, body: impl FnOnce(&S, &mut O)) {
                    body(shared, out);
                }
                if $(has!($feature))&&* {
                    // SAFETY: the processor has every feature that `version` enables.
                    return unsafe { version(shared, out, body) };
                }
            }};
        }
        prefer!("avx512f" "avx512bw" "avx512dq" "avx512vl" "bmi1" "bmi2" "lzcnt" "popcnt");
        prefer!("avx2" "fma" "f16c" "bmi1" "bmi2" "lzcnt" "popcnt");
    }
    baseline(shared, out, body);
}

#[inline(never)]
fn baseline<S, O: ?Sized>(shared: &S, out: &mut O, body: impl FnOnce(&S, &mut O)) {
    body(shared, out);
}
