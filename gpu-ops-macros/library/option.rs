// `Option` and `Result`.

#[builtin]
#[derive(Clone, PartialEq, PartialOrd, Ord)]
pub enum Option<T> { None, Some(T) }

impl<T> Default for Option<T> { fn default() -> Self { None } }

impl<T> Option<T> {
    fn is_some(&self) -> bool { matches!(self, Some(_)) }
    fn is_none(&self) -> bool { !self.is_some() }
    fn is_some_and(self, f: impl Fn(T) -> bool) -> bool { self.map_or(false, f) }
    fn is_none_or(self, f: impl Fn(T) -> bool) -> bool { self.map_or(true, f) }
    fn as_ref(&self) -> Option<&T> { match self { Some(x) => Some(x), None => None } }
    fn as_mut(&mut self) -> Option<&mut T> { match self { Some(x) => Some(x), None => None } }

    fn expect(self, message: &str) -> T { match self { Some(x) => x, None => panic!("{}", message) } }
    fn unwrap(self) -> T { match self { Some(x) => x, None => panic!("called `Option::unwrap()` on a `None` value") } }
    fn unwrap_or(self, default: T) -> T { match self { Some(x) => x, None => default } }
    fn unwrap_or_else(self, f: impl Fn() -> T) -> T { match self { Some(x) => x, None => f() } }
    fn unwrap_or_default(self) -> T where T: Default { match self { Some(x) => x, None => T::default() } }

    fn map<U, F: Fn(T) -> U>(self, f: F) -> Option<U> { Some(f(self?)) }
    fn map_or<U, F: Fn(T) -> U>(self, default: U, f: F) -> U { match self { Some(x) => f(x), None => default } }
    fn map_or_else<U, D: Fn() -> U, F: Fn(T) -> U>(self, default: D, f: F) -> U { match self { Some(x) => f(x), None => default() } }
    fn ok_or<E>(self, error: E) -> Result<T, E> { match self { Some(x) => Ok(x), None => Err(error) } }
    fn ok_or_else<E, F: Fn() -> E>(self, error: F) -> Result<T, E> { match self { Some(x) => Ok(x), None => Err(error()) } }
    fn and<U>(self, other: Option<U>) -> Option<U> { self?; other }
    fn and_then<U, F: Fn(T) -> Option<U>>(self, f: F) -> Option<U> { f(self?) }
    fn filter<P: Fn(&T) -> bool>(self, keep: P) -> Self { let x = self?; keep(&x).then_some(x) }
    fn or(self, other: Self) -> Self { if self.is_some() { self } else { other } }
    fn or_else<F: Fn() -> Self>(self, f: F) -> Self { if self.is_some() { self } else { f() } }
    fn xor(self, other: Self) -> Self { if self.is_some() == other.is_some() { None } else { self.or(other) } }
    fn zip<U>(self, other: Option<U>) -> Option<(T, U)> { Some((self?, other?)) }
    fn inspect<F: Fn(&T)>(self, f: F) -> Self { f(self.as_ref()?); self }

    fn take(&mut self) -> Self { mem__replace(self, None) }
    fn replace(&mut self, value: T) -> Self { mem__replace(self, Some(value)) }
    fn take_if<P: Fn(&mut T) -> bool>(&mut self, test: P) -> Self { if test(self.as_mut()?) { self.take() } else { None } }
    fn insert(&mut self, value: T) -> &mut T { *self = None; self.get_or_insert(value) }
    fn get_or_insert(&mut self, value: T) -> &mut T { self.get_or_insert_with(|| value) }
    fn get_or_insert_with<F: Fn() -> T>(&mut self, f: F) -> &mut T {
        if self.is_none() {
            *self = Some(f());
        }
        self.as_mut().unwrap()
    }
    fn iter(&self) -> Once<&T> { Once(self.as_ref()) }
}

impl<T> Option<&T> {
    fn copied(self) -> Option<T> { Some(*self?) }
    fn cloned(self) -> Option<T> where T: Clone { self.copied() }
}

impl<T> Option<Option<T>> { fn flatten(self) -> Option<T> { self? } }
impl<T, U> Option<(T, U)> { fn unzip(self) -> (Option<T>, Option<U>) { (self.map(|pair| pair.0), self.map(|pair| pair.1)) } }
impl<T, E> Option<Result<T, E>> { fn transpose(self) -> Result<Option<T>, E> { self.map_or(Ok(None), |x| x.map(Some)) } }
impl<T, E> Result<Option<T>, E> { fn transpose(self) -> Option<Result<T, E>> { self.map_or_else(|error| Some(Err(error)), |x| x.map(Ok)) } }

impl<T> IntoIterator for Option<T> {
    type Item = T;
    type IntoIter = Once<T>;
    fn into_iter(self) -> Once<T> { Once(self) }
}

#[derive(Clone, PartialEq, PartialOrd, Ord)]
pub enum Result<T, E> { Ok(T), Err(E) }

impl<T, E> Result<T, E> {
    fn is_ok(&self) -> bool { matches!(self, Ok(_)) }
    fn is_err(&self) -> bool { !self.is_ok() }
    fn is_ok_and(self, f: impl Fn(T) -> bool) -> bool { self.ok().is_some_and(f) }
    fn is_err_and(self, f: impl Fn(E) -> bool) -> bool { self.err().is_some_and(f) }
    fn ok(self) -> Option<T> { match self { Ok(x) => Some(x), Err(_) => None } }
    fn err(self) -> Option<E> { match self { Ok(_) => None, Err(error) => Some(error) } }
    fn as_ref(&self) -> Result<&T, &E> { match self { Ok(x) => Ok(x), Err(error) => Err(error) } }

    fn expect(self, message: &str) -> T { match self { Ok(x) => x, Err(error) => panic!("{}: {:?}", message, error) } }
    fn unwrap(self) -> T { match self { Ok(x) => x, Err(error) => panic!("called `Result::unwrap()` on an `Err` value: {error:?}") } }
    fn unwrap_err(self) -> E { match self { Ok(x) => panic!("called `Result::unwrap_err()` on an `Ok` value: {x:?}"), Err(error) => error } }
    fn unwrap_or(self, default: T) -> T { self.ok().unwrap_or(default) }
    fn unwrap_or_else<F: Fn(E) -> T>(self, f: F) -> T { match self { Ok(x) => x, Err(error) => f(error) } }
    fn unwrap_or_default(self) -> T where T: Default { self.ok().unwrap_or_default() }

    fn map<U, F: Fn(T) -> U>(self, f: F) -> Result<U, E> { self.and_then(|x| Ok(f(x))) }
    fn map_err<G, F: Fn(E) -> G>(self, f: F) -> Result<T, G> { self.or_else(|error| Err(f(error))) }
    fn map_or<U, F: Fn(T) -> U>(self, default: U, f: F) -> U { self.ok().map_or(default, f) }
    fn map_or_else<U, D: Fn(E) -> U, F: Fn(T) -> U>(self, default: D, f: F) -> U { match self { Ok(x) => f(x), Err(error) => default(error) } }
    fn and<U>(self, other: Result<U, E>) -> Result<U, E> { self.and_then(|_| other) }
    fn or<G>(self, other: Result<T, G>) -> Result<T, G> { self.or_else(|_| other) }
    fn and_then<U, F: Fn(T) -> Result<U, E>>(self, f: F) -> Result<U, E> { match self { Ok(x) => f(x), Err(error) => Err(error) } }
    fn or_else<G, F: Fn(E) -> Result<T, G>>(self, f: F) -> Result<T, G> { match self { Ok(x) => Ok(x), Err(error) => f(error) } }
}
