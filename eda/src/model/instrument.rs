//! Edits Verilator's C++ so that it calls `hooks.h` where a macro cannot make it.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::{Deserialize, Serialize};

use super::names::demangled;

static NOISE: LazyLock<Regex> = LazyLock::new(|| {
    let function = r"^\S.*? Vdut_(?<class>\w+?)___(?:ctor|eval|stl|ico|act|nba)\w*\(.*\{$";
    let variable = r"vlSelf(?:->|Ref\.)(?:__PVT__)?(?<NAME>\w+)(?<NAME_index>\[)?";
    let call = r"VL_(?:SCOPED_)?RAND_RESET(?:_ASSIGN)?_";
    let narrow = format!(r"(?:{}[^;]*?)?{call}(?<size>[IQ])\((?<bits>\d+)", variable.replace("NAME", "narrow"));
    let wide = format!(r"{call}W\((?<wide_bits>\d+)(?:,\s*{})?", variable.replace("NAME", "wide"));
    Regex::new(&format!("(?m){function}|{narrow}|{wide}")).expect("it is valid")
});
/// The second group matches the loops of Verilator's scheduler, which always end and run in every cycle.
static LOOP: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^( +(?:\} )?while \()(\(\d+U >=? n\)|(?:vlSelf(?:->|Ref\.))?__V\w+Continue)?")
        .expect("it is valid")
});
static DIVISION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\b(VL_(?:MOD)?DIVS?_(?:III|QQQ))\(").expect("it is valid"));
/// The first line of a function that Verilator has not inlined, as it cannot with one that calls itself.
static FUNCTION: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?m)^\S.*__VnoInFunc_.*\{$").expect("it is valid"));
/// The functions that fill the variables with noise and first settle the logic. They are long, and run once.
static START_UP: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^VL_ATTR_COLD (void Vdut_[0-9A-Za-z_]+___(?:ctor_var_reset|stl_))").expect("it is valid")
});
const INITIAL_BLOCKS: &str = "Vdut___024root___eval_initial(&(vlSymsp->TOP));";

/// Something in a model that starts as noise.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Variable {
    /// Its name after those of its instances, such as `top.kernel.sum`. Verilator keeps some modules apart from their
    /// instances, and a path in one of those starts with the module's name.
    pub path: String,
    /// Its width, or that of its words.
    pub bits: u32,
    /// What it is.
    pub kind: VariableKind,
}

/// What a [`Variable`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum VariableKind {
    /// A register, or a wire that nothing drives.
    Signal,
    /// An array.
    Memory,
    /// An `x` in the instance of the path, which is also what an index out of range gives.
    Unknown,
    /// Every `x` in a memory file.
    UnknownInFile,
    /// Every quotient or remainder of a division by zero.
    DivisionByZero,
}

/// Returns the new text, and its variables in the order of the numbers that it calls them by.
pub(super) fn instrument(cpp: &str) -> (String, Vec<Variable>) {
    // `hooks.h` and the shim know these two by their numbers.
    let nameless = [VariableKind::UnknownInFile, VariableKind::DivisionByZero];
    let mut variables = Vec::from(nameless.map(|kind| Variable { path: String::new(), bits: 64, kind }));
    let mut module = String::new();
    let cpp = NOISE.replace_all(cpp, |found: &Captures| {
        if let Some(class) = found.name("class") {
            module = if class.as_str() == "__024root" { String::new() } else { module_of(class.as_str()) + "." };
            return found[0].to_owned();
        }
        let variable = variable(found, &module);
        let number = variables.iter().rposition(|known| *known == variable).unwrap_or_else(|| {
            variables.push(variable);
            variables.len() - 1
        });
        let (before, call) = found[0].split_at(found[0].rfind("VL_").expect("the pattern has it"));
        let (size, arguments) =
            (found.name("size").map_or("W", |size| size.as_str()), &call[call.find('(').unwrap_or(0) + 1..]);
        format!("{before}tilewright::noise_{size}({number}, {arguments}")
    });
    let cpp = LOOP.replace_all(&cpp, |found: &Captures| match found.get(2) {
        Some(_) => found[0].to_owned(),
        None => format!("{}tilewright::count_iteration(), ", &found[1]),
    });
    let cpp = DIVISION.replace_all(&cpp, "TILEWRIGHT_DIVIDE($1, ");
    let cpp = FUNCTION.replace_all(&cpp, "$0 const tilewright::Call call;");
    let cpp = START_UP.replace_all(&cpp, "TILEWRIGHT_UNOPTIMIZED $1");
    (cpp.replace(INITIAL_BLOCKS, &format!("{INITIAL_BLOCKS} tilewright::current->checks_enabled = false;")), variables)
}

/// Verilator adds the values of a module's parameters to the name of its class.
fn module_of(class: &str) -> String {
    let is_suffix = |&(start, _): &(usize, &str)| class[start + 2..].starts_with(char::is_alphabetic);
    demangled(&class[..class.match_indices("__").find(is_suffix).map_or(class.len(), |(start, _)| start)])
}

fn variable(found: &Captures, module: &str) -> Variable {
    let either = |narrow, wide| found.name(narrow).or(found.name(wide)).map(|text| text.as_str());
    let name = either("narrow", "wide").unwrap_or("__Vxrand");
    let (name, kind) = match (name.split_once("__Vxrand"), either("narrow_index", "wide_index")) {
        (Some((instance, _)), _) => (instance, VariableKind::Unknown),
        (None, Some(_)) => (name, VariableKind::Memory),
        (None, None) => (name, VariableKind::Signal),
    };
    let path = format!("{module}{}", demangled(name)).trim_end_matches('.').into();
    Variable { path, bits: either("bits", "wide_bits").and_then(|bits| bits.parse().ok()).unwrap_or(0), kind }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn noise_is_named_as_either_version_of_verilator_writes_it() {
        let (cpp, variables) = instrument(
            "VL_ATTR_COLD void Vdut___024root___ctor_var_reset(Vdut___024root* vlSelf) {
    vlSelf->a__DOT__k__DOT__sum = VL_SCOPED_RAND_RESET_I(8, __VscopeHash, 1ull);
    vlSelf->a__DOT__k__DOT____Vxrand_h9__0 = (0xffU
                                              & VL_RAND_RESET_I(8));
VL_ATTR_COLD void Vdut_rom__Fz1___ctor_var_reset(Vdut_rom__Fz1* vlSelf) {
        VL_RAND_RESET_W(100, vlSelf->__PVT__words[__Vi0]);",
        );
        let found =
            Vec::from_iter(variables[2..].iter().map(|variable| (&*variable.path, variable.bits, variable.kind)));
        let expected = [
            ("a.k.sum", 8, VariableKind::Signal),
            ("a.k", 8, VariableKind::Unknown),
            ("rom.words", 100, VariableKind::Memory),
        ];
        assert_eq!(found, expected);
        assert!(
            cpp.contains("sum = tilewright::noise_I(2, 8, __V")
                && cpp.contains("noise_W(4, 100, vlSelf->__PVT__words[")
        );
    }
}
