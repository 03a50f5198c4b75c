//! The register map in SystemRDL 2.0.

use tilewright_design::Design;
use tilewright_model::map::{self, Access, Entry};

use super::banner::banner;

/// An `addrmap` with the design's name. Every name is escaped, since a user's could be a keyword.
pub fn system_rdl(design: &Design) -> String {
    let mut text = format!("// {}\n\naddrmap \\{} {{\n    default regwidth = 32;\n", banner(design), design.card.name);
    for Entry { name, offset, access, meaning, fields } in map::entries(&design.card) {
        let properties = match access {
            Access::Read => "sw = r; hw = w;",
            Access::Write => "sw = w; hw = r;",
            Access::ReadWrite => "sw = rw; hw = rw;",
        };
        text += &format!("\n    reg {{\n        desc = \"{meaning}\";\n");
        for field in fields {
            let description =
                if field.meaning.is_empty() { String::new() } else { format!(" desc = \"{}\";", field.meaning) };
            text += &format!(
                "        field {{ {properties}{description} }} \\{}[{}:{}];\n",
                field.name,
                field.lowest + field.bits - 1,
                field.lowest
            );
        }
        text += &format!("    }} \\{name} @ {offset:#06x};\n");
    }
    text + "};\n"
}
