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

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct KernelTable {
    pub(super) builtin: Option<Builtin>,
    pub(super) interface: Option<InterfaceName>,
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

    pub(super) fn check_keys(
        &self,
        interface: InterfaceName,
        card: &Card,
        attachments: &[Attachment],
    ) -> Result<(), Invalid> {
        use InterfaceName::{Hls, Host, Stream, Window};
        let has_module = self.builtin.is_none() && interface != Host;
        let keys = [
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
        ];
        let what =
            self.builtin.map_or(format!("a {interface} kernel"), |builtin| format!("the built-in {builtin} kernel"));
        if let Some((key, ..)) = keys.into_iter().find(|&(_, is_given, applies)| is_given && !applies) {
            return Err(Invalid::new(format!("kernel.{key}"), format!("{what} takes no {key}")));
        }
        match attachments.iter().position(|attachment| attachment.partition.is_some() && interface != Hls) {
            Some(operand) => Err(Invalid::new(
                format!("{}.partition", key_of(&card.operands[operand])),
                format!("{what} has no arrays to partition"),
            )),
            None => Ok(()),
        }
    }
}
