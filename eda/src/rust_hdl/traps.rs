//! Forms of `#[hdl_gen]` code whose Verilog, in Rust-HDL 0.46, is not what the Rust says. No later tool could tell.

use std::fs;
use std::path::Path;

use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{BinOp, Expr, ExprBinary, ExprCall, GenericArgument, Lit, PathArguments, RangeLimits, UnOp};

use crate::{EdaError, Warning};

/// Refuses what is always wrong under `src` of the crate in `folder`, and returns what is wrong for some values.
pub(super) fn check(folder: &Path) -> Result<Vec<Warning>, EdaError> {
    let mut warnings = Vec::new();
    let entries = walkdir::WalkDir::new(folder.join("src")).sort_by_file_name().into_iter().flatten();
    for path in entries.map(walkdir::DirEntry::into_path).filter(|path| path.extension() == Some("rs".as_ref())) {
        // The crate has compiled, so a file that does not parse is no part of it.
        for Trap { line, is_certain, message } in traps_in(&fs::read_to_string(&path).unwrap_or_default()) {
            let warning = Warning {
                code: "Rust-HDL".into(),
                file: path.display().to_string(),
                line: line.to_string(),
                message: message.into(),
            };
            if is_certain {
                return Err(EdaError::Mistranslated(warning));
            }
            warnings.push(warning);
        }
    }
    Ok(warnings)
}

struct Trap {
    line: usize,
    is_certain: bool,
    message: &'static str,
}

#[derive(Default)]
struct Search(Vec<Trap>);

fn traps_in(source: &str) -> Vec<Trap> {
    let mut search = Search::default();
    syn::parse_file(source).iter().for_each(|file| search.visit_file(file));
    search.0
}

impl Search {
    fn note(&mut self, place: &impl Spanned, is_certain: bool, message: &'static str) {
        self.0.push(Trap { line: place.span().start().line, is_certain, message });
    }
}

impl Visit<'_> for Search {
    fn visit_item_fn(&mut self, _: &syn::ItemFn) {}

    fn visit_impl_item_fn(&mut self, function: &syn::ImplItemFn) {
        let is_hdl_gen =
            |attribute: &syn::Attribute| attribute.path().segments.last().is_some_and(|name| name.ident == "hdl_gen");
        if function.attrs.iter().any(is_hdl_gen) {
            self.visit_block(&function.block);
        }
    }

    fn visit_expr_for_loop(&mut self, looped: &syn::ExprForLoop) {
        if matches!(&*looped.expr, Expr::Range(range) if matches!(range.limits, RangeLimits::Closed(_))) {
            self.note(looped, true, "the Verilog would drop the last turn of this loop; write `0..8` for `0..=7`");
        }
        self.visit_block(&looped.body);
    }

    fn visit_arm(&mut self, arm: &syn::Arm) {
        if arm.guard.is_some() {
            self.note(arm, true, "the Verilog would ignore this guard; write an `if` inside the arm");
        }
        self.visit_expr(&arm.body);
    }

    fn visit_expr_binary(&mut self, binary: &ExprBinary) {
        use BinOp::{BitAnd, BitOr, BitXor, Eq, Ge, Gt, Le, Lt, Ne, Shl, Shr};
        let sides = [&*binary.left, &*binary.right];
        let compares = matches!(binary.op, Eq(_) | Ne(_) | Lt(_) | Le(_) | Gt(_) | Ge(_));
        let is_bitwise =
            |side: &&Expr| matches!(side, Expr::Binary(inner) if matches!(inner.op, BitAnd(_) | BitOr(_) | BitXor(_)));
        // The Verilog has each literal at 32 bits, and works out all around it at that width.
        let is_widened = match binary.op {
            Shl(_) | Shr(_) => can_overflow(sides[1]) && has_literal(sides[1]),
            _ => compares && sides.into_iter().any(can_overflow) && sides.into_iter().any(has_literal),
        };
        if compares && sides.iter().any(is_bitwise) {
            self.note(binary, true, "the Verilog would compare first, and then apply the &, | or ^; add parentheses");
        } else if is_widened {
            self.note(
                binary,
                false,
                "the Verilog works this out at 32 bits, where Rust wraps; put the inner value in a local signal",
            );
        }
        visit::visit_expr_binary(self, binary);
    }

    fn visit_expr_call(&mut self, call: &ExprCall) {
        match (name_of(call).as_deref(), call.args.first().map(without_parentheses)) {
            (Some("bit_cast"), Some(inner)) if can_overflow(inner) && widens(call) != Some(false) => {
                self.note(call, false, "the Verilog keeps the carry or the upper ones, which Rust drops; put the inner value in a local signal");
            }
            (Some("unsigned_cast"), Some(Expr::Call(inner)))
                if name_of(inner).as_deref() == Some("signed_bit_cast") && widens(inner) != Some(false) =>
            {
                self.note(
                    call,
                    widens(inner).is_some(),
                    "the Verilog would extend this with zeros, not its sign; put the inner value in a `Signed` local",
                );
            }
            _ => {}
        }
        visit::visit_expr_call(self, call);
    }
}

fn without_parentheses(expression: &Expr) -> &Expr {
    if let Expr::Paren(inner) = expression { without_parentheses(&inner.expr) } else { expression }
}

/// Whether it has other low bits in a wider vector, or bits above them. Arithmetic on constants and loop indices is Rust's.
fn can_overflow(expression: &Expr) -> bool {
    use BinOp::{Add, Mul, Shl, Sub};
    match without_parentheses(expression) {
        Expr::Unary(unary) => matches!(unary.op, UnOp::Not(_)),
        Expr::Binary(binary) => matches!(binary.op, Add(_) | Sub(_) | Mul(_) | Shl(_)) && has_signal(expression),
        _ => false,
    }
}

fn has_literal(expression: &Expr) -> bool {
    has_term(expression, |term| matches!(term, Expr::Lit(_)))
}

fn has_signal(expression: &Expr) -> bool {
    has_term(expression, |term| !matches!(term, Expr::Lit(_) | Expr::Path(_)))
}

fn has_term(expression: &Expr, is_wanted: fn(&Expr) -> bool) -> bool {
    match without_parentheses(expression) {
        Expr::Binary(binary) => has_term(&binary.left, is_wanted) || has_term(&binary.right, is_wanted),
        term => is_wanted(term),
    }
}

fn callee(call: &ExprCall) -> Option<&syn::PathSegment> {
    if let Expr::Path(function) = &*call.func { function.path.segments.last() } else { None }
}

fn name_of(call: &ExprCall) -> Option<String> {
    Some(callee(call)?.ident.to_string())
}

/// Whether a cast such as `bit_cast::<11, 8>` makes its value wider, if its widths are written out.
fn widens(cast: &ExprCall) -> Option<bool> {
    let PathArguments::AngleBracketed(widths) = &callee(cast)?.arguments else { return None };
    let width = |index: usize| match widths.args.get(index)? {
        GenericArgument::Const(Expr::Lit(syn::ExprLit { lit: Lit::Int(bits), .. })) => bits.base10_parse::<u32>().ok(),
        _ => None,
    };
    Some(width(0)? > width(1)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_trap_is_found_and_its_mend_is_not() {
        let statements = [
            ("for i in 0..=7 {}", Some(true)),
            ("for i in 0..8 { x = a.val() >> (8 * i + 1); }", None),
            ("match a.val() { 0 if b.val() => {} _ => {} }", Some(true)),
            ("x = a.val() & 1 == 0;", Some(true)),
            ("x = (a.val() & 1) == 0;", None),
            ("x = unsigned_cast(signed_bit_cast::<9, 8>(a.val()));", Some(true)),
            ("x = unsigned_cast(signed_bit_cast::<N, 8>(a.val()));", Some(false)),
            ("x = unsigned_cast(signed_bit_cast::<8, 9>(a.val()));", None),
            ("x = a.val() + b.val() == 44;", Some(false)),
            ("x = !a.val() == 0;", Some(false)),
            ("x = a.val() + b.val() == c.val();", None),
            ("x = a.val() >> (s.val() + 3);", Some(false)),
            ("x = bit_cast::<9, 8>(a.val() + b.val());", Some(false)),
            ("x = bit_cast::<8, 9>(a.val() + b.val()) + bit_cast::<8, 4>(c.val());", None),
        ];
        for (statement, is_certain) in statements {
            let source =
                format!("impl K {{ fn plain() {{ {statement} }}\n#[hdl_gen] fn update() {{\n{statement} }} }}");
            let found = Vec::from_iter(traps_in(&source).iter().map(|trap| (trap.line, trap.is_certain)));
            assert_eq!(found, Vec::from_iter(is_certain.map(|is_certain| (3, is_certain))), "{statement}");
        }
    }
}
