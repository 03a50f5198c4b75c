//! `predict` against the simulator and against Yosys, and `tune` against trying everything.

use std::fs;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use fastrand::Rng;
use rayon::prelude::*;
use tilewright_design::{Block, Design, Tiling, Timing};
use tilewright_explore::predict::{Memory, Predictor, kernel_cycles};
use tilewright_explore::tune::{Space, Trial};
use tilewright_host::{Halo, Shape};
use tilewright_model::{Axis, Plan, Scheme};
use tilewright_sim::{Array, Header, Options, Profile};

use crate::area::designs_for_ecp5;
use crate::kernels::{EXAMPLES, FORMULAS, load};
use crate::support::{arrays, in_project, json_of, median, number, open, run_job, table, tilewright};

const STEADY_JOBS: usize = 200;
const DRAM_JOBS: usize = 60;
/// The model's constants come from the hardware's stages and from LiteDRAM's source, and none was fitted to a job.
const SEED: u64 = 2027;

fn random_memory(rng: &mut Rng) -> Profile {
    let own = Timing { latency: rng.u32(1..400), open_bursts: 1 << rng.u32(1..8), burst_cycles: rng.u32(..4) };
    Profile::STEADY.get(rng.usize(..4)).copied().unwrap_or(Profile::Described(own))
}

/// Up to `most`, with each order of magnitude as likely as another.
fn up_to(most: u32, rng: &mut Rng) -> u32 {
    f64::from(most + 1).powf(rng.f64()) as u32
}

fn random_tile(axis: &Axis, is_raw: bool, rng: &mut Rng) -> u32 {
    if is_raw {
        up_to(96, rng)
    } else if axis.is_fixed || axis.is_whole || rng.bool() {
        axis.tile
    } else {
        up_to(axis.tile, rng).next_multiple_of(axis.multiple)
    }
}

/// Runs a job of random size, tile and alignment. A raw design also gets a random element and halo.
fn random_job(design: &Design, memory: Profile, rng: &mut Rng) -> Result<(Plan, tilewright_host::Counters)> {
    let (card, device) = (&design.card, open(design, memory)?);
    let is_raw = card.operands[0].format.element_bytes().is_none();
    loop {
        let tile = Shape::from_fn(|axis| card.axes.get(axis).map_or(1, |axis| random_tile(axis, is_raw, rng)));
        let extent = Shape::from_fn(|axis| match card.axes.get(axis) {
            Some(_) if card.sweeps_strips => up_to(if axis == 0 { 5000 } else { 1000 }, rng),
            Some(named) if !named.is_whole => tile[axis] * (up_to(40, rng) - 1) + rng.u32(1..=tile[axis]),
            _ => tile[axis],
        });
        if extent.iter().map(|&size| u64::from(size)).product::<u64>() > 400_000 {
            continue;
        }
        let (mut inputs, is_scattered) = (arrays(design, extent)?, rng.bool());
        if is_raw {
            let channels = rng.usize(1..=6);
            inputs =
                Vec::from_iter(inputs.into_iter().map(|array| {
                    Header { shape: [array.header.shape, vec![channels]].concat(), ..array.header }.blank()
                }));
        }
        let (params, halo) =
            (card.params.iter().map(|_| Some(1.into())), Halo::uniform(rng.usize(1..=3), rng.u32(..3)));
        let job = Array::job(&device, &inputs, params, is_scattered.then_some(&mut *rng))?.0.tile(tile);
        let job = if is_raw { job.halo("src", halo) } else { job };
        if let Ok(job) = job.count_activity().prepare() {
            return Ok((job.plan().clone(), job.submit()?.wait(Duration::MAX)?));
        }
    }
}

fn without_blocks(design: &Design) -> Result<Design> {
    Ok(design.with_tiling(Tiling { block: Block::Off, ..design.tiling() })?)
}

/// An example of `cross` on tiles of 64 × 32, in place of its strips.
fn tiled(example: &str) -> Result<Design> {
    let text = fs::read_to_string(in_project(&format!("examples/{example}.toml")))?;
    Ok(text.replace(r#"axes = ["x", "y"]"#, "tile = { x = 64, y = 32 }").parse()?)
}

pub fn prediction() -> Result<String> {
    let [engine, dram] = ["engine", "dram"].map(|name| Design::load(in_project(&format!("benches/{name}.toml"))));
    let (engine, dram, cross) = (engine?, dram?, tiled("cross/design")?);
    let mut steady: Vec<_> = EXAMPLES.iter().map(|(example, ..)| load(example)).collect::<Result<_>>()?;
    for scheme in Scheme::ALL {
        steady.extend([engine.clone().with_scheme(scheme)?, cross.clone().with_scheme(scheme)?]);
    }
    steady.push(dram.clone());
    let with_blocks = [dram, cross.clone(), load("gemm/design")?, load("threshold/design")?];
    let with_strips = [load("cross/design")?, load("heat3d/design")?];
    let formulas: Vec<_> = FORMULAS.iter().map(|(example, ..)| load(example)).collect::<Result<_>>()?;
    let with_neither = [engine.clone().with_scheme(Scheme::Simplex)?, engine, without_blocks(&cross)?];

    let rng = &mut Rng::with_seed(std::env::var("SEED").map_or(Ok(SEED), |seed| seed.parse())?);
    let rows = [
        format!("Steady | {}", errors(&steady, STEADY_JOBS, random_memory, rng)?),
        format!("LiteDRAM, blocks | {}", errors(&with_blocks, DRAM_JOBS, |_| Profile::LiteDram, rng)?),
        format!("LiteDRAM, strips | {}", errors(&with_strips, DRAM_JOBS, |_| Profile::LiteDram, rng)?),
        format!("LiteDRAM, `block = false` | {}", errors(&with_neither, DRAM_JOBS, |_| Profile::LiteDram, rng)?),
        format!("Steady, formulas | {}", errors(&formulas, DRAM_JOBS, random_memory, rng)?),
    ];
    Ok(table("Memory | Jobs | Beats exact | Cycles within 1% | 3% | 10% | Worst | Median and longest time", rows))
}

/// The cells of a row, for so many random `jobs` on each of `designs` in turn.
fn errors(designs: &[Design], jobs: usize, memory: fn(&mut Rng) -> Profile, rng: &mut Rng) -> Result<String> {
    let kernels: Vec<_> =
        designs.par_iter().map(|design| kernel_cycles(design, &Options::default())).collect::<Result<_, _>>()?;
    let (mut errors, mut milliseconds, mut exact) = (Vec::new(), Vec::new(), 0);
    for (design, &(kernel, _)) in designs.iter().zip(&kernels).cycle().take(jobs) {
        let memory = memory(rng);
        let (plan, counters) = random_job(design, memory, rng)?;
        let (start, activity) = (Instant::now(), counters.activity.context("the job asked for its activity")?);
        let predicted = Predictor::new(design, kernel, Memory::of(memory).context("it is not random")?)?.predict(&plan);
        milliseconds.push(1e3 * start.elapsed().as_secs_f64());
        let is_exact = (predicted.read_beats, predicted.write_beats) == (activity.read_beats, activity.write_beats);
        let error = 100.0 * (predicted.cycles as f64 / counters.cycles as f64 - 1.0);
        if error.abs() > 3.0 || !is_exact {
            let (card, rank) = (&design.card, design.card.rank());
            let (extent, tile) = (&plan.region.shape[..rank], &plan.tile[..rank]);
            eprintln!("{error:+.1}%: {}, {}, {extent:?} in tiles of {tile:?}, on {memory}", card.name, card.scheme);
        }
        exact += usize::from(is_exact);
        errors.push(error.abs());
    }
    let within = |percent: f64| errors.iter().filter(|&&error| error <= percent).count();
    let most = |values: &[f64]| values.iter().copied().fold(0.0, f64::max);
    Ok(format!(
        "{jobs} | {exact} | {} | {} | {} | {:.1}% | {:.2} ms, {:.1} ms",
        within(1.0),
        within(3.0),
        within(10.0),
        most(&errors),
        median(milliseconds.clone()),
        most(&milliseconds)
    ))
}

pub fn block_rams() -> Result<String> {
    let folder = tempfile::tempdir()?;
    let (designs, mut misses) = (designs_for_ecp5(folder.path())?, Vec::new());
    for (name, path, _) in &designs {
        let counted =
            number(&json_of(tilewright().arg("synth").arg(path).args(["--part=ecp5-85f", "--area-only"]))?, "bram");
        let predicted = tilewright_explore::predict::block_rams(&Design::load(path)?)?;
        misses.extend(
            (predicted as f64 != counted)
                .then(|| format!(" For {name} it is {predicted}, and Yosys counts {counted}.")),
        );
    }
    let (all, misses, equal) = (designs.len(), misses.concat(), designs.len() - misses.len());
    Ok(format!("The predicted block RAMs equal Yosys's count for {equal} of the {all} ECP5 designs below.{misses}\n"))
}

pub fn tuning() -> Result<String> {
    let (tiles, strips) = (tiled("cross/rgb")?, load("cross/rgb")?);
    let space = |sizes: [&[u32]; 2], schemes: &[Scheme]| Space {
        sizes: sizes.map(Vec::from).into(),
        schemes: schemes.into(),
        ..Space::of(&tiles, Shape::default())
    };
    let height = strips.card.tile()[1];
    let rows = [
        searches("Tiles on ddr", tiles.clone(), Profile::Ddr, space([&[32, 64, 128], &[4, 16]], &Scheme::ALL), 16)?,
        searches(
            "Tiles on LiteDRAM",
            tiles.clone(),
            Profile::LiteDram,
            space([&[32, 128], &[8]], &[Scheme::Simplex]),
            32,
        )?,
        searches(
            "Strips on LiteDRAM",
            strips,
            Profile::LiteDram,
            space([&[64, 96, 128, 160, 226, 451], &[height]], &[Scheme::Double]),
            20,
        )?,
    ];
    Ok(table("Job | Block RAMs | Search | Simulators built | Cycles of its best | Seconds", rows.concat()))
}

/// Each search starts with an empty cache, but for Verilator's own library and LiteDRAM.
fn searches(title: &str, mut design: Design, memory: Profile, space: Space, budget: u64) -> Result<[String; 2]> {
    let (options, run) = (Options { memory, ..Options::default() }, fastrand::u32(..));
    let inputs = arrays(&design, [451, 300].into())?;
    let headers = Vec::from_iter(inputs.iter().map(|array| array.header.clone()));

    // A new name is a new entry of the cache.
    design.card.name = format!("tuned{run}");
    let start = Instant::now();
    let predictor = Predictor::new(&design, Default::default(), Memory::of(memory).context("it is not random")?)?;
    let candidates = space.search(&predictor, &Header::job(&design.card, &headers)?, budget)?;
    let confirmed = Trial::new(&design, headers, &[None, None], &[], &options)?.confirm(&candidates, 3, || ());
    let built = 1 + confirmed.len();
    let tuned = confirmed.into_iter().filter_map(|(_, cycles)| cycles.ok()).min().context("none was confirmed")?;
    let tune_seconds = start.elapsed().as_secs_f64();

    design.card.name = format!("tried{run}");
    let start = Instant::now();
    let tilings = Vec::<Tiling>::from_iter(candidates.iter().map(|candidate| candidate.tiling));
    let cycles =
        tilings.par_iter().map(|&tiling| Ok(run_job(&open(&design.with_tiling(tiling)?, memory)?, &inputs)?.0.cycles));
    let cycles: Vec<_> = cycles.collect::<Result<_>>()?;
    let (best, all_seconds) = (cycles.into_iter().min().unwrap_or(0), start.elapsed().as_secs_f64());
    Ok([
        format!("{title} | {budget} | `tune` | {built} | {tuned} | {tune_seconds:.0}"),
        format!(" | | Simulating all | {} | {best} | {all_seconds:.0}", tilings.len()),
    ])
}
