//! The keys of the `[kernel]` table, and which of them go together.

use std::path::PathBuf;

use serde::Deserialize;
use tilewright_model::{Card, KernelKind};

use super::Builtin;
use super::interface::InterfaceName;
use super::literal::Literals;
use crate::error::Invalid;
use crate::operand::key_of;
use crate::{Attachment, KernelCycles};

#[derive(Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct KernelTable {
    pub(super) builtin: Option<Builtin>,
    pub(super) interface: Option<InterfaceName>,
    pub(super) formulas: Option<String>,
    pub(super) formulas_file: Option<PathBuf>,
    pub(super) top: Option<String>,
    pub(super) sources: Option<Vec<PathBuf>>,
    #[serde(rename = "crate")]
    pub(super) rust_crate: Option<PathBuf>,
    pub(super) simulation_sources: Option<Vec<PathBuf>>,
    pub(super) includes: Option<Vec<PathBuf>>,
    pub(super) defines: Literals,
    pub(super) parameters: Literals,
    pub(super) lanes: Option<u32>,
    pub(super) latency: Option<u32>,
    pub(super) stray_reads: Option<bool>,
    pub(super) reset_each_job: Option<bool>,
    pub(super) cycles: Option<KernelCycles>,
}

impl KernelTable {
    pub fn kind(&self) -> KernelKind {
        match (self.builtin, self.interface) {
            (Some(Builtin::Copy), _) => KernelKind::Copy,
            (_, Some(InterfaceName::Host)) => KernelKind::Host,
            _ => KernelKind::Hardware,
        }
    }

    /// Each key but those of formulas, and whether it is given and applies to a kernel with `interface`.
    fn keys(&self, interface: InterfaceName, has_module: bool) -> [(&'static str, bool, bool); 12] {
        use InterfaceName::{Hls, Stream, Window};
        [
            ("top", self.top.is_some(), has_module),
            ("sources", self.sources.is_some(), has_module),
            ("crate", self.rust_crate.is_some(), has_module),
            ("simulation_sources", self.simulation_sources.is_some(), has_module),
            ("includes", self.includes.is_some(), has_module),
            ("defines", self.defines.is_some(), has_module),
            ("parameters", self.parameters.is_some(), has_module),
            ("lanes", self.lanes.is_some(), matches!(interface, Window | Stream | Hls)),
            ("latency", self.latency.is_some(), has_module && interface == Window),
            ("stray_reads", self.stray_reads.is_some(), interface == Hls),
            ("reset_each_job", self.reset_each_job.is_some(), has_module),
            ("cycles", self.cycles.is_some(), has_module && interface != Window),
        ]
    }

    pub(super) fn check_keys_of_formulas(&self) -> Result<(), Invalid> {
        let kinds = [("builtin", self.builtin.is_some(), false), ("interface", self.interface.is_some(), false)];
        refuse_keys(kinds.into_iter().chain(self.keys(InterfaceName::Window, false)), "a kernel with formulas")
    }

    pub(super) fn check_keys(
        &self,
        interface: InterfaceName,
        card: &Card,
        attachments: &[Attachment],
    ) -> Result<(), Invalid> {
        use InterfaceName::{Hls, Host};
        let has_module = self.builtin.is_none() && interface != Host;
        let what =
            self.builtin.map_or(format!("a {interface} kernel"), |builtin| format!("the built-in {builtin} kernel"));
        refuse_keys(self.keys(interface, has_module), &what)?;
        match attachments.iter().position(|attachment| attachment.partition.is_some() && interface != Hls) {
            Some(operand) => Err(Invalid::new(
                format!("{}.partition", key_of(&card.operands[operand])),
                format!("{what} has no arrays to partition"),
            )),
            None => Ok(()),
        }
    }
}

fn refuse_keys(keys: impl IntoIterator<Item = (&'static str, bool, bool)>, what: &str) -> Result<(), Invalid> {
    let stray = keys.into_iter().find(|&(_, is_given, applies)| is_given && !applies);
    stray.map_or(Ok(()), |(key, ..)| Err(Invalid::new(format!("kernel.{key}"), format!("{what} takes no {key}"))))
}
