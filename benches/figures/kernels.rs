//! Every example, in cycles and in seconds.

use std::fs;

use anyhow::Result;
use tilewright_design::{Design, Interface, Kernel};
use tilewright_host::Device;
use tilewright_host::Shape;
use tilewright_model::Direction;
use tilewright_sim::{Array, Build, Options, Profile, Simulator};

use crate::support::{arrays, in_project, json_of, open, percent, run_job, seconds, table, tilewright};

/// A design file in `examples`, a small job and a large one.
pub const EXAMPLES: [(&str, &[u32], &[u32]); 14] = [
    ("copy/design", &[50, 30], &[1920, 1080]),
    ("square/design", &[50, 30], &[1920, 1080]),
    ("cross/design", &[50, 30], &[1920, 1080]),
    ("cross/rgb", &[50, 30], &[1920, 1080]),
    ("sobel/design", &[50, 30], &[1920, 1080]),
    ("blur/design", &[50, 30], &[1920, 1080]),
    ("heat3d/design", &[10, 10, 10], &[160, 120, 100]),
    ("threshold/design", &[50, 30], &[1920, 1080]),
    ("histogram/design", &[50, 30, 256], &[1920, 1080, 256]),
    ("gemm/design", &[10, 10, 10], &[256, 192, 320]),
    ("transpose/design", &[50, 30], &[1920, 1080]),
    ("conv2d/design", &[5, 5, 5, 3, 3], &[32, 80, 56, 3, 3]),
    ("fir/design", &[50, 255], &[12_000, 255]),
    ("saxpy/design", &[100], &[1_000_000]),
];

/// The same for those that are formulas.
pub const FORMULAS: [(&str, &[u32], &[u32]); 8] = [
    ("median/design", &[50, 30], &[1920, 1080]),
    ("unsharp/design", &[50, 30], &[1920, 1080]),
    ("harris/design", &[50, 30], &[1920, 1080]),
    ("canny/design", &[50, 30], &[1920, 1080]),
    ("pyramid/design", &[50, 30], &[1920, 1080]),
    ("nv12/design", &[50, 30], &[1920, 1080]),
    ("camera/design", &[50, 30], &[1920, 1080]),
    ("heat3d/fused", &[10, 10, 10], &[160, 120, 100]),
];

pub fn load(example: &str) -> Result<Design> {
    Ok(Design::load(in_project(&format!("examples/{example}.toml")))?)
}

pub fn label(example: &str) -> String {
    format!("`{}`", example.trim_end_matches("/design"))
}

pub fn shape(sizes: &[u32]) -> Shape {
    Shape::from_fn(|axis| sizes.get(axis).copied().unwrap_or(1))
}

pub fn written(sizes: &[u32]) -> String {
    Vec::from_iter(sizes.iter().map(u32::to_string)).join(" × ")
}

pub fn kernels() -> Result<String> {
    let mut rows = Vec::new();
    for (example, _, sizes) in EXAMPLES {
        let design = load(example)?;
        let run = |extent: Shape| run_job(&open(&design, Profile::Ddr)?, &arrays(&design, extent)?);
        let ((counters, activity), points) =
            (run(shape(sizes))?, sizes.iter().zip(&design.card.axes).filter(|(_, axis)| !axis.is_whole));
        let (cycles, points) = (counters.cycles as f64, points.map(|(&size, _)| f64::from(size)).product::<f64>());
        let (interface, of_cycles) = match &design.kernel {
            Kernel::Verilog(kernel) => match kernel.interface {
                Interface::Window { lanes, .. } => ("window", Some(lanes)),
                Interface::Memory => ("memory", None),
                Interface::Stream => ("stream", None),
                Interface::Hls { .. } => ("hls", None),
            },
            Kernel::Builtin { lanes, .. } if !example.starts_with("copy") => ("window", Some(*lanes)),
            _ => ("memory", None),
        };
        // A job with half as many bands has the same wait before its first block and after its last.
        let wait = if design.card.sweeps_strips {
            String::new()
        } else {
            let (card, mut half) = (&design.card, shape(sizes));
            let outermost =
                card.order.axes().take(card.rank()).filter(|&axis| !card.axes[axis].is_whole).last().unwrap_or(0);
            half[outermost] -= half[outermost] / card.axes[outermost].tile / 2 * card.axes[outermost].tile;
            let (shorter, its_activity) = run(half)?;
            let idle = (counters.cycles - activity.kernel_busy_cycles) as f64
                - (shorter.cycles - its_activity.kernel_busy_cycles) as f64;
            format!("{:.2}", (idle / (counters.tiles - shorter.tiles) as f64).max(0.0))
        };
        let yielding = of_cycles.map_or(String::new(), |lanes| percent(points / f64::from(lanes), cycles));
        let (busy, reads) =
            (percent(activity.kernel_busy_cycles as f64, cycles), percent(activity.read_beats as f64, cycles));
        rows.push(format!(
            "{} | {interface} | {} | {cycles} | {busy} | {wait} | {:.3} | {yielding} | {reads}",
            label(example),
            written(sizes),
            points / cycles
        ));
    }
    Ok(table(
        "Example | Interface | Job | Cycles | Kernel busy | Wait between tiles | Results a cycle | Cycles with a result | Bus, reading",
        rows,
    ))
}

pub fn command_and_library() -> Result<String> {
    let mut rows = Vec::new();
    for (example, small, large) in EXAMPLES.into_iter().chain(FORMULAS) {
        let (design, folder) = (load(example)?, tempfile::tempdir()?);
        let device = open(&design, Profile::Ddr)?;
        let mut cells = vec![label(example)];
        for sizes in [small, large] {
            let (arrays, mut command) = (arrays(&design, shape(sizes))?, tilewright());
            let axes = design.card.axes.iter().zip(sizes).map(|(axis, size)| format!("{}={size}", axis.name));
            command.args(["run", &format!("examples/{example}.toml"), "--shape", &Vec::from_iter(axes).join(",")]);
            command.args(design.card.params.iter().map(|param| format!("--param={}=1", param.name)));
            for (operand, Array { bytes, .. }) in design.card.operands.iter().zip(&arrays) {
                let (flag, path) = (
                    if operand.direction == Direction::Input { "--in" } else { "--out" },
                    folder.path().join(format!("{}.raw", operand.name)),
                );
                fs::write(&path, bytes)?;
                command.args([flag, &format!("{}={}", operand.name, path.display())]);
            }
            let (by_command, by_library) =
                (seconds(|| json_of(&mut command).map(drop))?, seconds(|| run_job(&device, &arrays).map(drop))?);
            cells.push(format!("{} | {by_command:.2} | {by_library:.3}", written(sizes)));
        }
        rows.push(cells.join(" | "));
    }
    Ok(table("Example | Small job | Command, s | Library, s | Large job | Command, s | Library, s", rows)
        + "\n"
        + &host_interface()?)
}

pub fn check_for_noise() -> Result<String> {
    let mut rows = Vec::new();
    for (example, _, large) in EXAMPLES {
        let design = load(example)?;
        if design.kernel.verilog().is_none() {
            continue;
        }
        let arrays = arrays(&design, shape(large))?;
        // On a new simulator each time, since the check costs most in the first cycles.
        let time = |checks_noise| {
            let options = Options { checks_noise, ..Options::default() };
            let build = Build::new(&design, &options)?;
            seconds(|| run_job(&Device::new(Simulator::start(&build, &options)?)?, &arrays).map(drop))
        };
        let (without, with) = (time(false)?, time(true)?);
        rows.push(format!("{} | {without:.2} | {with:.2} | {:.2}", label(example), with / without));
    }
    Ok(table("Example | Without, s | With, s | Ratio", rows))
}

fn host_interface() -> Result<String> {
    let design = "name = 'cpu'\ntiling.tile = { x = 64, y = 32 }\nkernel.interface = 'host'\ninput.src.element = 'u8'\noutput.dst.element = 'u8'";
    let (device, timeout) = (open(&design.parse()?, Profile::Ddr)?, std::time::Duration::MAX);
    let time = |shape: [usize; 2]| {
        let [src, dst] = [device.tensor::<u8>(&shape)?, device.tensor(&shape)?];
        seconds(|| {
            let mut pipeline = device.job().input("src", &src).output("dst", &dst).start()?;
            while let Some(mut step) = pipeline.step(timeout)? {
                let tile = step.input::<u8>("src")?;
                step.output("dst", &tile)?;
            }
            Ok(pipeline.finish(timeout).map(drop)?)
        })
    };
    Ok(format!(
        "With the `host` interface, a copy by the CPU takes {:.3} s for 50 × 30 bytes and {:.2} s for 1920 × 1080.\n",
        time([30, 50])?,
        time([1080, 1920])?
    ))
}
