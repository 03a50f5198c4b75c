//! The register map as C macros.

use tilewright_design::Design;
use tilewright_model::map::{self, Entry};
use tilewright_model::registers::{Fault, MAGIC, VERSION};

use super::banner::banner;

/// A header whose macros all start with the design's name.
pub fn c_header(design: &Design) -> String {
    let prefix = design.card.name.to_uppercase();
    let define = |name: &str, value: String| format!("#define {prefix}_{} {value}\n", name.to_uppercase());
    let mut text =
        format!("/* {} */\n\n#ifndef {prefix}_REGISTERS_H\n#define {prefix}_REGISTERS_H\n\n", banner(design));
    text += &(define("expected_magic", format!("{MAGIC:#x}u")) + &define("expected_version", format!("{VERSION}u")));
    for Entry { name, offset, meaning, fields, .. } in map::entries(&design.card) {
        text += &format!("\n/* {meaning} */\n{}", define(&name, format!("{offset:#06x}u")));
        for field in fields {
            let mask = (u32::MAX >> (32 - field.bits)) << field.lowest;
            match field.name.as_str() {
                map::WHOLE => text += &define(&format!("{name}_mask"), format!("{mask:#x}u")),
                part => {
                    text += &format!("/* {} */\n", field.meaning);
                    text += &(define(&format!("{name}_{part}_shift"), field.lowest.to_string())
                        + &define(&format!("{name}_{part}_mask"), format!("{mask:#x}u")));
                }
            }
        }
    }
    for fault in Fault::ALL {
        text += &format!(
            "\n/* {} */\n{}",
            fault.meaning(),
            define(&format!("fault_code_{}", fault.name()), format!("{}u", *fault as u32))
        );
    }
    text + "\n#endif\n"
}
