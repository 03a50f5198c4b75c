//! A design as a model, and what each of that model's variables starts as.

use std::ffi::CString;
use std::fs::File;
use std::path::{self, Path};
use std::sync::{Arc, OnceLock};

use tilewright_design::Design;
use tilewright_eda::{Instance, Library, Model, Noise, Recording, Rtl, Start};
use tilewright_hdl::{Circuit, Instruments, Unknown};

use crate::{Options, Profile, SimError};

/// A design that has been compiled and loaded. Any number of simulators can start from it.
#[derive(Clone)]
pub struct Build {
    pub(crate) design: Arc<Design>,
    pub(crate) model: Library,
    recording: Option<Recording>,
    /// It is built when the first simulator that needs it starts.
    pub(crate) litedram: Arc<OnceLock<Library>>,
    /// Around a kernel of the user's, what the noise in each of the model's variables would mean in a result.
    /// `None` is a flag of the engine, which starts low as it does in an FPGA. Noise there would give the kernel a
    /// window or a beat before the first reset, and no board does that.
    pub(crate) unknowns: Option<Arc<[Option<Unknown>]>>,
}

impl Build {
    /// Builds `design` to suit the memory of `options`, or finds it in the cache. It can record what `options` ask for.
    pub fn new(design: &Design, options: &Options) -> Result<Self, SimError> {
        design.warnings().iter().for_each(|warning| (options.on_warning)(warning));
        let design = &options.memory.suit(design.clone());
        let is_users = design.kernel.modules().next().is_some();
        let instruments = Instruments { probe: options.records_timeline, unknowns: is_users };
        let build = Self::of_circuit(design, tilewright_hdl::generate_with(design, instruments)?, options)?;
        let unknowns = build.model.variables().iter().map(|variable| {
            Some(Unknown::at(design, &variable.path)).filter(|unknown| *unknown != Unknown::Idle || variable.bits > 1)
        });
        Ok(Self { unknowns: is_users.then(|| unknowns.collect()), ..build })
    }

    /// The same for any circuit with the design's ports, such as its synthesized netlist. All of it starts as noise, and
    /// its results are not checked for that.
    pub fn of_circuit(design: &Design, circuit: Circuit, options: &Options) -> Result<Self, SimError> {
        let recording = options.record.as_ref().map(|(recording, _)| *recording);
        let mut sources = design.kernel.simulated().unwrap_or_default();
        sources.append(&tilewright_hdl::core_models(design)?);
        let rtl = Rtl { top: &circuit.top, verilog: &circuit.verilog, sources: &sources };
        let model = Model { rtl, clock: &circuit.ports[0].name, ports: &circuit.ports, recording, is_optimized: true };
        Ok(Self {
            design: design.clone().into(),
            model: model.build(options.on_build)?,
            recording,
            litedram: Arc::default(),
            unknowns: None,
        })
    }

    /// The design that was built.
    pub fn design(&self) -> &Design {
        &self.design
    }

    pub(crate) fn has_probe(&self) -> bool {
        self.model.ports().iter().any(|port| port.name == tilewright_hdl::PROBE)
    }

    /// The instance whose results the user gets.
    pub(crate) fn start(&self, options: &Options) -> Result<Instance, SimError> {
        if self.recording != options.record.as_ref().map(|(recording, _)| *recording) {
            return Err(SimError::Load("a build records one thing always, or nothing".into()));
        }
        if options.memory == Profile::LiteDram && self.litedram.get().is_none() {
            let library = tilewright_eda::litedram(8 * self.design.card.word_bytes, options.on_build)?;
            self.litedram.get_or_init(|| library);
        }
        let record = options.record.as_ref().map(|(_, path)| record_path(path)).transpose()?;
        let noise = &|variable| self.unless_flag(variable, Noise::Random);
        Ok(self.model.start(Start { seed: options.seed, noise, is_silent: false, record: record.as_deref() }))
    }

    /// One that nobody hears of, with other `noise`.
    pub(crate) fn start_replica(&self, seed: u64, noise: impl Fn(usize) -> Noise) -> Instance {
        let noise = &|variable| self.unless_flag(variable, noise(variable));
        self.model.start(Start { seed, noise, is_silent: true, record: None })
    }

    fn unless_flag(&self, variable: usize, noise: Noise) -> Noise {
        if self.unknowns.as_ref().is_some_and(|unknowns| unknowns[variable].is_none()) { Noise::Zeros } else { noise }
    }
}

/// Verilator says nothing when it cannot write a file, so that is tried here first.
fn record_path(path: &Path) -> Result<CString, SimError> {
    // Verilator would run a name that starts with `|` as a command.
    let absolute = File::create(path).and_then(|_| path::absolute(path));
    let text = absolute.and_then(|path| Ok(CString::new(path.into_os_string().into_encoded_bytes())?));
    text.map_err(|cause| SimError::Record { path: path.into(), cause })
}
