//! Interned text. Macros are built unoptimised, so comparing pointers matters.

use nanoserde::{DeBin, DeBinErr, SerBin};
use rustc_hash::FxHashSet;
use std::cell::RefCell;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;

/// An identifier, comparable within the thread that made it.
#[derive(Clone, Copy, Eq)]
pub struct Name(&'static str);

thread_local! {
    static NAMES: &'static RefCell<FxHashSet<&'static str>> = Box::leak(Box::default());
}

impl Name {
    pub fn new(text: &str) -> Self {
        NAMES.with(|names| {
            let known = names.borrow().get(text).copied();
            Self(known.unwrap_or_else(|| {
                let text = String::leak(text.to_owned());
                names.borrow_mut().insert(text);
                text
            }))
        })
    }

    /// An identifier without its `r#`.
    pub fn of(ident: &proc_macro2::Ident) -> Self {
        let text = ident.to_string();
        Self::new(text.strip_prefix("r#").unwrap_or(&text))
    }

    pub fn as_str(self) -> &'static str {
        self.0
    }

    /// The name in characters that C++ takes, with no leading underscore, which it may reserve.
    pub fn ascii(self) -> String {
        let mut out = String::from(if self.0.starts_with('_') { "U" } else { "" });
        for c in self.0.chars() {
            if c.is_ascii() {
                out.push(c);
            } else {
                out += &format!("U{:04X}", c as u32);
            }
        }
        out
    }
}

impl PartialEq for Name {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Hash for Name {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_usize(self.0.as_ptr() as usize);
    }
}

impl Deref for Name {
    type Target = str;

    fn deref(&self) -> &str {
        self.0
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }
}

impl SerBin for Name {
    fn ser_bin(&self, out: &mut Vec<u8>) {
        self.0.to_owned().ser_bin(out);
    }
}

impl DeBin for Name {
    fn de_bin(offset: &mut usize, bytes: &[u8]) -> Result<Self, DeBinErr> {
        String::de_bin(offset, bytes).map(|text| Self::new(&text))
    }
}
