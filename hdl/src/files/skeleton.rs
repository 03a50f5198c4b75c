//! The C++ function that Vitis HLS turns into a kernel for a design.

use tilewright_design::{Attachment, Design, Interface, Kernel};
use tilewright_model::{Direction, Element, Format, Operand};

use super::banner::banner;

/// The function's signature, pragmas and loop nest, if the design's interface is `hls`.
pub fn hls_skeleton(design: &Design) -> Option<String> {
    let card = &design.card;
    let top = match &design.kernel {
        Kernel::Unwritten => format!("{}_kernel", card.name),
        Kernel::Verilog(kernel) if matches!(kernel.interface, Interface::Hls { .. }) => kernel.top.clone(),
        _ => return None,
    };
    let (mut arguments, mut pragmas) =
        (Vec::new(), String::from("#pragma HLS INTERFACE mode=ap_ctrl_hs port=return\n"));
    for (index, (operand, Attachment { port, partition })) in card.operands.iter().zip(&design.attachments).enumerate()
    {
        // An array that is both an input and an output is declared once, as the output.
        if design.attachments[index + 1..].iter().any(|later| later.port == *port) {
            continue;
        }
        arguments.push(array_argument(design, operand, port));
        pragmas += &format!("#pragma HLS INTERFACE mode=ap_memory port={port}\n");
        if let Some(partition) = partition {
            let (factor, dimension) = (partition.banks, operand.axes.len() - partition.own);
            pragmas +=
                &format!("#pragma HLS ARRAY_PARTITION variable={port} type=cyclic factor={factor} dim={dimension}\n");
        }
    }
    arguments.extend(card.params.iter().map(|param| format!("{} {}", c_type(param.element), param.name)));
    arguments.extend(
        card.axes
            .iter()
            .filter(|axis| axis.is_sized && !axis.is_fixed)
            .map(|axis| format!("uint32_t size_{}", axis.name)),
    );

    let mut body = String::new();
    let loops = Vec::from_iter(card.order.axes().take(card.rank()).map(|axis| &card.axes[axis]));
    for (depth, axis) in (1..).zip(loops.iter().rev()) {
        let (name, indent) = (&axis.name, "    ".repeat(depth));
        let size = if axis.is_sized && !axis.is_fixed { format!("size_{name}") } else { axis.tile.to_string() };
        body += &format!("{indent}for (uint32_t {name} = 0; {name} < {size}; {name}++) {{\n");
    }
    body += &format!(
        "#pragma HLS PIPELINE II=1\n{}// Your computation. Index 0 of an input is the start of its halo.\n",
        "    ".repeat(loops.len() + 1)
    );
    body.extend((1..=loops.len()).rev().map(|depth| format!("{}}}\n", "    ".repeat(depth))));

    let uses_half = card
        .operands
        .iter()
        .map(|operand| operand.format.scalar())
        .chain(card.params.iter().map(|param| param.element))
        .any(|element| element == Element::F16);
    let half = if uses_half { "#include <hls_half.h>\n" } else { "" };
    Some(format!(
        "// {}\n\n{half}#include <stdint.h>\n\nvoid {top}(\n    {}\n) {{\n{pragmas}\n{body}}}\n",
        banner(design),
        arguments.join(",\n    ")
    ))
}

fn array_argument(design: &Design, operand: &Operand, port: &str) -> String {
    let tile = operand.tile(design.card.tile());
    let channels = match operand.format {
        Format::Typed { channels, .. } if channels > 1 => Some(channels),
        _ => None,
    };
    let dimensions = tile[..operand.buffer_rank()].iter().rev().copied().chain(channels);
    let qualifier = if operand.direction == Direction::Input { "const " } else { "" };
    format!(
        "{qualifier}{} {port}{}",
        c_type(operand.format.scalar()),
        String::from_iter(dimensions.map(|size| format!("[{size}]")))
    )
}

fn c_type(element: Element) -> String {
    match element {
        Element::F16 => "half".into(),
        Element::F32 => "float".into(),
        Element::F64 => "double".into(),
        _ => format!("{}int{}_t", if element.is_signed() { "" } else { "u" }, 8 * element.bytes()),
    }
}
