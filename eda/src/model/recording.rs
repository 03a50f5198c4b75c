//! What a simulation can write to a file.

/// What a simulation can write to a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recording {
    /// Every signal, as VCD.
    Wave,
    /// How often each line ran, as `verilator_coverage` reads it.
    Coverage,
}

impl Recording {
    /// Verilator's flag, its macro, and its part of Verilator's library.
    pub(super) fn names(self) -> [&'static str; 3] {
        match self {
            Self::Wave => ["--trace", "-DVM_TRACE=1", "verilated_vcd_c"],
            Self::Coverage => ["--coverage-line", "-DVM_COVERAGE=1", "verilated_cov"],
        }
    }
}
