//! Infers the types in one body, and builds its IR on the way.

mod call;
mod closure;
mod coerce;
mod control;
mod expr;
mod finish;
mod member;
mod operator;
mod path;
mod pattern;

use super::declare::{Routine as Syntax, routine};
use super::{Env, Guard, Options, Outline, Unit};
use crate::infer::{Solver, VarKind};
use crate::ir::{
    Body, Callee, Expr, Generic, Head, Kind, Local, LocalId, Name, Overflow, Pat, Predicate, Prim,
    Program, Routine, Substitution, TargetId, Ty, evaluate,
};
use proc_macro2::Span;
use quote::ToTokens;
use std::fmt::Display;
use syn::spanned::Spanned;

pub const NOT_CONSTANT: &str = "the translator cannot compute this constant\nhelp: use literals, arithmetic, other consts, and `const fn`s of the same `#[gpu] mod`";

struct Checker<'e, 'a> {
    env: &'e mut Env<'a>,
    solver: Solver<'a>,
    /// The function, whose name its closures extend.
    owner: Name,
    locals: Vec<Local>,
    /// The variables in scope, innermost last. `None` is an item that hides one.
    visible: Vec<(Name, Option<LocalId>)>,
    /// The variables of the pattern being read, which are not in scope yet.
    binding: Vec<(Name, LocalId)>,
    targets: Vec<Target>,
    ret: Ty,
    calls: Vec<(Callee, Span)>,
    /// Numbers the targets and the closures.
    counter: usize,
    /// Guards that depend on a type still being inferred, by the address of their node.
    deferred: Vec<(usize, Ty, Option<Name>)>,
    /// The count of troubles at the start. Once it grows, a mismatch may be a mere consequence.
    troubles: usize,
}

/// Where a `break` can go.
struct Target {
    id: TargetId,
    label: Option<Name>,
    is_loop: bool,
    ty: Ty,
    is_left: bool,
}

/// The body of a function or const, or `None` if it has none or an error.
pub fn check_body<'a>(
    program: &'a dyn Program,
    unit: &'a Unit<'a>,
    name: Name,
    syntax: &'a syn::Item,
    outline: &Outline,
    overflow: Overflow,
) -> Option<Body> {
    let (routine, attrs) = routine(syntax, outline.role)?;
    let (options, troubles) = (Options::of(attrs), unit.report.troubles.get());
    let mut env = Env { infers: false, ..Env::new(program, unit, outline.scope) };
    let function = env.function(syntax, outline, routine);
    let mut checker = Checker { troubles, ..Checker::new(&mut env, name) };
    let span = match routine {
        Syntax::Function(sig, _) => sig.ident.span(),
        Syntax::Const(ty, _) => ty.span(),
    };
    checker.ret = checker.result_type(routine, &function.owner, span);
    checker.env.infers = true;

    let mut params = Vec::new();
    if let Syntax::Function(sig, _) = routine {
        for (input, ty) in sig.inputs.iter().zip(&function.params) {
            let ty = checker.solver.normalize(ty, span);
            params.push(checker.parameter(input, ty));
        }
    }
    let ret = checker.ret.clone();
    let value = match routine {
        _ if options.cuda.is_some() => Expr::unit(span),
        Syntax::Function(_, block) => {
            let value = checker.block(block?, Some(&ret));
            checker.coerce(value, &ret)
        }
        Syntax::Const(_, value) => checker.expr_as(value?, &ret),
    };
    let body = checker.finish(Routine { params, ret, value })?;
    let in_fast_impl =
        matches!(syntax, syn::Item::Impl(impl_) if Options::of(&impl_.attrs).fast_math);
    let overflow = if options.checked { Overflow::Inherited } else { overflow };
    Some(Body {
        cuda: options.cuda,
        overflow,
        fast_math: options.fast_math || in_fast_impl,
        ..body
    })
}

/// The value of an integer expression in a type.
pub fn constant<'a>(env: &mut Env<'a>, syntax: &'a syn::Expr, prim: Prim) -> Option<i128> {
    let infers = std::mem::replace(&mut env.infers, true);
    let mut checker = Checker::new(env, Name::new("constant"));
    let value = checker.expr_as(syntax, &prim.into());
    checker.env.infers = infers;
    let body = checker.finish(Routine { params: Vec::new(), ret: prim.into(), value })?;
    let value =
        evaluate(env.program, &body, Substitution(&[], &[])).and_then(|value| value.as_int());
    if value.is_none() {
        env.error(syntax, NOT_CONSTANT);
    }
    value
}

/// The expression inside any parentheses, and braces that hold nothing else.
pub fn innermost(expr: &syn::Expr) -> &syn::Expr {
    match expr {
        syn::Expr::Paren(inner) => innermost(&inner.expr),
        syn::Expr::Group(inner) => innermost(&inner.expr),
        syn::Expr::Block(syn::ExprBlock { block, label: None, .. }) => match &block.stmts[..] {
            [syn::Stmt::Expr(inner, None)] => innermost(inner),
            _ => expr,
        },
        _ => expr,
    }
}

/// The first token of an expression. `Spanned` would print all of it to find that.
pub fn start_of(mut expr: &syn::Expr) -> Span {
    use syn::Expr as E;
    loop {
        expr = match expr {
            E::Binary(e) => &e.left,
            E::Assign(e) => &e.left,
            E::Call(e) => &e.func,
            E::MethodCall(e) => &e.receiver,
            E::Field(e) => &e.base,
            E::Index(syn::ExprIndex { expr, .. })
            | E::Cast(syn::ExprCast { expr, .. })
            | E::Try(syn::ExprTry { expr, .. })
            | E::Group(syn::ExprGroup { expr, .. }) => expr,
            E::Range(syn::ExprRange { start: Some(start), .. }) => start,
            E::Range(e) => return e.limits.span(),
            E::Path(syn::ExprPath { path, .. }) | E::Struct(syn::ExprStruct { path, .. }) => {
                return path.segments[0].ident.span();
            }
            E::Lit(e) => return e.lit.span(),
            E::Paren(e) => return e.paren_token.span.open(),
            E::Tuple(e) => return e.paren_token.span.open(),
            E::Array(syn::ExprArray { bracket_token, .. })
            | E::Repeat(syn::ExprRepeat { bracket_token, .. }) => return bracket_token.span.open(),
            E::Block(syn::ExprBlock { block, .. }) | E::Loop(syn::ExprLoop { body: block, .. }) => {
                return block.brace_token.span.open();
            }
            E::Unary(e) => return e.op.span(),
            E::Reference(e) => return e.and_token.span,
            E::If(e) => return e.if_token.span,
            E::Match(e) => return e.match_token.span,
            E::While(e) => return e.while_token.span,
            E::ForLoop(e) => return e.for_token.span,
            E::Closure(e) => return e.or1_token.span,
            E::Let(e) => return e.let_token.span,
            other => return other.span(),
        };
    }
}

pub fn member_name(member: &syn::Member) -> Name {
    match member {
        syn::Member::Named(ident) => Name::of(ident),
        syn::Member::Unnamed(index) => Name::new(&index.index.to_string()),
    }
}

impl<'e, 'a> Checker<'e, 'a> {
    fn new(env: &'e mut Env<'a>, owner: Name) -> Self {
        let mut solver = Solver::new(env.program, &env.predicates);
        solver.table.generic_literals = env.unit.is_library;
        let troubles = env.unit.report.troubles.get();
        Self {
            env,
            solver,
            owner,
            locals: Vec::new(),
            visible: Vec::new(),
            binding: Vec::new(),
            targets: Vec::new(),
            ret: Ty::Error,
            calls: Vec::new(),
            counter: 0,
            deferred: Vec::new(),
            troubles,
        }
    }

    fn program(&self) -> &'a dyn Program {
        self.env.program
    }

    /// The declared result, with a variable under its bounds for each `impl Trait`.
    fn result_type(&mut self, routine: Syntax<'a>, owner: &crate::ir::Owner, span: Span) -> Ty {
        let (mut hidden, mut types, mut bounds) = (Vec::new(), Vec::new(), Vec::new());
        let ret = self.env.result(routine, owner, &mut |name, all| {
            hidden.push(Generic { name, constant: None, default: None });
            types.push(self.solver.fresh());
            bounds = all.to_vec();
            types[types.len() - 1].clone()
        });
        for bound in bounds {
            let goal = bound
                .map(|ty| self.solver.normalize(&Substitution(&hidden, &types).apply(ty), span));
            self.solver.require(goal, span);
        }
        self.solver.normalize(&ret, span)
    }

    fn parameter(&mut self, input: &'a syn::FnArg, ty: Ty) -> Pat {
        match input {
            syn::FnArg::Typed(input) => {
                self.guard_type(&*input.ty, &ty);
                self.declare(&input.pat, &ty, false)
            }
            syn::FnArg::Receiver(receiver) => {
                let name = Name::new("self");
                let local = self.new_local(
                    name,
                    ty.clone(),
                    receiver.reference.is_none() && receiver.mutability.is_some(),
                );
                self.visible.push((name, Some(local)));
                Pat::bind(local, ty)
            }
        }
    }

    fn is_troubled(&self) -> bool {
        self.env.unit.report.troubles.get() > self.troubles
    }

    /// Reports what the GPU does not support.
    fn refuse(&self, node: impl ToTokens, message: impl Display) -> Expr {
        self.env.error(node, message);
        Expr::error(Span::call_site())
    }

    /// Reports what may be a consequence of an earlier error, unless there has been one.
    fn complain(&self, span: Span, message: impl Display) -> Expr {
        if !self.is_troubled() {
            self.env.unit.report.error_at(span, message);
        }
        Expr::error(span)
    }

    fn show(&self, ty: &Ty) -> String {
        match self.solver.table.var_kind(ty) {
            Some(VarKind::Int) => "{integer}".into(),
            Some(VarKind::Float) => "{float}".into(),
            _ => self.solver.table.resolve(ty).show(self.program()),
        }
    }

    fn fresh(&mut self, kind: VarKind) -> Ty {
        self.solver.table.fresh(kind)
    }

    fn next_id(&mut self) -> usize {
        self.counter += 1;
        self.counter
    }

    fn new_local(&mut self, label: Name, ty: Ty, mutable: bool) -> LocalId {
        self.locals.push(Local { label, ty, mutable });
        self.locals.len() - 1
    }

    fn local(&self, local: LocalId, span: Span) -> Expr {
        Expr::new(Kind::Local(local), self.locals[local].ty.clone(), span)
    }

    /// A statement that stores the value in a new variable, and that variable.
    fn store(&mut self, label: &str, value: Expr, mutable: bool) -> (Expr, LocalId) {
        let local = self.new_local(Name::new(label), value.ty.clone(), mutable);
        let pat = Pat::bind(local, value.ty.clone());
        (value.wrap(|value| Kind::Let(pat, Some(value), None), Ty::UNIT), local)
    }

    /// A written type, with a variable for each hole.
    fn written_type(&mut self, ty: &'a syn::Type, span: Span) -> Ty {
        let ty = self.env.ty(ty);
        self.fill(&ty, span)
    }

    fn fill(&mut self, ty: &Ty, span: Span) -> Ty {
        fn fill_holes(solver: &mut Solver, ty: &Ty) -> Ty {
            if *ty == Ty::HOLE {
                solver.fresh()
            } else {
                ty.map_args(|arg| fill_holes(solver, arg))
            }
        }
        let ty = fill_holes(&mut self.solver, ty);
        self.solver.normalize(&ty, span)
    }

    /// The type with its outermost part as known as it can be so far.
    fn shape(&mut self, ty: &Ty) -> Ty {
        if self.solver.table.is_unknown(ty) {
            self.solver.settle();
        }
        self.solver.table.peek(ty).clone()
    }

    /// `shape`, where Rust too needs the type to be known by now.
    fn known_shape(&mut self, ty: &Ty, span: Span) -> Ty {
        let shape = self.shape(ty);
        if self.solver.table.is_unknown(&shape) {
            self.complain(span, "the type of this must be known here\nhelp: write it out").ty
        } else {
            shape
        }
    }

    fn unify(&mut self, expected: &Ty, found: &Ty, span: Span) {
        if !self.solver.table.unify(expected, found) {
            let both_closures = [expected, found]
                .iter()
                .all(|ty| matches!(self.solver.table.peek(ty).head(), Some(Head::Closure(_))));
            let help = if both_closures {
                "\nhelp: GPU code has no function pointers; choose inside one closure"
            } else {
                ""
            };
            self.complain(
                span,
                format!(
                    "the GPU translator expected `{}`, and found `{}`{help}",
                    self.show(expected),
                    self.show(found)
                ),
            );
        }
    }

    /// Requires `args[0]` to implement a library trait.
    fn require(&mut self, trait_: &str, args: Vec<Ty>, span: Span) {
        self.solver.require(Predicate::new(Name::new(trait_), args), span);
    }

    /// One of a library trait's associated types.
    fn project(&mut self, assoc: &str, args: Vec<Ty>, span: Span) -> Ty {
        self.solver.normalize(&Ty::Con(Head::Assoc(Name::new(assoc)), args), span)
    }

    fn guard<T>(&self, node: &T, guard: Guard) {
        self.env.unit.report.guard(node, guard);
    }

    /// A generic type from outside cannot be checked by its path alone, so its values are.
    fn guard_type<'t, T>(&'t self, node: &T, mut ty: &'t Ty) {
        while let Some((inner, _)) = self.solver.table.peek(ty).referent() {
            ty = inner;
        }
        if let Ty::Con(Head::Adt(name), args) = self.solver.table.peek(ty)
            && !args.is_empty()
            && !self.env.unit.outlines.contains_key(name)
            && (!self.program().in_library(*name)
                || self
                    .program()
                    .library_item(&self.program().item(*name).label)
                    .is_some_and(|item| item.1))
        {
            self.guard(node, Guard::Adt(*name));
        }
    }
}
