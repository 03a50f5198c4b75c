//! The `tilewright` command: arguments, tensor files and printing.

mod arguments;
mod board;
mod commands;
mod hardware_files;
mod job_files;
mod measured;
mod output_file;
mod output_folder;
mod own_files;
mod progress;
mod run_report;
mod target;
mod tensor_file;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use commands::{Report, bench, descriptor, devices, doctor, generate, new, predict, run, serve, synth, tune, verify};

/// Generates a tiling DMA engine around a compute kernel, simulates it, and synthesizes it.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print the result as one JSON value
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Make a working accelerator to edit
    New(new::Arguments),
    /// Run one job on tensor files
    Run(run::Arguments),
    /// Check that results do not depend on alignment, timing, tile size or the job before
    Verify(verify::Arguments),
    /// Tell a job's cycles, traffic and block RAMs without building anything
    Predict(predict::Arguments),
    /// Find the tile, scheme and loop order that do a job soonest
    Tune(tune::Arguments),
    /// Write a design's Verilog, C header, SystemRDL and FuseSoC core
    Generate(generate::Arguments),
    /// Print the register writes that start a job, for a testbench or a driver of your own
    Descriptor(descriptor::Arguments),
    /// Time the engine alone on a file of workloads
    Bench(bench::Arguments),
    /// Measure a design's area and clock rate, or build it for a board
    Synth(synth::Arguments),
    /// List the cards on this machine
    Devices,
    /// Offer a design to a virtual machine as a vfio-user PCI device
    Serve(serve::Arguments),
    /// Show which tools and cards were found, and how to mend what is missing
    Doctor(doctor::Arguments),
    /// Print the script that completes these commands in a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    let report = match cli.command {
        Command::New(arguments) => new::new(&arguments),
        Command::Verify(arguments) => verify::verify(&arguments),
        Command::Run(arguments) => run::run(&arguments),
        Command::Predict(arguments) => predict::predict(&arguments),
        Command::Tune(arguments) => tune::tune(&arguments),
        Command::Generate(arguments) => generate::generate(&arguments),
        Command::Descriptor(arguments) => descriptor::descriptor(&arguments),
        Command::Bench(arguments) => bench::bench(&arguments),
        Command::Synth(arguments) => synth::synth(&arguments),
        Command::Devices => Ok(devices::devices()),
        Command::Serve(arguments) => serve::serve(&arguments),
        Command::Doctor(arguments) => doctor::doctor(&arguments),
        Command::Completions { shell } => Ok(completions(shell)),
    };
    match report.and_then(|report| print(&report, cli.json)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn completions(shell: clap_complete::Shell) -> Report {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "tilewright", &mut script);
    let script = String::from_utf8_lossy(&script).into_owned();
    Report::new(vec![script.clone()], script.into())
}

fn print(report: &Report, json: bool) -> anyhow::Result<()> {
    let text = if json { format!("{:#}", report.json) } else { report.lines.join("\n") };
    match writeln!(io::stdout(), "{text}") {
        // A reader such as `head` has seen all that it wants.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => report.failure.as_ref().map_or(Ok(()), |failure| Err(anyhow::anyhow!("{failure}"))),
    }
}
