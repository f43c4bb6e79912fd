// The `num-complex` crate's `Complex`, with its order of operations, so that results agree.

#[repr(C)]
#[derive(Clone, Default, PartialEq)]
pub struct Complex<T> { re: T, im: T }
pub type Complex32 = Complex<f32>;
pub type Complex64 = Complex<f64>;

impl<T: Number> Complex<T> {
    const ZERO: Self = Self::new(0, 0);
    const ONE: Self = Self::new(1, 0);
    const I: Self = Self::new(0, 1);
    fn new(re: T, im: T) -> Self { Self { re, im } }
    fn i() -> Self { Self::I }
    #[checked] fn norm_sqr(&self) -> T { self.re * self.re + self.im * self.im }
    #[checked] fn scale(&self, t: T) -> Self { Self::new(self.re * t, self.im * t) }
    #[checked] fn conj(&self) -> Self { Self::new(self.re, -self.im) }
    fn unscale(&self, t: T) -> Self { Self::new(self.re / t, self.im / t) }
    fn inv(&self) -> Self { let norm = self.norm_sqr(); self.conj().unscale(norm) }
    fn powi(&self, exp: i32) -> Self { (if exp < 0 { self.inv() } else { *self }).powu(exp.unsigned_abs()) }
    fn powu(&self, mut exp: u32) -> Self {
        let (mut base, mut result) = (*self, None);
        while exp > 0 {
            if exp & 1 == 1 {
                result = Some(match result { Some(so_far) => so_far * base, None => base });
            }
            exp >>= 1;
            if exp > 0 {
                base = base * base;
            }
        }
        result.unwrap_or(Self::ONE)
    }
}

impl<T: Float> Complex<T> {
    fn l1_norm(&self) -> T { self.re.abs() + self.im.abs() }
    fn norm(self) -> T { self.re.hypot(self.im) }
    fn arg(self) -> T { self.im.atan2(self.re) }
    fn to_polar(self) -> (T, T) { (self.norm(), self.arg()) }
    fn cis(phase: T) -> Self { let (sin, cos) = phase.sin_cos(); Self::new(cos, sin) }
    fn from_polar(r: T, theta: T) -> Self { Self::cis(theta).scale(r) }
    fn finv(self) -> Self { self.conj().unscale(self.norm()).unscale(self.norm()) }
    fn fdiv(self, other: Self) -> Self { self * other.finv() }
    fn is_nan(self) -> bool { self.re.is_nan() || self.im.is_nan() }
    fn is_finite(self) -> bool { self.re.is_finite() && self.im.is_finite() }
    fn is_infinite(self) -> bool { !self.is_nan() && !self.is_finite() }

    fn exp(self) -> Self {
        let (re, im) = (self.re, self.im);
        if re == T::NEG_INFINITY && !im.is_finite() { Self::ZERO }
        else if re == T::INFINITY && !im.is_finite() { Self::new(re, T::NAN) }
        else if (re == T::INFINITY || re.is_nan()) && im == 0.0 { self }
        else { Self::from_polar(re.exp(), im) }
    }
    fn sqrt(self) -> Self {
        let (re, im) = (self.re, self.im);
        if im == 0.0 && re.is_sign_positive() { Self::new(re.sqrt(), im) }
        else if im == 0.0 { Self::new(0.0, (-re).sqrt().copysign(im)) }
        else if re == 0.0 { let half = (im.abs() / 2.0).sqrt(); Self::new(half, half.copysign(im)) }
        else { Self::from_polar(self.norm().sqrt(), self.arg() / 2.0) }
    }
    fn ln(self) -> Self { Self::new(self.norm().ln(), self.arg()) }
    fn powf(self, exp: T) -> Self { if exp == 0.0 { Self::ONE } else { Self::from_polar(self.norm().powf(exp), self.arg() * exp) } }
    fn powc(self, exp: Self) -> Self { if exp == Self::ZERO { Self::ONE } else { (exp * self.ln()).exp() } }
    fn sin(self) -> Self { Self::new(self.re.sin() * self.im.cosh(), self.re.cos() * self.im.sinh()) }
    fn cos(self) -> Self { Self::new(self.re.cos() * self.im.cosh(), -self.re.sin() * self.im.sinh()) }
    fn sinh(self) -> Self { Self::new(self.re.sinh() * self.im.cos(), self.re.cosh() * self.im.sin()) }
    fn cosh(self) -> Self { Self::new(self.re.cosh() * self.im.cos(), self.re.sinh() * self.im.sin()) }
    fn tan(self) -> Self { let z = self + self; Self::new(z.re.sin(), z.im.sinh()).unscale(z.re.cos() + z.im.cosh()) }
    fn tanh(self) -> Self { let z = self + self; Self::new(z.re.sinh(), z.im.sin()).unscale(z.re.cosh() + z.im.cos()) }
}

impl<T: Number> From<T> for Complex<T> { fn from(re: T) -> Self { Self::new(re, 0) } }
impl<T: Number> Neg for Complex<T> { type Output = Self; #[checked] fn neg(self) -> Self { Self::new(-self.re, -self.im) } }

// The result for two complex numbers, for a real one on the right, and for one on the left.
each! { [Op op OpAssign op_assign FIRST BOTH RIGHT LEFT]
    [Add add AddAssign add_assign {} (a.re + b.re, a.im + b.im) (a.re + b, a.im) (a + b.re, b.im)]
    [Sub sub SubAssign sub_assign {} (a.re - b.re, a.im - b.im) (a.re - b, a.im) (a - b.re, T::ZERO - b.im)]
    [Mul mul MulAssign mul_assign {} (a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re) (a.re * b, a.im * b) (a * b.re, a * b.im)]
    [Div div DivAssign div_assign {let norm = b.norm_sqr();}
        ((a.re * b.re + a.im * b.im) / norm, (a.im * b.re - a.re * b.im) / norm)
        (a.re / b, a.im / b)
        (a * b.re / norm, T::ZERO - a * b.im / norm)]
=>
    each! { [Left Right SETUP PARTS]
        [{Complex<T>} {Complex<T>} {FIRST} BOTH] [{&Complex<T>} {Complex<T>} {FIRST} BOTH]
        [{Complex<T>} {&Complex<T>} {FIRST} BOTH] [{&Complex<T>} {&Complex<T>} {FIRST} BOTH]
        [{Complex<T>} T {} RIGHT] [{&Complex<T>} T {} RIGHT] [T {Complex<T>} {FIRST} LEFT]
    =>
        impl<T: Number> Op<Right> for Left {
            type Output = Complex<T>;
            #[checked]
            fn op(self, b: Right) -> Complex<T> { let a = self; SETUP Complex::new PARTS }
        }
    }
    each! { [Right] [{Complex<T>}] [T] =>
        impl<T: Number> OpAssign<Right> for Complex<T> { fn op_assign(&mut self, b: Right) { *self = Op::op(*self, b) } }
    }
}

each! { [Total total START SYMBOL] [Sum sum ZERO {+}] [Product product ONE {*}] =>
    each! { [Element] [{Complex<T>}] [{&Complex<T>}] =>
        impl<T: Number> Total<Element> for Complex<T> {
            fn total<I: Iterator<Item = Element>>(iter: I) -> Self { iter.fold(Self::START, |total, z| total SYMBOL z) }
        }
    }
}
