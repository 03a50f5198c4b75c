//! `tilewright run`.

mod files;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use tilewright_design::Design;
use tilewright_host::{Counters, Device, Event, Shape, with_scalar};
use tilewright_model::{Direction, KernelKind};
use tilewright_sim::{Options, Profile};

use self::files::Files;
use super::{Report, counters_json, share};
use crate::arguments::{self, DesignArguments, Named};
use crate::output_file::OutputFile;
use crate::{progress, tensor_file};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    design: DesignArguments,
    /// The .npy, PNG, JPEG or raw file of an input
    #[arg(long = "in", value_name = "NAME=FILE")]
    inputs: Vec<Named<PathBuf>>,
    /// The file to write an output to
    #[arg(long = "out", value_name = "NAME=FILE")]
    outputs: Vec<Named<PathBuf>>,
    /// A smaller tile than the design's
    #[arg(long, value_name = "x=N,y=N", value_delimiter = ',')]
    tile: Vec<Named<u32>>,
    /// The job's size, where no input file tells it
    #[arg(long, value_name = "x=N,y=N", value_delimiter = ',')]
    shape: Vec<Named<u32>>,
    /// Where to run
    #[arg(long, default_value = "sim", value_parser = ["sim"])]
    device: String,
    /// The simulated memory: near, ddr, pcie or hostile
    #[arg(long, default_value_t = Options::default().memory)]
    memory: Profile,
    /// The seed of the simulator's noise and stalls
    #[arg(long, default_value_t = Options::default().seed)]
    seed: u64,
    /// Write every signal to this VCD file
    #[arg(long, value_name = "FILE")]
    wave: Option<PathBuf>,
    /// Call it a hang when the bus has been idle for this many cycles
    #[arg(long, value_name = "N", default_value_t = Options::default().hang_cycles)]
    hang_cycles: u64,
}

/// Writes an output's file, once its job has ended.
type Saver = Box<dyn FnOnce() -> Result<OutputFile>>;

pub fn run(arguments: &Arguments) -> Result<Report> {
    let design = arguments.design.load()?;
    let card = &design.card;
    ensure!(
        card.kernel != KernelKind::Host,
        "{}: its kernel is your own program, which drives it through tilewright-host",
        arguments.design.design.display()
    );
    let tile = arguments::shape("--tile", &arguments.tile, card, |axis| Some(card.axes[axis].tile))?;
    let files = Files::read(card, arguments)?;
    files.check_job(card, tile)?;

    let wave = arguments.wave.as_deref().map(OutputFile::create).transpose()?;
    let options = Options {
        memory: arguments.memory,
        seed: arguments.seed,
        wave: wave.as_ref().map(|wave| wave.draft.path().into()),
        hang_cycles: arguments.hang_cycles,
        on_build: progress::announce_build,
        ..Options::default()
    };
    let device = tilewright_sim::open_with(&design, &options)?;
    let (event, savers) = submit(&device, files, tile)?;
    let counters = progress::wait(&device, &event);
    // The waveform of a job that failed is the one most wanted.
    drop((event, device));
    wave.map(OutputFile::commit).transpose()?;
    let counters = counters?;

    let drafts: Vec<_> = savers.into_iter().map(|save| save()).collect::<Result<_>>()?;
    drafts.into_iter().try_for_each(OutputFile::commit)?;
    Ok(report(&design, arguments.memory, &counters))
}

fn submit(device: &Device, files: Files, tile: Shape) -> Result<(Event, Vec<Saver>)> {
    let mut job = device.job().tile(tile);
    let mut savers: Vec<Saver> = Vec::new();
    for (operand, file) in device.card().operands.iter().zip(files.0) {
        with_scalar!(file.header.element, T => {
            let tensor = device.tensor::<T>(&file.header.shape)?;
            if operand.direction == Direction::Input {
                bytemuck::cast_slice_mut(tensor.write()?.as_slice_mut().expect("it is dense")).copy_from_slice(&file.bytes);
                job = job.input(&operand.name, &tensor);
            } else {
                job = job.output(&operand.name, &tensor);
                savers.push(Box::new(move || {
                    tensor_file::draft(&file.path, &file.header, bytemuck::cast_slice(tensor.read()?.as_slice().expect("it is dense")))
                }));
            }
        });
    }
    Ok((job.submit()?, savers))
}

fn report(design: &Design, memory: Profile, counters: &Counters) -> Report {
    let Counters { cycles, read_beats, write_beats, tiles, kernel_busy_cycles, .. } = *counters;
    let (clock_mhz, card) = (design.bus.clock_mhz, &design.card);
    let lines = vec![
        format!("tiles    {tiles}, {} buffering, {memory} memory", card.scheme),
        format!("cycles   {cycles}, or {:.3} ms at {clock_mhz} MHz", cycles as f64 / clock_mhz / 1000.0),
        format!("reads    {} of the bus, {read_beats} beats of {} bytes", share(read_beats, counters), card.word_bytes),
        format!("writes   {} of the bus, {write_beats} beats", share(write_beats, counters)),
        format!("kernel   {} busy", share(kernel_busy_cycles, counters)),
    ];
    Report::new(lines, counters_json(counters))
}
