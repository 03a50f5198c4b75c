//! What is synthesized.

use anyhow::Result;
use tilewright_design::Design;
use tilewright_eda::{Rtl, Sources};
use tilewright_hdl::Circuit;

/// A design's Verilog, as synthesis reads it.
pub(super) struct Hardware {
    pub circuit: Circuit,
    sources: Sources,
    /// Said if our models stand in for AMD's cores.
    pub note: Option<String>,
}

impl Hardware {
    pub fn new(design: &Design, circuit: Circuit) -> Result<Self> {
        let mut sources = design.kernel.synthesized()?.unwrap_or_default();
        let models = tilewright_hdl::core_models(design)?;
        sources.append(&models);
        let note = (!models.is_empty()).then(|| "Tilewright's models stand in for AMD's floating-point cores.".into());
        Ok(Self { circuit, sources, note })
    }

    pub fn rtl(&self) -> Rtl<'_> {
        Rtl { top: &self.circuit.top, verilog: &self.circuit.verilog, sources: &self.sources }
    }
}
