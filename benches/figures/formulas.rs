//! Kernels that are formulas: their speed, what fusing them gains, and their size beside other people's and our own.

use std::fs;
use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use serde_json::Value;
use tilewright_design::{Design, Tiling};
use tilewright_eda::{Part, Rtl, Synthesis};
use tilewright_explore::predict::{Memory, Predictor};
use tilewright_host::Shape;
use tilewright_model::Direction;
use tilewright_sim::{Array, Header, Profile};

use crate::kernels::{FORMULAS, label, load, shape, written};
use crate::support::{arrays, in_project, json_of, number, open, percent, run_job, table, tilewright};

const FULL_HD: [u32; 2] = [1920, 1080];

fn bench(name: &str) -> Result<Design> {
    Ok(Design::load(in_project(&format!("benches/formulas/{name}.toml")))?)
}

fn synthesized(design: &Path, flags: &[&str]) -> Result<Value> {
    json_of(tilewright().arg("synth").arg(design).arg("--part=ecp5-85f").args(flags))
}

/// The bus words in the inputs, and in the outputs.
fn words(design: &Design, arrays: &[Array]) -> [f64; 2] {
    [Direction::Input, Direction::Output].map(|direction| {
        let bytes = design.card.operands_going(direction).map(|(operand, _)| arrays[operand].header.bytes());
        bytes.sum::<u64>() as f64 / f64::from(design.card.word_bytes)
    })
}

pub fn examples() -> Result<String> {
    let mut rows = Vec::new();
    for (example, _, sizes) in FORMULAS {
        let design = load(example)?;
        let (arrays, elements) = (arrays(&design, shape(sizes))?, f64::from(sizes.iter().product::<u32>()));
        let (counters, activity) = run_job(&open(&design, Profile::Ddr)?, &arrays)?;
        let plan = Header::job(&design.card, arrays.iter().map(|array| &array.header))?.plan(&design.card)?;
        let memory = Memory::of(Profile::Ddr).context("it is not random")?;
        let predicted = Predictor::new(&design, Default::default(), memory)?.predict(&plan).cycles;
        rows.push(format!(
            "{} | {} | {} | {} | {predicted} | {:.2} | {:.3}",
            label(example),
            design.tiling().lanes.context("it is formulas")?,
            written(sizes),
            counters.cycles,
            elements / counters.cycles as f64,
            activity.read_beats as f64 / words(&design, &arrays)[0]
        ));
    }
    let head = "Example | Lanes | Job | Cycles | Predicted | Elements a cycle | Words read ÷ the inputs' words";
    Ok(table(head, rows) + "\n" + &edit_to_picture()?)
}

/// The edit is to a constant that no run has had before, so the simulator is built anew.
fn edit_to_picture() -> Result<String> {
    let folder = tempfile::tempdir()?;
    let [design, src, dst] = ["design.toml", "src.png", "dst.png"].map(|name| folder.path().join(name));
    let text = fs::read_to_string(in_project("examples/harris/design.toml"))?;
    ensure!(text.contains("> level"), "harris has no level");
    fs::write(&design, text.replace("> level", &format!("> level + {}", fastrand::u32(1..1 << 14))))?;
    image::GrayImage::from_fn(FULL_HD[0], FULL_HD[1], |_, _| [fastrand::u8(..)].into()).save(&src)?;

    let (start, files) =
        (Instant::now(), [format!("--in=src={}", src.display()), format!("--out=dst={}", dst.display())]);
    json_of(tilewright().arg("run").arg(&design).args(files))?;
    Ok(format!(
        "From an edit of `harris` to its picture of 1920 × 1080 takes {:.0} s.\n",
        start.elapsed().as_secs_f64()
    ))
}

/// The cycles on LiteDRAM of each of `designs` in turn, each on the result of the one before, and the last result.
fn chain(designs: &[Design], extent: Shape) -> Result<(u64, Array)> {
    let (mut cycles, mut data) = (0, arrays(&designs[0], extent)?.remove(0));
    for design in designs {
        let (device, output) = (open(design, Profile::LiteDram)?, arrays(design, extent)?.remove(1));
        let (job, outputs) = Array::job(&device, &[data, output], [], None)?;
        cycles += job.submit()?.wait(std::time::Duration::MAX)?.cycles;
        data = outputs[0].download()?;
    }
    Ok((cycles, data))
}

pub fn fusion() -> Result<String> {
    let canny = ["canny_blur", "canny_gradient", "canny_peaks"].into_iter().map(bench).collect::<Result<_>>()?;
    let cases: [(_, Vec<_>, &[u32]); 2] =
        [("canny/design", canny, &FULL_HD), ("heat3d/fused", vec![load("heat3d/design")?; 4], &[160, 120, 100])];
    let mut rows = Vec::new();
    for (example, parts, sizes) in cases {
        let ((fused, result), (apart, same)) = (chain(&[load(example)?], shape(sizes))?, chain(&parts, shape(sizes))?);
        ensure!(result == same, "{example} gives another result than its parts");
        let (jobs, share) = (parts.len(), fused as f64 / apart as f64);
        rows.push(format!("{} | {} | {fused} | {jobs} | {apart} | {share:.2}", label(example), written(sizes)));
    }
    Ok(table("Example | Job | Cycles, fused | Separate jobs | Their cycles | Fused ÷ separate", rows))
}

pub fn lanes() -> Result<String> {
    const LANES: [u32; 5] = [1, 2, 4, 8, 16];
    let examples = ["canny", "median", "pyramid", "nv12", "camera"].map(|name| format!("examples/{name}/design.toml"));
    let others = ["blur", "pooling", "detail", "upscale"].map(|name| format!("benches/formulas/{name}.toml"));
    let row = |path: &String| {
        let text = fs::read_to_string(in_project(path))?.replacen("tiling.", "bus.data_width = 128\ntiling.", 1);
        let (own, mut cells) = (text.parse::<Design>()?, Vec::new());
        for lanes in LANES {
            let design = own.with_tiling(Tiling { lanes: Some(lanes), ..own.tiling() })?;
            if design.tiling().lanes != Some(lanes) {
                cells.push(String::new());
                continue;
            }
            let (extent, device) = ([1366, 768], open(&design, Profile::Ddr)?);
            let arrays = arrays(&design, extent.into())?;
            let bound = words(&design, &arrays).into_iter().fold(f64::from(extent[0] * extent[1] / lanes), f64::max);
            cells.push(percent(bound, run_job(&device, &arrays)?.0.cycles as f64));
        }
        Ok(format!("`{}` | {}", own.card.name, cells.join(" | ")))
    };
    let rows: Vec<_> = [&examples[..], &others].concat().par_iter().map(row).collect::<Result<_>>()?;
    Ok(table(&format!("Program | Lanes: {}", LANES.map(|lanes| lanes.to_string()).join(" | ")), rows))
}

pub fn against_aetherling() -> Result<String> {
    let peers = fs::read_to_string(in_project("benches/peers/accelerators.csv"))?;
    let row = |&(name, theirs): &(&str, &str)| {
        let peer = peers.lines().find_map(|line| line.strip_prefix(&format!("aetherling_{theirs},")));
        let their_mhz: f64 =
            peer.and_then(|line| line.split(',').nth(2)).context("the peer has a clock rate")?.parse()?;
        let (design, ours) = (bench(name)?, synthesized(&in_project(&format!("benches/formulas/{name}.toml")), &[])?);
        let cycles = run_job(&open(&design, Profile::Ddr)?, &arrays(&design, FULL_HD.into())?)?.0.cycles;
        let (mhz, luts) = (number(&ours, "fmax_mhz"), number(&ours, "lut"));
        Ok(format!("`{theirs}` | {cycles} | {luts} | {mhz:.1} | {their_mhz:.1} | {:.2}", mhz / their_mhz))
    };
    let programs = [("one_blur", "blur"), ("two_blurs", "two_blurs"), ("sharpen", "sharpen")];
    let rows: Vec<_> = programs.par_iter().map(row).collect::<Result<_>>()?;
    Ok(table("Program | Our cycles | Our LUT4 | Our MHz | Aetherling's MHz | Ratio", rows))
}

/// The LUTs of a design's module in Verilog, with nothing around it.
fn luts_alone(design: &Design) -> Result<f64> {
    let kernel = design.kernel.verilog().context("it is hand-written")?;
    let wires = Vec::from_iter(kernel.wiring.wires().map(|(port, _)| port));
    let ports = wires
        .iter()
        .map(|port| format!("{} [{}:0] {}", ["output", "input"][usize::from(port.is_input)], port.bits - 1, port.name));
    let pins = wires.iter().map(|port| format!(".{0}({0})", port.name));
    let parameters = kernel.parameters.iter().map(|(name, value)| format!(".{name}({value})"));
    let [ports, pins, parameters] =
        [Vec::from_iter(ports), Vec::from_iter(pins), Vec::from_iter(parameters)].map(|list| list.join(", "));
    let [inner, outer] = [("alone", format!("{} #({parameters})", kernel.top)), ("harness", "alone".into())]
        .map(|(name, module)| format!("module {name}({ports});\n{module} inner({pins});\nendmodule\n"));
    let sources = kernel.synthesized()?;
    let rtl = |top, verilog| Rtl { top, verilog, sources: &sources };
    Ok(Synthesis::run(rtl("alone", &inner), rtl("harness", &outer), Part::Ecp5_85f)?.area.lut as f64)
}

pub fn against_hand_written() -> Result<String> {
    let mut rows = Vec::new();
    for name in ["blur", "sobel"] {
        let paths = [format!("examples/{name}/design.toml"), format!("benches/formulas/{name}.toml")]
            .map(|path| in_project(&path));
        let [by_hand, formulas] =
            paths.each_ref().map(|path| Ok::<_, anyhow::Error>(number(&synthesized(path, &["--area-only"])?, "lut")));
        let (by_hand, formulas, designs) = (by_hand?, formulas?, [Design::load(&paths[0])?, bench(name)?]);
        let [expected, found] = designs.each_ref().map(|design| {
            let device = open(design, Profile::Ddr)?;
            let (job, outputs) = Array::job(&device, &arrays(design, [150, 40].into())?, [], None)?;
            job.submit()?.wait(std::time::Duration::MAX)?;
            anyhow::Ok(outputs[0].download()?)
        });
        ensure!(expected? == found?, "the formulas of {name} give another result");
        let alone = luts_alone(&designs[0])?;
        let in_its_place = alone + formulas - by_hand;
        rows.push(format!(
            "`{name}` | {by_hand} | {formulas} | {alone} | {in_its_place} | {:.2}",
            in_its_place / alone
        ));
    }
    Ok(table("LUT4 | Accelerator, by hand | With formulas | Kernel, by hand | With the difference added | Ratio", rows))
}
