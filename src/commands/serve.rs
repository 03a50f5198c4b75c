//! `tilewright serve`.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;
use tilewright_sim::{Profile, Simulator};

use super::Report;
use crate::arguments::{DesignArguments, SimArguments};
use crate::output_file::OutputFile;
use crate::own_files::OwnFiles;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    design: DesignArguments,
    /// The UNIX socket to make, for QEMU's vfio-user-pci
    #[arg(long, value_name = "PATH")]
    socket: PathBuf,
    /// The timing of the machine's memory, as the engine sees it
    #[arg(long, default_value_t = Profile::Pcie)]
    memory: Profile,
    #[command(flatten)]
    sim: SimArguments,
}

pub fn serve(arguments: &Arguments) -> Result<Report> {
    let design = arguments.design.load()?;
    OwnFiles::of_design(&arguments.design.design, &design)?
        .writing("--socket", Some(&arguments.socket))?
        .writing("--wave", arguments.sim.wave.as_deref())?;
    let (options, wave) = arguments.sim.options(arguments.memory)?;
    let simulator = Simulator::new(&design, &options)?;
    let announce = || eprintln!("Waiting for a virtual machine at {}.", arguments.socket.display());
    #[cfg(all(target_os = "linux", target_pointer_width = "64"))]
    let served = tilewright_sim::serve(&simulator, &arguments.socket, announce).map_err(anyhow::Error::from);
    #[cfg(not(all(target_os = "linux", target_pointer_width = "64")))]
    let served = Err(anyhow::anyhow!("vfio-user needs 64-bit Linux"));

    let counters = simulator.bus_counters();
    drop(simulator);
    wave.map(OutputFile::commit).transpose()?;
    served?;
    Ok(Report::new(
        vec![format!(
            "The machine has left, after {} beats were read and {} written.",
            counters.read_beats, counters.write_beats
        )],
        json!({ "cycles": counters.cycles, "read_beats": counters.read_beats, "write_beats": counters.write_beats }),
    ))
}
