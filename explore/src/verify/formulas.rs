//! What formulas must give, by their interpreter.

use tilewright_design::{Design, FormulaKernel};
use tilewright_formula::{Contents, Source};
use tilewright_host::Number;
use tilewright_model::Direction;
use tilewright_sim::{Array, SimError};

use super::case::Case;
use super::compare::Tolerance;
use super::inputs::Data;

/// An output that is not what its formulas mean.
pub(super) struct Miscompiled {
    /// Its place among the outputs.
    pub output: usize,
    pub words: String,
}

fn whole(number: Number) -> i128 {
    match number {
        Number::Whole(whole) => whole,
        Number::Real(real) => real as i128,
    }
}

/// Compares each output of formulas with `found`.
pub(super) fn miscompiled(
    design: &Design,
    case: &Case,
    data: &Data,
    found: &[Array],
) -> Result<Vec<Miscompiled>, SimError> {
    let Some(kernel) = design.kernel.formulas() else { return Ok(Vec::new()) };
    let inputs = design.card.operands_going(Direction::Input).count();
    let contents = interpreted(kernel, case, data, inputs)?;
    let differences = found.iter().zip(&kernel.program.outputs).enumerate().filter_map(|(output, (found, &tensor))| {
        let scalars = contents.tensors[tensor].iter();
        let bytes =
            scalars.flat_map(|value| value.to_le_bytes().into_iter().take(found.header.element.bytes() as usize));
        let wanted = Array { header: found.header.clone(), bytes: bytes.collect() };
        let (place, found, wanted) = Tolerance::default().first_difference(found, &wanted)?;
        let reference = match kernel.verilog_stage(tensor) {
            Some(_) => {
                format!("its module alone gives {wanted}, so it likely keeps something from one window to the next")
            }
            None => format!("its formula gives {wanted}"),
        };
        Some(Miscompiled {
            output,
            words: format!("{}{place:?} is {found}, but {reference}", kernel.program.tensors[tensor].name),
        })
    });
    Ok(differences.collect())
}

fn interpreted<'a>(
    kernel: &'a FormulaKernel,
    case: &Case,
    data: &Data,
    inputs: usize,
) -> Result<Contents<'a>, SimError> {
    let inputs = data.arrays[..inputs].iter().map(|array| array.numbers().map(whole).collect()).collect();
    let params = data.params.iter().copied().map(whole).collect();
    let (program, mut contents) = (&kernel.program, Contents::new(&kernel.program, case.extent, inputs, params));
    for stage in program.needed_tensors().into_iter().filter(|&stage| program.tensors[stage].source != Source::Input) {
        match kernel.verilog_stage(stage) {
            Some(verilog) => verilog.simulate(program, &mut contents)?,
            None => contents.interpret(stage),
        }
    }
    Ok(contents)
}
