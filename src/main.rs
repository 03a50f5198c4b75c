//! The `tilewright` command: arguments, tensor files and printing.

mod arguments;
mod commands;
mod job_files;
mod output_file;
mod progress;
mod tensor_file;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use commands::{Report, bench, doctor, generate, new, run, synth, verify};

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
    /// Check that results do not depend on alignment, timing or tile size
    Verify(verify::Arguments),
    /// Write a design's Verilog, C header, SystemRDL and FuseSoC core
    Generate(generate::Arguments),
    /// Time the engine alone on a file of workloads
    Bench(bench::Arguments),
    /// Measure a design's area and clock rate
    Synth(synth::Arguments),
    /// Show which tools were found, and how to get the others
    Doctor,
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    let report = match cli.command {
        Command::New(arguments) => new::new(&arguments),
        Command::Verify(arguments) => verify::verify(&arguments),
        Command::Run(arguments) => run::run(&arguments),
        Command::Generate(arguments) => generate::generate(&arguments),
        Command::Bench(arguments) => bench::bench(&arguments),
        Command::Synth(arguments) => synth::synth(&arguments),
        Command::Doctor => Ok(doctor::doctor()),
    };
    match report.and_then(|report| print(&report, cli.json)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn print(report: &Report, json: bool) -> anyhow::Result<()> {
    let text = if json { format!("{:#}", report.json) } else { report.lines.join("\n") };
    match writeln!(io::stdout(), "{text}") {
        // A reader such as `head` has seen all that it wants.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => report.failure.as_ref().map_or(Ok(()), |failure| Err(anyhow::anyhow!("{failure}"))),
    }
}
