//! Mangled design files either load, and then generate and predict, or get a message of one line. Nothing panics.
//! Icarus compiles a sample of the Verilog.

use std::path::Path;
use std::{env, fs};

use fastrand::Rng;
use tilewright_design::{Design, KernelCycles, Timing};
use tilewright_eda::Tool;
use tilewright_explore::predict::Predictor;
use tilewright_model::Job;

/// Icarus is given the Verilog of every seed that is a multiple of this.
const COMPILE_EVERY: u64 = 8;

const SAMPLES: [&str; 4] = [
    include_str!("../benches/engine.toml"),
    include_str!("../examples/cross/rgb.toml"),
    include_str!("../examples/square/design.toml"),
    "name = 'product'\n[tiling]\ntile = { n = 4, m = 4, k = 8 }\nmultiple = { k = 2 }\n[kernel]\nbuiltin = 'instant'\n\
    [input.a]\nelement = 'i8'\naxes = ['k', 'm']\nhalo = { k = [1, 2] }\nscale = { m = 2 }\nvalue = 'zero'\n\
    [output.c]\nelement = 'i32'\naxes = ['n', 'm']\ninit = 1\n[param.zero]\ntype = 'i8'\ndefault = 3\n",
];

const NUMBERS: &str = "0 1 2 3 7 8 32 33 255 256 512 1024 1025 65536 16777216 4294967295 4294967296 -1 0.5 nan 1e99";
const WORDS: &str =
    "x y z k src dst u8 u64 f32 f64 bytes copy cross square instant host duplex simplex edge reflect none wire é";
const LINES: &str = "halo = 3;halo = { x = [0, 5] };channels = 3;padding = 'none';padding = 'edge';scale = { x = 3 };axes = [];\
    axes = ['y', 'x'];lanes = 3;whole = ['x'];fixed = ['y'];order = ['y', 'x'];value = 7;init = 7;max_burst = 1;outstanding = 1;\
    read_ahead = 4;[bus];[limits];size_bits = 8;[input.more];element = 'u16';[output.more];buffer_bytes = 8;reuse_halos = false";

fn mangle(text: &str, rng: &mut Rng) -> String {
    let mut tokens =
        Vec::from_iter(text.split_inclusive(|character: char| !character.is_alphanumeric()).map(String::from));
    let (kind, mut pick) =
        (rng.u8(..8), |options: &'static str, gap: char| rng.choice(Vec::from_iter(options.split(gap))).unwrap());
    let (number, word, line) = (pick(NUMBERS, ' '), pick(WORDS, ' '), pick(LINES, ';').trim());
    let is_target = |token: &String| match kind {
        0..3 => token.starts_with(char::is_numeric),
        3..6 => token.ends_with('\n'),
        _ => true,
    };
    let targets = Vec::from_iter((0..tokens.len()).filter(|&index| is_target(&tokens[index])));
    let token = &mut tokens[rng.choice(targets).unwrap_or(0)];
    let gap = token.trim_start_matches(char::is_alphanumeric);
    *token = match kind {
        0..3 => format!("{number}{gap}"),
        3..6 => format!("{token}{line}\n"),
        6 => format!("{word}{gap}"),
        _ => rng.char(..'\u{100}').into(),
    };
    tokens.concat()
}

/// Returns its Verilog, if it is a design.
fn try_out(text: &str) -> Option<String> {
    let design = match Design::parse(text, Path::new("d.toml")) {
        Ok(design) => design,
        Err(error) => {
            assert!(error.to_string().starts_with("d.toml:") && !error.to_string().contains('\n'), "{error}");
            return None;
        }
    };
    let predictor = Predictor::new(&design, KernelCycles::default(), Timing::default()).unwrap();
    _ = predictor.block_rams();
    let (card, extent) = (&design.card, design.card.tile());
    let tensors = card
        .operands
        .iter()
        .map(|operand| (operand.tensor_shape(extent), operand.format.element_bytes().unwrap_or(1) as u32));
    if let Ok(plan) = Job::of_dense(tensors).plan(card) {
        assert!(predictor.predict(&plan).cycles > 0);
    }
    Some(tilewright_hdl::generate(&design).unwrap().verilog)
}

fn compile(verilog: &str) {
    let file = tempfile::NamedTempFile::with_suffix(".v").unwrap();
    fs::write(&file, verilog).unwrap();
    let output =
        Tool::Icarus.command().unwrap().args(["-g2005", "-Wall", "-t", "null"]).arg(file.path()).output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn mangled_design_files_never_panic() {
    let files = env::var("FUZZ_FILES").map_or(3000, |files| files.parse().unwrap());
    let (mut designs, mut compiled) = (0, 0);
    for seed in 0..files {
        let mut rng = Rng::with_seed(seed);
        let text = (0..rng.u8(1..4)).fold(rng.choice(SAMPLES).unwrap().to_owned(), |text, _| mangle(&text, &mut rng));
        let is_sampled = seed % COMPILE_EVERY == 0;
        let attempt = || try_out(&text).map(|verilog| is_sampled.then(|| compile(&verilog))).is_some();
        if std::panic::catch_unwind(attempt).unwrap_or_else(|_| panic!("seed {seed}:\n{text}")) {
            designs += 1;
            compiled += u64::from(is_sampled);
        }
    }
    println!("{designs} of {files} files were designs, and {compiled} of those were compiled");
    assert!(designs > files / 20 && compiled > files / 20 / COMPILE_EVERY);
}
