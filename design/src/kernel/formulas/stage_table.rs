//! The `[stage.NAME]` tables.

use std::path::PathBuf;

use indexmap::IndexMap;
use serde::Deserialize;
use tilewright_formula::{Declared, External};
use tilewright_model::{Card, Element, OperandAxis, Padding};

use crate::error::{Invalid, in_range};
use crate::kernel::interface::InterfaceName;
use crate::kernel::literal::Literals;
use crate::kernel::table::KernelTable;
use crate::names;
use crate::operand::{HaloValue, MAX_CHANNELS, halo};
use crate::param::{self, Value};

/// The border of any stage, and the rest for one in Verilog.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct StageTable {
    pub(super) padding: Option<Padding>,
    pub(super) value: Option<Value>,
    element: Option<String>,
    channels: Option<u32>,
    #[serde(default)]
    pub(super) inputs: IndexMap<String, WindowTable>,
    interface: Option<InterfaceName>,
    top: Option<String>,
    sources: Option<Vec<PathBuf>>,
    #[serde(rename = "crate")]
    rust_crate: Option<PathBuf>,
    simulation_sources: Option<Vec<PathBuf>>,
    includes: Option<Vec<PathBuf>>,
    defines: Literals,
    parameters: Literals,
    lanes: Option<u32>,
    latency: Option<u32>,
    reset_each_job: Option<bool>,
}

/// One input of a stage in Verilog.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct WindowTable {
    from: Option<String>,
    halo: Option<HaloValue>,
    pub element: Option<String>,
}

pub(super) fn integer(key: &str, name: &str) -> Result<Element, Invalid> {
    let element = Some(param::element(key, name)?).filter(|element| !element.is_float());
    element.ok_or_else(|| Invalid::new(key, "formulas compute with integers, and have no floating point"))
}

pub(super) fn every_axis(card: &Card) -> Vec<OperandAxis> {
    (0..card.rank()).map(|axis| OperandAxis { axis, scale: 1 }).collect()
}

impl StageTable {
    /// Its keys of a `window` kernel.
    pub(super) fn kernel(&self) -> KernelTable {
        KernelTable {
            top: self.top.clone(),
            sources: self.sources.clone(),
            rust_crate: self.rust_crate.clone(),
            simulation_sources: self.simulation_sources.clone(),
            includes: self.includes.clone(),
            defines: self.defines.clone(),
            parameters: self.parameters.clone(),
            lanes: self.lanes,
            latency: self.latency,
            reset_each_job: self.reset_each_job,
            ..KernelTable::default()
        }
    }

    /// What the formulas know of it, if it is a stage in Verilog.
    pub(super) fn external(&self, name: &str, card: &Card) -> Result<Option<External>, Invalid> {
        let key = |field: &str| format!("stage.{name}.{field}");
        let has_type = self.element.is_some() || self.channels.is_some();
        if !has_type && self.inputs.is_empty() && self.interface.is_none() && self.kernel() == KernelTable::default() {
            return Ok(None);
        }
        names::check("stage", name)?;
        if self.interface.is_some_and(|interface| interface != InterfaceName::Window) {
            return Err(Invalid::new(key("interface"), "a stage has the window interface"));
        }
        if self.inputs.is_empty() {
            let problem = "a stage with more keys than padding and value is Verilog, and needs some, as in { src = { from = \"blur\", halo = 1 } }";
            return Err(Invalid::new(key("inputs"), problem));
        }
        let missing = || Invalid::new(key("element"), "it is missing: name the type of the module's result");
        let element = integer(&key("element"), self.element.as_deref().ok_or_else(missing)?)?;
        let channels = in_range(key("channels"), self.channels.unwrap_or(1), 1..=MAX_CHANNELS)? as usize;
        let window = |(port, window): (&String, &WindowTable)| {
            names::check(key("inputs"), port)?;
            let halo = halo(window.halo.as_ref(), &key(&format!("inputs.{port}.halo")), &every_axis(card), &card.axes)?;
            Ok((window.from.clone().unwrap_or_else(|| port.clone()), halo))
        };
        let windows = self.inputs.iter().map(window).collect::<Result<_, Invalid>>()?;
        Ok(Some(External { result: Declared { name: name.into(), element, channels }, windows }))
    }
}
