//! What a stage takes from the function around it.

use proc_macro2::Ident;
use syn::visit::{self, Visit};
use syn::{Error, Expr, Generics, Path, parse_quote};

/// The macro cannot see the enclosing function's generics, so it takes a type named by one capital
/// letter to be a `Float` parameter.
pub fn callers_generics(search: impl FnOnce(&mut dyn for<'e> Visit<'e>)) -> Generics {
    struct Letters(Vec<Ident>);

    impl Visit<'_> for Letters {
        fn visit_type_path(&mut self, ty: &syn::TypePath) {
            let is_letter = |name: &&Ident| matches!(name.to_string().as_bytes(), [b'A'..=b'Z']);
            let letter = ty.path.get_ident().filter(is_letter).filter(|it| !self.0.contains(it));
            self.0.extend(letter.cloned());
            visit::visit_type_path(self, ty);
        }
    }

    let mut letters = Letters(Vec::new());
    search(&mut letters);
    let letters = letters.0;
    parse_quote!(<#(#letters: ::gpu_ops::Float),*>)
}

/// The error for a local variable among the `missing` names, where rustc would only say that there
/// is no macro of that name. A lower-case operand can be neither a function nor a const.
pub fn undeclared_capture(closures: &[syn::Item], missing: &[Path]) -> Option<Error> {
    struct Operands<'a>(&'a [Path], Option<Ident>);

    impl Visit<'_> for Operands<'_> {
        fn visit_expr(&mut self, expression: &Expr) {
            let operands: &[&Expr] = match expression {
                Expr::Binary(it) => &[&it.left, &it.right],
                Expr::Index(it) => &[&it.expr, &it.index],
                Expr::Cast(syn::ExprCast { expr, .. })
                | Expr::Unary(syn::ExprUnary { expr, .. })
                | Expr::Field(syn::ExprField { base: expr, .. })
                | Expr::MethodCall(syn::ExprMethodCall { receiver: expr, .. }) => &[expr],
                _ => &[],
            };
            for operand in operands {
                if let Expr::Path(operand) = operand
                    && let Some(name) = operand.path.get_ident()
                    && name.to_string().starts_with(char::is_lowercase)
                    && self.0.iter().any(|path| path.is_ident(name))
                {
                    self.1.get_or_insert_with(|| name.clone());
                }
            }
            visit::visit_expr(self, expression);
        }
    }

    let mut operands = Operands(missing, None);
    closures.iter().for_each(|item| operands.visit_item(item));
    operands.1.map(|name| {
        let help = format!("help: add the argument `#[param] {name}: Type`");
        Error::new(
            name.span(),
            format!("a closure stage must declare that it captures `{name}`\n{help}"),
        )
    })
}
