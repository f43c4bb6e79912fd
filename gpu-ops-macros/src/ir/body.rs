//! Function bodies. Every borrow, dereference and coercion is explicit, and every node has a type.

use super::{Callee, Constant, Name, Ty};
use proc_macro2::Span;

pub struct Body {
    pub locals: Vec<Local>,
    pub main: Routine,
    /// Every function and const that it or its closures use.
    pub calls: Vec<(Callee, Span)>,
    /// The user's own CUDA, or a library intrinsic's, in place of `main.value`.
    pub cuda: Option<String>,
    pub overflow: Overflow,
    pub fast_math: bool,
}

impl Body {
    /// A body with wrapping arithmetic, exact math and no CUDA of its own.
    pub fn new(locals: Vec<Local>, main: Routine, calls: Vec<(Callee, Span)>) -> Self {
        Self { locals, main, calls, cuda: None, overflow: Overflow::Wraps, fast_math: false }
    }
}

/// A function or a closure.
pub struct Routine {
    pub params: Vec<Pat>,
    pub ret: Ty,
    pub value: Expr,
}

/// What integer overflow does.
#[derive(Clone, Copy, PartialEq)]
pub enum Overflow {
    Wraps,
    Panics,
    /// As std does: whatever the crate that instantiates the code has chosen.
    Inherited,
}

pub type LocalId = usize;
/// A loop or a labelled block.
pub type TargetId = usize;

pub struct Local {
    pub label: Name,
    pub ty: Ty,
    /// Whether it can change after its declaration.
    pub mutable: bool,
}

pub struct Expr {
    pub kind: Kind,
    pub ty: Ty,
    /// Its line is the one that rustc gives to a panic here.
    pub span: Span,
}

pub enum Kind {
    Constant(Constant),
    /// Digits, until the type is known: rounding through `f64` could give another `f32`.
    FloatLiteral(String),
    Str(String),
    Local(LocalId),
    ConstParam(Name),
    Call(Callee, Vec<Expr>),
    /// A struct, variant, tuple or array: the variant, then fields by index in the order written.
    Aggregate(usize, Vec<(usize, Expr)>),
    Repeat(Box<Expr>),
    Field(Box<Expr>, usize),
    /// Of an array or a slice, by a `usize`.
    Index(Box<Expr>, Box<Expr>),
    Deref(Box<Expr>),
    Borrow(Box<Expr>),
    /// A reference to an array, as one to a slice.
    Unsize(Box<Expr>),
    /// A value of any type, from an expression that never gives one.
    Diverge(Box<Expr>),
    Cast(Box<Expr>),
    /// On scalars, with one or two operands. A user's operator trait becomes a `Call`.
    Operate(Op, Domain, Vec<Expr>),
    And(Box<Expr>, Box<Expr>),
    Or(Box<Expr>, Box<Expr>),
    Assign(Box<Expr>, Box<Expr>),
    Update(Op, Domain, Box<Expr>, Box<Expr>),
    /// The statements, then the value.
    Block(Vec<Expr>, Box<Expr>),
    /// `let pattern = value else { .. }`.
    Let(Pat, Option<Box<Expr>>, Option<Box<Expr>>),
    /// Whether the value matches. If so, the pattern's variables are bound.
    Matches(Pat, Box<Expr>),
    If(Box<Expr>, Box<Expr>, Box<Expr>),
    Match(Box<Expr>, Vec<Arm>),
    Loop(TargetId, Box<Expr>),
    /// `for counter in start..end`: the expressions are the start, the end and the body.
    Count(TargetId, LocalId, Box<[Expr; 3]>),
    Labelled(TargetId, Box<Expr>),
    Break(TargetId, Box<Expr>),
    Continue(TargetId),
    Return(Box<Expr>),
    Closure(Box<Closure>),
    /// A format string and its values.
    Panic(String, Vec<Expr>),
    Print(String, Vec<Expr>),
}

pub struct Arm {
    pub pat: Pat,
    pub guard: Option<Expr>,
    pub value: Expr,
}

pub struct Closure {
    pub routine: Routine,
    pub is_move: bool,
    /// Locals below this belong to enclosing routines.
    pub first_local: LocalId,
    /// Each captured local, and whether the closure holds a copy rather than its address.
    pub captures: Vec<(LocalId, bool)>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Op {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    BitAnd,
    BitOr,
    BitXor,
    Shl,
    Shr,
    Neg,
    Not,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

/// What is known of an operator's operands, even where their type is generic.
#[derive(Clone, Copy, PartialEq)]
pub enum Domain {
    Float,
    /// An integer, a `bool` or a `char`.
    Int,
    Either,
}

pub struct Pat {
    pub kind: PatKind,
    pub ty: Ty,
}

pub enum PatKind {
    Wild,
    /// The variable, whether it borrows the value, and what the value must also match.
    Bind(LocalId, bool, Box<Pat>),
    /// Of a struct, variant or tuple: the variant, then fields by index.
    Fields(usize, Vec<(usize, Pat)>),
    /// Of an array or slice: the first elements, what `..` matches, the last elements.
    Elements(Vec<Pat>, Option<Box<Pat>>, Vec<Pat>),
    Deref(Box<Pat>),
    /// Comparisons that the value must pass, each with a constant on the right.
    Compare(Vec<(Op, Expr)>),
    Any(Vec<Pat>),
}

impl Op {
    /// The library trait, its method, and the symbol in both Rust and C++.
    pub fn names(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::Add => ("Add", "add", "+"),
            Self::Sub => ("Sub", "sub", "-"),
            Self::Mul => ("Mul", "mul", "*"),
            Self::Div => ("Div", "div", "/"),
            Self::Rem => ("Rem", "rem", "%"),
            Self::BitAnd => ("BitAnd", "bitand", "&"),
            Self::BitOr => ("BitOr", "bitor", "|"),
            Self::BitXor => ("BitXor", "bitxor", "^"),
            Self::Shl => ("Shl", "shl", "<<"),
            Self::Shr => ("Shr", "shr", ">>"),
            Self::Neg => ("Neg", "neg", "-"),
            Self::Not => ("Not", "not", "!"),
            Self::Eq => ("PartialEq", "eq", "=="),
            Self::Ne => ("PartialEq", "ne", "!="),
            Self::Lt => ("PartialOrd", "lt", "<"),
            Self::Le => ("PartialOrd", "le", "<="),
            Self::Gt => ("PartialOrd", "gt", ">"),
            Self::Ge => ("PartialOrd", "ge", ">="),
        }
    }

    pub fn compares(self) -> bool {
        matches!(self, Self::Eq | Self::Ne | Self::Lt | Self::Le | Self::Gt | Self::Ge)
    }

    pub fn shifts(self) -> bool {
        matches!(self, Self::Shl | Self::Shr)
    }
}

/// A part of an expression or pattern.
pub enum Part<'a> {
    Expr(&'a mut Expr),
    Pat(&'a mut Pat),
}

impl Expr {
    pub fn new(kind: Kind, ty: Ty, span: Span) -> Self {
        Self { kind, ty, span }
    }

    pub fn unit(span: Span) -> Self {
        Self::new(Kind::Aggregate(0, Vec::new()), Ty::UNIT, span)
    }

    pub fn error(span: Span) -> Self {
        Self { ty: Ty::Error, ..Self::unit(span) }
    }

    /// A node around this one, at the same place.
    pub fn wrap(self, kind: impl FnOnce(Box<Expr>) -> Kind, ty: Ty) -> Self {
        let span = self.span;
        Self::new(kind(Box::new(self)), ty, span)
    }

    pub fn borrow(self, mutable: bool) -> Self {
        let ty = self.ty.clone().reference(mutable);
        self.wrap(Kind::Borrow, ty)
    }

    pub fn take(&mut self) -> Self {
        std::mem::replace(self, Self::unit(self.span))
    }

    /// The expressions and patterns directly inside.
    pub fn parts(&mut self) -> Vec<Part<'_>> {
        use Part::{Expr as E, Pat as P};
        match &mut self.kind {
            Kind::Constant(_)
            | Kind::FloatLiteral(_)
            | Kind::Str(_)
            | Kind::Local(_)
            | Kind::ConstParam(_)
            | Kind::Continue(_) => Vec::new(),
            Kind::Call(_, list)
            | Kind::Operate(_, _, list)
            | Kind::Panic(_, list)
            | Kind::Print(_, list) => list.iter_mut().map(E).collect(),
            Kind::Aggregate(_, fields) => fields.iter_mut().map(|field| E(&mut field.1)).collect(),
            Kind::Repeat(a)
            | Kind::Field(a, _)
            | Kind::Deref(a)
            | Kind::Borrow(a)
            | Kind::Unsize(a)
            | Kind::Diverge(a)
            | Kind::Cast(a)
            | Kind::Loop(_, a)
            | Kind::Labelled(_, a)
            | Kind::Break(_, a)
            | Kind::Return(a) => vec![E(a)],
            Kind::Index(a, b)
            | Kind::And(a, b)
            | Kind::Or(a, b)
            | Kind::Assign(a, b)
            | Kind::Update(_, _, a, b) => vec![E(a), E(b)],
            Kind::Block(statements, value) => {
                statements.iter_mut().map(E).chain([E(value)]).collect()
            }
            Kind::Let(pat, value, otherwise) => {
                value.iter_mut().chain(otherwise).map(|e| E(e)).chain([P(pat)]).collect()
            }
            Kind::Matches(pat, value) => vec![E(value), P(pat)],
            Kind::If(a, b, c) => vec![E(a), E(b), E(c)],
            Kind::Match(value, arms) => {
                let arms = arms.iter_mut().flat_map(|arm| {
                    [P(&mut arm.pat), E(&mut arm.value)]
                        .into_iter()
                        .chain(arm.guard.iter_mut().map(E))
                });
                [E(value)].into_iter().chain(arms).collect()
            }
            Kind::Count(_, _, parts) => parts.iter_mut().map(E).collect(),
            Kind::Closure(closure) => closure.routine.parts(),
        }
    }
}

impl Routine {
    pub fn parts(&mut self) -> Vec<Part<'_>> {
        self.params.iter_mut().map(Part::Pat).chain([Part::Expr(&mut self.value)]).collect()
    }
}

impl Pat {
    pub fn wild(ty: Ty) -> Self {
        Self { kind: PatKind::Wild, ty }
    }

    /// Binds the whole value to a variable.
    pub fn bind(local: LocalId, ty: Ty) -> Self {
        Self { kind: PatKind::Bind(local, false, Box::new(Self::wild(ty.clone()))), ty }
    }

    /// The variable, if this pattern is nothing else.
    pub fn plain(&self) -> Option<LocalId> {
        match &self.kind {
            PatKind::Bind(local, false, inner) if matches!(inner.kind, PatKind::Wild) => {
                Some(*local)
            }
            _ => None,
        }
    }

    /// Whether a variable that passes the test borrows from the matched value itself.
    pub fn borrows(&self, test: &dyn Fn(LocalId) -> bool) -> bool {
        match &self.kind {
            PatKind::Bind(local, true, _) if test(*local) => true,
            PatKind::Deref(_) => false,
            _ => self.inner().into_iter().any(|pat| pat.borrows(test)),
        }
    }

    /// The patterns directly inside.
    pub fn inner(&self) -> Vec<&Pat> {
        match &self.kind {
            PatKind::Wild | PatKind::Compare(_) => Vec::new(),
            PatKind::Bind(_, _, inner) | PatKind::Deref(inner) => vec![inner],
            PatKind::Fields(_, fields) => fields.iter().map(|field| &field.1).collect(),
            PatKind::Elements(first, rest, last) => {
                first.iter().chain(rest.as_deref()).chain(last).collect()
            }
            PatKind::Any(options) => options.iter().collect(),
        }
    }

    /// The expressions and patterns directly inside.
    pub fn parts(&mut self) -> Vec<Part<'_>> {
        match &mut self.kind {
            PatKind::Wild => Vec::new(),
            PatKind::Bind(_, _, inner) | PatKind::Deref(inner) => vec![Part::Pat(inner)],
            PatKind::Fields(_, fields) => {
                fields.iter_mut().map(|field| Part::Pat(&mut field.1)).collect()
            }
            PatKind::Elements(first, rest, last) => {
                first.iter_mut().chain(rest.as_deref_mut()).chain(last).map(Part::Pat).collect()
            }
            PatKind::Compare(tests) => {
                tests.iter_mut().map(|test| Part::Expr(&mut test.1)).collect()
            }
            PatKind::Any(options) => options.iter_mut().map(Part::Pat).collect(),
        }
    }
}
