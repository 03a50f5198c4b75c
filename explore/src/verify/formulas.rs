//! What formulas must give, by their interpreter.

use tilewright_design::Design;
use tilewright_host::Number;
use tilewright_model::Direction;
use tilewright_sim::Array;

use super::case::Case;
use super::compare::Tolerance;
use super::inputs::Data;

fn whole(number: Number) -> i128 {
    match number {
        Number::Whole(whole) => whole,
        Number::Real(real) => real as i128,
    }
}

/// For each output of formulas, where `found` differs from what they mean, if it does.
pub(super) fn miscompiled(design: &Design, case: &Case, data: &Data, found: &[Array]) -> Vec<Option<String>> {
    let outputs = design
        .card
        .operands_going(Direction::Output)
        .zip(found)
        .zip(interpreted(design, case, data).unwrap_or_default());
    let differences = outputs.map(|(((_, output), found), wanted)| {
        let (place, found, wanted) = Tolerance::default().first_difference(found, &wanted)?;
        Some(format!(
            "{}{place:?} is {found}, but its formula gives {wanted}, which is a fault of Tilewright's",
            output.name
        ))
    });
    differences.collect()
}

/// An array for each output, if the kernel is formulas.
fn interpreted(design: &Design, case: &Case, data: &Data) -> Option<Vec<Array>> {
    let program = &design.kernel.formulas()?.program;
    let (inputs, outputs) = data.arrays.split_at(design.card.operands_going(Direction::Input).count());
    let inputs = inputs.iter().map(|array| array.numbers().map(whole).collect()).collect();
    let tensors = program.interpret(case.extent, inputs, &Vec::from_iter(data.params.iter().copied().map(whole)));
    let array = |(Array { header, .. }, &tensor): (&Array, &usize)| {
        let bytes = tensors[tensor]
            .iter()
            .flat_map(|value| value.to_le_bytes().into_iter().take(header.element.bytes() as usize));
        Array { header: header.clone(), bytes: bytes.collect() }
    };
    Some(outputs.iter().zip(&program.outputs).map(array).collect())
}
