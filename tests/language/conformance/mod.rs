//! Small numerical programs, as their authors would write them for the CPU alone.

mod approx_box_muller;
mod approx_kepler;
mod approx_planck_band;
mod exact_adc_gain;
mod exact_beamline_enum;
mod exact_boris_push;
mod exact_cell_hash;
mod exact_draw_order;
mod exact_generic_horner;
mod exact_inferred_literals;
mod exact_iterator_moments;
mod exact_lattice_shell;
mod exact_limiter_specials;
mod exact_mandelbrot;
mod exact_newton_cbrt;
mod exact_particle_code;
mod exact_periodic_lattice;
mod exact_pixel_blend;
mod exact_quantiser;
mod exact_range_ends;
mod exact_ray_sphere;
mod exact_reserved_names;
mod exact_rk4_trait;
mod exact_shadowed_units;
mod exact_transfer_matrix;
