//! Parses the text, once it is known to be shallow enough.

use rustpython_parser::ast::Suite;
use rustpython_parser::lexer::lex;
use rustpython_parser::{Mode, Parse, Tok};

use crate::error::{Mistake, refuse};
use crate::limits;

pub(super) fn parse(text: &str) -> Result<Suite, Mistake> {
    if text.len() > limits::TEXT_BYTES {
        return refuse(format!("the formulas have {} bytes, and the limit is {}", text.len(), limits::TEXT_BYTES));
    }
    check_nesting(text)?;
    Suite::parse(text, "formulas").map_err(|error| {
        let at = error.offset.to_usize();
        Mistake::new(format!("this is not Python: {}", error.error)).at(at..at)
    })
}

/// One item between commas, inside one pair of brackets.
#[derive(Default)]
struct Level {
    operators: usize,
    deepest_inside: usize,
    /// Of the items before it.
    deepest_before: usize,
}

impl Level {
    fn depth(&self) -> usize {
        self.deepest_before.max(self.operators + self.deepest_inside)
    }
}

/// A syntax tree is walked and dropped by recursion, so this bounds its depth from the tokens. The parser reports bad ones.
fn check_nesting(text: &str) -> Result<(), Mistake> {
    let (mut level, mut outer_levels) = (Level::default(), Vec::new());
    for (token, place) in lex(text, Mode::Module).map_while(Result::ok) {
        match token {
            Tok::Name { .. } | Tok::Int { .. } => {}
            // These nest with no bracket, or hide code from the tokens.
            Tok::Lambda | Tok::Indent | Tok::Elif | Tok::String { .. } => {
                return Err(Mistake::new(
                    "a formula has no lambda, text or indented block; it is `name[axes] = value`",
                )
                .at(place));
            }
            Tok::Comma => level = Level { deepest_before: level.depth(), ..Level::default() },
            Tok::Newline => level = Level::default(),
            Tok::Lpar | Tok::Lsqb | Tok::Lbrace => outer_levels.push(std::mem::take(&mut level)),
            Tok::Rpar | Tok::Rsqb | Tok::Rbrace => {
                let inside = level.depth();
                level = outer_levels.pop().unwrap_or_default();
                (level.operators, level.deepest_inside) = (level.operators + 1, level.deepest_inside.max(inside));
            }
            _ => level.operators += 1,
        }
        if level.depth() + outer_levels.len() > limits::NESTING {
            let problem = format!(
                "this is more than {} operators and brackets deep; use sum(), or split it into stages",
                limits::NESTING
            );
            return Err(Mistake::new(problem).at(place));
        }
    }
    Ok(())
}
