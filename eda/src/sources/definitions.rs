//! Modules that are defined more than once. Verilator would keep the first and say little, and Vivado the last.

use std::collections::HashMap;

use super::tokens::{Token, edited, span, tokens};
use crate::EdaError;

/// What can be defined, and the keyword that ends it.
const KINDS: [(&str, &str); 6] = [
    ("module", "endmodule"),
    ("macromodule", "endmodule"),
    ("interface", "endinterface"),
    ("package", "endpackage"),
    ("primitive", "endprimitive"),
    ("program", "endprogram"),
];

/// A module, a package or the like.
pub(super) struct Definition<'a> {
    pub name: Token<'a>,
    is_package: bool,
    /// With its attributes and its closing label.
    tokens: &'a [Token<'a>],
}

impl Definition<'_> {
    /// Whether the declaration of its input `port` says that it has a sign. A `typedef` is not followed.
    pub fn has_signed_input(&self, port: &str) -> bool {
        let words = Vec::from_iter(self.tokens.iter().map(|token| token.text));
        let declarations = words.split_inclusive(|word| ["input", "output", ";"].contains(word));
        let of_inputs =
            declarations.clone().zip(declarations.skip(1)).filter(|(before, _)| before.last() == Some(&"input"));
        let Some((_, words)) = of_inputs.into_iter().find(|(_, words)| words.contains(&port)) else { return false };
        let has =
            |keywords: &[&str]| words.iter().take_while(|word| **word != port).any(|word| keywords.contains(word));
        has(&["signed", "byte", "shortint", "int", "integer", "longint"]) && !has(&["unsigned"])
    }
}

pub(super) fn definitions<'a>(tokens: &'a [Token<'a>]) -> Vec<Definition<'a>> {
    let text = |index: usize| tokens.get(index).map_or("", |token| token.text);
    let (mut found, mut next) = (Vec::new(), 0);
    while next < tokens.len() {
        let keyword = next;
        next += 1;
        let Some((_, closer)) = KINDS.iter().find(|(opener, _)| *opener == text(keyword)) else { continue };
        if ["extern", "virtual", "typedef"].contains(&text(keyword.wrapping_sub(1))) || text(next) == "class" {
            continue;
        }
        let Some(last) = (next..tokens.len()).find(|&index| text(index) == *closer) else { break };
        let name = tokens[next + usize::from(["automatic", "static"].contains(&text(next)))];
        let attributes = tokens[..keyword].iter().rev().take_while(|token| token.text.starts_with("(*")).count();
        next = (last + if text(last + 1) == ":" { 3 } else { 1 }).min(tokens.len());
        found.push(Definition {
            name,
            is_package: *closer == "endpackage",
            tokens: &tokens[keyword - attributes..next],
        });
    }
    found
}

/// Keeps the first of equal copies, since the folders that Vitis writes repeat their helpers. Refuses copies that differ.
pub(super) fn without_copies(text: &str) -> Result<String, EdaError> {
    let tokens = tokens(text);
    let (definitions, mut firsts, mut copies) = (definitions(&tokens), HashMap::new(), Vec::new());
    for (index, copy) in definitions.iter().enumerate() {
        let first = *firsts.entry((copy.name.text, copy.is_package)).or_insert(index);
        if first == index {
            continue;
        }
        let first = &definitions[first];
        if !first.tokens.iter().map(|token| token.text).eq(copy.tokens.iter().map(|token| token.text)) {
            let [name, first, second] = [copy.name.text, first.name.file, copy.name.file].map(String::from);
            return Err(EdaError::DefinedTwice { name, first, second });
        }
        copies.push(span(copy.tokens));
    }
    // Lines and their markers stay, so that messages still point to the right place.
    let blanked = |copy: &str| {
        Vec::from_iter(copy.split('\n').map(|line| if line.starts_with("`line ") { line } else { "" })).join("\n")
    };
    Ok(edited(text, copies.into_iter().map(|copy| (copy.clone(), blanked(&text[copy])))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_equal_copy_goes_with_its_attributes_and_label() {
        let module = "(* keep = \"*)\" *) module a(interface bus); always @(*) x = \"endmodule\"; endmodule : a";
        let text = format!("{module}\npackage a; endpackage\n{} // module b;\n", module.replace("; ", "; /* c */\n"));
        assert_eq!(without_copies(&text).unwrap(), format!("{module}\npackage a; endpackage\n\n\n // module b;\n"));
    }

    #[test]
    fn a_sign_is_found_in_either_style_of_declaration() {
        let tokens = tokens(
            "module m(input signed [7:0] a, b, input [7:0] c, input int d, input int unsigned e, f); input signed [3:0] g; endmodule",
        );
        let is_signed = ["a", "b", "c", "d", "e", "f", "g"].map(|port| definitions(&tokens)[0].has_signed_input(port));
        assert_eq!(is_signed, [true, true, false, true, false, false, true]);
    }

    #[test]
    fn copies_that_differ_are_refused_with_both_files() {
        let file = |name: &str, width| format!("`line 1 \"{name}\" 1\npackage p; localparam W = {width}; endpackage\n");
        let message = without_copies(&(file("old p.sv", 8) + &file("p.sv", 9))).unwrap_err().to_string();
        assert!(message.contains("`p` is defined in old p.sv, and differently in p.sv"), "{message}");
    }
}
