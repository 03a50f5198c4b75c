//! A kernel's files, and the ports that Verilator finds in them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;

use tilewright_eda::{EdaError, Library, Module, Port, SourceFiles, Sources, Warning, stub, verilog_of_crate};
use tilewright_model::{Card, PositionPort};

use super::files::{existing, verilog_files};
use super::literal::{Literal, literals};
use super::warnings::{check_values_hold, is_about_a_core, shown};
use super::wiring::Matcher;
use super::{FloatCore, Interface, KernelTable, Role, TileFact, Wiring, cores};
use crate::error::Invalid;
use crate::{Attachment, KernelCycles, names};

/// A module of the user's.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct VerilogKernel {
    /// Its name.
    pub top: String,
    /// The kind of ports that it has.
    pub interface: Interface,
    /// What each port is for.
    pub wiring: Wiring,
    /// Its Verilog parameters, each with a literal.
    pub parameters: Vec<(String, String)>,
    /// AMD's floating-point cores that it instantiates, and that no source defines.
    pub cores: Vec<FloatCore>,
    /// What a step costs it, if the design file says.
    pub cycles: Option<KernelCycles>,
    /// Whether it is reset before every job, and not only before the first and after a failure.
    pub resets_each_job: bool,
    /// Its sources as a simulator gets them.
    pub simulated: Arc<Sources>,
    /// Its files, less those for simulation only.
    pub files: SourceFiles,
    pub(crate) warnings: Vec<String>,
    synthesized: Result<Arc<Sources>, SynthesisError>,
}

/// Why a kernel that can be simulated has no sources for synthesis.
#[derive(Clone, Debug, Default, PartialEq, Eq, thiserror::Error)]
#[error("kernel.sources, as synthesis reads them: {0}")]
pub struct SynthesisError(String);

/// How much of a design to read.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reading {
    Whole,
    WithoutSources,
}

/// The sources for synthesis and those for simulation only, each expanded by itself.
pub(super) type ForSynthesis = Result<[Sources; 2], EdaError>;

impl VerilogKernel {
    /// Returns a kernel whose interface, wiring and data have yet to be set, and what is needed to set them.
    pub(super) fn read(
        table: &KernelTable,
        design_name: &str,
        folder: &Path,
    ) -> Result<(Self, Vec<Port>, ForSynthesis), Invalid> {
        let top = top_of(table, design_name)?;
        let parameters = literals("kernel.parameters", table.parameters.iter().flatten())?;
        let (files, of_crate) = source_files(table, &top, folder)?;
        let models = verilog_files("kernel.simulation_sources", &table.simulation_sources, folder)?;
        let with = |paths: Vec<PathBuf>| SourceFiles { files: paths, ..files.clone() };
        let (simulated, for_synthesis) = thread::scope(|scope| {
            let for_synthesis = scope.spawn(|| {
                let models = if models.is_empty() { Sources::default() } else { with(models.clone()).expand(false)? };
                Ok([files.expand(true)?, models])
            });
            let simulated = with([&models[..], &files.files].concat()).expand(false);
            (simulated, for_synthesis.join().expect("expanding does not panic"))
        });
        let simulated = simulated.map_err(in_sources)?;

        let defined = simulated.definitions();
        if let Some(file) = defined.get(design_name) {
            return Err(Invalid::new(
                "name",
                format!("the generated module takes this name, and {file} has a module `{design_name}` too"),
            ));
        }
        let mut cores = cores::described_beside(&files.files)?;
        cores.retain(|core| !defined.contains_key(&core.module));
        let mut kernel = Self {
            top,
            interface: Interface::Memory,
            wiring: Wiring::default(),
            parameters,
            cores,
            cycles: table.cycles,
            resets_each_job: table.reset_each_job.unwrap_or(false),
            simulated: simulated.into(),
            files,
            warnings: Vec::new(),
            synthesized: Err(SynthesisError::default()),
        };
        let (ports, warnings) =
            kernel.with_module(&kernel.simulated, |module| module.elaborate()).map_err(in_sources)?;
        let mut warnings = [of_crate, kernel.simulated.warnings.clone(), warnings].concat();
        warnings.retain(|warning| !is_about_a_core(warning, &kernel.cores));
        warnings.iter().try_for_each(|warning| check_values_hold(table, warning))?;
        kernel.warnings = shown(warnings, table.rust_crate.is_some() || kernel.is_from_vitis());
        Ok((kernel, ports, for_synthesis))
    }

    /// Takes its wiring from `matcher`, and notes on `card` how far it can count.
    pub(super) fn wire(&mut self, matcher: Matcher, card: &mut Card, lanes: u32) -> Result<(), Invalid> {
        self.wiring = matcher.finish()?;
        note_position_ports(card, self, lanes);
        if self.resets_each_job && [Role::Reset, Role::ResetLow].iter().all(|&role| self.wiring.port(role).is_none()) {
            return Err(Invalid::new(
                "kernel.reset_each_job",
                format!("{} has no reset port, such as `rst`", self.top),
            ));
        }
        Ok(())
    }

    /// Calls `work` with the kernel in `sources`, where AMD's cores are known by their ports only.
    fn with_module<R>(&self, sources: &Sources, work: impl FnOnce(Module) -> R) -> R {
        let mut sources = sources.clone();
        sources.append(&String::from_iter(self.cores.iter().map(|core| stub(&core.module, &core.ports()))));
        work(Module { sources: &sources, top: &self.top, parameters: &self.parameters })
    }

    /// A model of the kernel in `sources` with nothing around it, whose ports are those of its wiring.
    pub(super) fn alone(&self, sources: &Sources) -> Result<Library, EdaError> {
        let ports = Vec::from_iter(self.wiring.wires().map(|(port, _)| port.clone()));
        let clock = self.wiring.wires().position(|(_, role)| role == Role::Clock);
        self.with_module(sources, |module| module.model(&ports, clock))
    }

    /// Finds the files that the sources for synthesis read. A failure is kept for whoever asks for those sources.
    pub(super) fn gather_data(&mut self, for_synthesis: ForSynthesis, prefix: &str) {
        let gathered =
            for_synthesis.and_then(|[own, models]| own.with_data(prefix, &models, |whole| self.alone(whole)));
        self.synthesized = gathered.map(Arc::new).map_err(|error| SynthesisError(error.to_string()));
    }

    /// Its sources as a synthesizer gets them.
    pub fn synthesized(&self) -> Result<Sources, SynthesisError> {
        self.synthesized.clone().map(Arc::unwrap_or_clone)
    }

    pub(super) fn simulated_together<'a>(kernels: impl Iterator<Item = &'a Self>) -> Result<Option<Sources>, EdaError> {
        joined(kernels.map(|kernel| (*kernel.simulated).clone()).collect())
    }

    pub(super) fn synthesized_together<'a>(
        kernels: impl Iterator<Item = &'a Self>,
    ) -> Result<Option<Sources>, SynthesisError> {
        joined(kernels.map(Self::synthesized).collect::<Result<_, _>>()?)
            .map_err(|error| SynthesisError(error.to_string()))
    }

    /// Its sources, the files that they include, and its memory files. A file may be here under several names.
    pub fn paths(&self) -> Vec<PathBuf> {
        let expanded = self.synthesized.iter().chain([&self.simulated]).flat_map(|sources| sources.paths());
        self.files.files.iter().cloned().chain(expanded).collect()
    }

    /// Loaded bitstreams hold this, so what goes into it is spelled out, and changes only where the kernel does.
    pub(super) fn hash(&self, attachments: &[Attachment]) -> Option<[u8; 16]> {
        let mut facts = vec![self.top.clone()];
        facts.extend(BTreeSet::from_iter(self.parameters.iter().map(|(name, value)| format!("{name}={value}"))));
        facts.extend(attachments.iter().map(|Attachment { port, partition }| {
            partition.map_or(port.clone(), |partition| format!("{port}/{}/{}", partition.own, partition.banks))
        }));
        facts.extend(
            self.cores
                .iter()
                .map(|core| format!("{}/{}/{}/{}", core.module, core.operation as u8, core.bits, core.latency)),
        );
        if let Interface::Window { latency, .. } = self.interface {
            facts.push(format!("latency {latency}"));
        }
        facts.extend(self.resets_each_job.then(|| "reset_each_job".into()));
        Some(self.synthesized.as_ref().ok()?.hash(&facts.join("\n")))
    }

    /// Vitis names every state like this.
    pub(super) fn is_from_vitis(&self) -> bool {
        self.simulated.portable_text().contains("ap_ST_fsm_")
    }
}

fn joined(all: Vec<Sources>) -> Result<Option<Sources>, EdaError> {
    let mut all = all.into_iter();
    all.next().map(|first| all.try_fold(first, |before, next| before.joined(&next))).transpose()
}

fn note_position_ports(card: &mut Card, kernel: &VerilogKernel, lanes: u32) {
    for (index, axis) in card.axes.iter_mut().enumerate() {
        let ports = kernel.wiring.wires().filter_map(|(port, role)| {
            let lanes = match role {
                Role::Position(told) if told == index => Some(if index == 0 { lanes } else { 1 }),
                Role::Tile { axis: told, fact: TileFact::Origin, .. } if told == index => None,
                _ => return None,
            };
            Some(PositionPort {
                bits: port.bits,
                lanes,
                is_signed: kernel.simulated.has_signed_input(&kernel.top, &port.name),
            })
        });
        axis.position_port = ports.min_by_key(|port| (port.bits, !port.is_signed));
    }
}

fn in_sources(error: EdaError) -> Invalid {
    match error {
        EdaError::MissingModule(module) => Invalid::new("kernel.sources", cores::explain_missing(&module)),
        error => Invalid::from_tool("kernel.sources", error),
    }
}

fn top_of(table: &KernelTable, design_name: &str) -> Result<String, Invalid> {
    let default_top = table.rust_crate.as_ref().map(|_| format!("{design_name}_kernel"));
    let top = table
        .top
        .clone()
        .or(default_top)
        .ok_or_else(|| Invalid::new("kernel.top", "it is missing: name the kernel's module"))?;
    names::check_module("kernel.top", &top)?;
    if top == design_name {
        return Err(Invalid::new(
            "kernel.top",
            format!("{top:?} is also the design's name, which the generated module takes"),
        ));
    }
    Ok(top)
}

/// Also returns the warnings on a kernel's crate.
fn source_files(table: &KernelTable, top: &str, folder: &Path) -> Result<(SourceFiles, Vec<Warning>), Invalid> {
    // `` `ifdef `` asks whether a macro exists, whatever its value.
    let defines = table.defines.iter().flatten().filter(|(_, value)| !matches!(value, Literal::Flag(false)));
    let includes = table.includes.iter().flatten().map(|include| existing("kernel.includes", folder.join(include)));
    let mut files = SourceFiles {
        defines: literals("kernel.defines", defines)?
            .into_iter()
            .map(|(name, value)| format!("{name}={value}"))
            .collect(),
        files: verilog_files("kernel.sources", &table.sources, folder)?,
        includes: includes.collect::<Result<_, _>>()?,
        folder: folder.into(),
        given_names: table.parameters.iter().flatten().filter_map(|(_, value)| Some(value.string()?.into())).collect(),
    };
    let mut warnings = Vec::new();
    if let Some(path) = &table.rust_crate {
        let manifest = existing("kernel.crate", Path::new(".").join(folder).join(path).join("Cargo.toml"))?;
        let verilog = verilog_of_crate(&manifest.with_file_name(""), top);
        let (file, of_crate) = verilog.map_err(|error| Invalid::from_tool("kernel.crate", error))?;
        files.files.push(file);
        warnings = of_crate;
    }
    if files.files.is_empty() {
        return Err(Invalid::new("kernel.sources", format!("list the files that define {top}")));
    }
    Ok((files, warnings))
}
