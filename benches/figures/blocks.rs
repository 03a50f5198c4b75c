//! What blocks, turns and strips gain on each memory, and the RAM that they cost.

use std::time::Duration;

use anyhow::Result;
use tilewright_design::Design;
use tilewright_explore::predict::block_rams;
use tilewright_host::{Device, Shape};
use tilewright_sim::{Array, Profile};

use crate::kernels::{label, load};
use crate::support::{arrays, open, run_job, table};

const MEMORIES: [Profile; 4] = [Profile::Near, Profile::Ddr, Profile::Pcie, Profile::LiteDram];
/// What LiteDRAM takes to read an image of 1920 × 270 bytes and then write it, in bursts of 1 KiB at 128 bits.
const LIMIT_CYCLES: f64 = 73_590.0;

fn cross(tiling: &str) -> Result<Design> {
    let operands = "input.src = { element = 'u8', halo = 1 }\noutput.dst.element = 'u8'";
    Ok(format!(
        "name = 'cross_sum'\nbus.data_width = 128\ntiling = {{ {tiling} }}\nkernel.builtin = 'cross'\n{operands}"
    )
    .parse()?)
}

fn cycles(device: &Device, inputs: &[Array], takes_turns: bool) -> Result<f64> {
    let job = Array::job(device, inputs, [], None)?.0.taking_turns(takes_turns);
    Ok(job.submit()?.wait(Duration::MAX)?.cycles as f64)
}

pub fn on_each_memory() -> Result<String> {
    let tilings = [
        ("None", "axes = ['x', 'y']", &["false", "true"][..]),
        ("16 × 16", "tile = { x = 16, y = 16 }", &["false", "{ x = 256 }", "true", "{ x = 1920 }"]),
        ("64 × 32", "tile = { x = 64, y = 32 }", &["false", "{ x = 256 }", "true", "{ x = 1920 }"]),
    ];
    let (mut rows, mut choices) = (Vec::new(), Vec::new());
    for (name, tile, blocks) in tilings {
        let (mut chosen, mut best) = ([0.0; 4], [f64::MAX; 4]);
        for &block in blocks {
            // Each job says whether it takes turns, so one build serves every memory.
            let design = cross(&format!("{tile}, block = {block}"))?.taking_turns(true);
            let (inputs, mut cells) = (arrays(&design, Shape::new([1920, 270]))?, Vec::new());
            for (index, memory) in MEMORIES.into_iter().enumerate() {
                let device = open(&design, memory)?;
                let (free, in_turns) = (cycles(&device, &inputs, false)?, cycles(&device, &inputs, true)?);
                best[index] = best[index].min(free).min(in_turns);
                chosen[index] = if block == "true" { free } else { chosen[index] };
                cells.push(free.to_string());
                if memory == Profile::LiteDram && design.card.blocks.is_some() {
                    cells.extend([in_turns.to_string(), format!("{:.2}", in_turns / LIMIT_CYCLES)]);
                }
            }
            cells.resize(MEMORIES.len() + 2, String::new());
            let block = if block == "true" { "Chosen".into() } else { format!("`{block}`") };
            rows.push(format!("{name} | {block} | {} | {}", block_rams(&design)?, cells.join(" | ")));
        }
        let shares = chosen.iter().zip(best).map(|(chosen, best)| format!("{:.2}", chosen / best));
        choices.push(format!("{name} | {}", Vec::from_iter(shares).join(" | ")));
    }
    Ok(format!(
        "{}\nThe chosen block without turns, which is what a design gets if no memory is named, over the best above:\n\n{}",
        table("Tile | Block | Block RAMs | near | ddr | pcie | LiteDRAM | In turns | ÷ limit", rows),
        table("Tile | near | ddr | pcie | LiteDRAM", choices),
    ))
}

pub fn strips() -> Result<String> {
    let mut rows = Vec::new();
    for example in ["cross/design", "sobel/design"] {
        let design = load(example)?;
        let device = open(&design, Profile::Ddr)?;
        for [width, height] in [[1920, 1080], [1280, 720], [5000, 1000], [333, 250]] {
            let (counters, activity) = run_job(&device, &arrays(&design, Shape::new([width, height]))?)?;
            let words = f64::from(width * height / design.card.word_bytes);
            let [cycles, reads] = [counters.cycles, activity.read_beats].map(|count| count as f64 / words);
            rows.push(format!(
                "{} | {width} × {height} | {} | {cycles:.3} | {reads:.3}",
                label(example),
                counters.cycles
            ));
        }
    }
    Ok(table("Example | Image | Cycles | ÷ its words | Words read ÷ its words", rows))
}
