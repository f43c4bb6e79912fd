// `Vec` as a read-only parameter, and lists of operators.

// A short one lies among the kernel's parameters, and a long one at the address `far`.
// `list.rs` in gpu-ops writes it.
pub struct Vec<T> { len: usize, far: usize, near: [T; 16] }

#[cuda("global_slice<T>(address, len)")]
fn global_slice<T>(address: usize, len: usize) -> &[T] {}

impl<T> Vec<T> {
    fn is_near(&self) -> bool { self.len <= self.near.len() }
    fn len(&self) -> usize { self.len }
    fn as_slice(&self) -> &[T] { if self.is_near() { part(&self.near, 0, self.len) } else { global_slice(self.far, self.len) } }
}

impl<T> Default for Vec<T> { fn default() -> Self { Vec { len: 0, far: 0, near: blank() } } }
impl<T: PartialEq> PartialEq for Vec<T> { fn eq(&self, other: &Self) -> bool { self.as_slice() == other.as_slice() } }
impl<T> Deref for Vec<T> { type Target = [T]; fn deref(&self) -> &[T] { self.as_slice() } }
impl<T> Index<usize> for Vec<T> { type Output = T; fn index(&self, i: usize) -> &T { &self.as_slice()[i] } }
impl<T> IntoIterator for &Vec<T> { type Item = &T; type IntoIter = Iter<T>; fn into_iter(self) -> Iter<T> { self.iter() } }

fn call_in_order<In, Op: Operator<In, Output = In>>(operators: &[Op], mut x: In, context: &mut Context) -> In {
    for i in 0..operators.len() {
        x = Op::call(element(operators, i), x, context);
    }
    x
}

fn all_streams<In, Op: Operator<In>>(operators: &[Op]) -> u64 {
    let mut sum = 0;
    for i in 0..operators.len() {
        sum += <Op as Operator<In>>::streams(element(operators, i));
    }
    sum
}

impl<In, Op: Operator<In, Output = In>, const N: usize> Operator<In> for [Op; N] {
    type Output = In;
    fn call(&self, x: In, context: &mut Context) -> In { call_in_order(self, x, context) }
    fn streams(&self) -> u64 { all_streams::<In, Op>(self) }
}

impl<In, Op: Operator<In, Output = In>> Operator<In> for Vec<Op> {
    type Output = In;
    fn streams(&self) -> u64 { all_streams::<In, Op>(self.as_slice()) }
    // Two loops, so that the first is known to read the constant bank.
    fn call(&self, x: In, context: &mut Context) -> In {
        if self.is_near() {
            call_in_order(part(&self.near, 0, self.len), x, context)
        } else {
            call_in_order(global_slice::<Op>(self.far, self.len), x, context)
        }
    }
}
