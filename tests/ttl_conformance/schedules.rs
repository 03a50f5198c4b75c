//! TTL's schedules, against the model's and against what a waveform shows at the ports of the buffers' RAMs.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use ndarray::Array2;
use serde_json::Value;
use tilewright_model::{Action, Scheme};
use tilewright_sim::{Options, Profile};

use crate::common::{TIMEOUT, design, options};
use crate::vectors::{Case, cases};

const TILE_WORDS: usize = 64;

/// TTL's transfers and computes, less duplex's second import of tile 0.
fn ttl_actions(case: &Case) -> Vec<Action> {
    let mut actions: Vec<_> = (case.expected::<Vec<Value>>("actions").iter())
        .filter_map(|action| {
            let (tile, buffer) = (action["tile"].as_u64()?, |key: &str| action[key].as_u64().unwrap() as usize);
            Some(match action["op"].as_str().unwrap() {
                "import" => Action::Import { tile, buffer: buffer("buffer") },
                "export" => Action::Export { tile, buffer: buffer("buffer") },
                _ => Action::Compute { tile, input: buffer("in_buffer"), output: buffer("out_buffer") },
            })
        })
        .collect();
    actions.dedup();
    actions
}

fn scheme(case: &Case) -> Scheme {
    case.get::<String>("scheme").parse().unwrap()
}

#[test]
fn the_model_issues_the_same_actions_in_the_same_order() {
    for case in cases("schedules") {
        let ours: Vec<_> =
            scheme(&case).schedule(case.get("tiles")).filter(|action| !matches!(action, Action::Wait(_))).collect();
        assert_eq!(ours, ttl_actions(&case), "{case}");
    }
}

/// The four things that happen to a tile in the buffers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Use {
    Import,
    KernelRead,
    KernelWrite,
    Export,
}

/// For each tile, use and buffer, the time at which each word was touched.
type Observed = BTreeMap<(u64, Use, usize), BTreeMap<u64, u64>>;

/// Every byte of a tile has this value, and no such value is the square of another.
fn marker(tile: u64) -> u8 {
    assert!(tile < 13, "there are not enough markers");
    20 + tile as u8
}

fn observe(scheme: Scheme, tiles: u64, memory: Profile, seed: u64) -> Observed {
    let text = "tiling.tile = { x = 64, y = 8 }\nkernel.builtin = 'square'\ninput.src.element = 'u8'\noutput.dst.element = 'u8'";
    let wave = tempfile::NamedTempFile::new().unwrap();
    let options =
        Options { record: Some((tilewright_sim::Recording::Wave, wave.path().into())), ..options(memory, seed) };
    let device = tilewright_sim::open_with(&design(text).with_scheme(scheme).unwrap(), &options).unwrap();
    let src =
        device.tensor_from(&Array2::from_shape_fn([8, 64 * tiles as usize], |(_, x)| marker(x as u64 / 64))).unwrap();
    let dst = device.tensor::<u8>(src.shape()).unwrap();
    device.job().input("src", &src).output("dst", &dst).submit().unwrap().wait(TIMEOUT).unwrap();
    drop(device);

    let (mut observed, mut contents) = (Observed::new(), HashMap::new());
    for (time, buffer, word, written) in ram_accesses(wave.path()) {
        contents.extend(written.map(|byte| ((buffer, word), byte)));
        let byte = contents[&(buffer, word)];
        let input = (0..tiles).find(|&tile| marker(tile) == byte);
        let output = (0..tiles).find(|&tile| marker(tile).wrapping_mul(marker(tile)) == byte);
        let (tile, role) = match (input, output, written) {
            (Some(tile), None, Some(_)) => (tile, Use::Import),
            (Some(tile), None, None) => (tile, Use::KernelRead),
            (None, Some(tile), Some(_)) => (tile, Use::KernelWrite),
            (None, Some(tile), None) => (tile, Use::Export),
            _ => panic!("buffer {buffer} holds {byte}, which marks no one tile"),
        };
        assert_eq!(observed.entry((tile, role, buffer)).or_default().insert(word, time), None, "a word is moved twice");
    }
    observed
}

/// The time, buffer and word of each access after reset, and for a write its lowest byte.
fn ram_accesses(wave: &Path) -> Vec<(u64, usize, u64, Option<u8>)> {
    let mut parser = vcd::Parser::new(BufReader::new(File::open(wave).unwrap()));
    let header = parser.parse_header().unwrap();
    let code = |path: &[&str]| header.find_var(path).map(|variable| variable.code);
    let ports = |buffer| {
        let ports = ["write_lanes", "write_address", "write_data", "read_enable", "read_address"];
        ports
            .iter()
            .map(|port| code(&["TOP", "dut", "scratchpad", &format!("buffer{buffer}"), port]))
            .collect::<Option<Vec<_>>>()
    };
    let buffers: Vec<_> = (0..).map_while(ports).collect();
    let [clock, reset] = ["aclk", "aresetn"].map(|port| code(&["TOP", "dut", port]).unwrap());

    let (mut values, mut accesses) = (HashMap::new(), Vec::new());
    for command in parser {
        match command.unwrap() {
            vcd::Command::ChangeScalar(code, bit) => drop(values.insert(code, u64::from(bit == vcd::Value::V1))),
            vcd::Command::ChangeVector(code, bits) => drop(
                values.insert(code, bits.iter().fold(0, |value, bit| value << 1 | u64::from(bit == vcd::Value::V1))),
            ),
            vcd::Command::Timestamp(time) if values.get(&clock) == Some(&0) && values[&reset] == 1 => {
                for (buffer, ports) in buffers.iter().enumerate() {
                    let [lanes, write_address, data, read, read_address] =
                        [0, 1, 2, 3, 4].map(|port| values[&ports[port]]);
                    accesses.extend((read == 1).then_some((time, buffer, read_address, None)));
                    accesses.extend((lanes != 0).then_some((time, buffer, write_address, Some(data as u8))));
                }
            }
            _ => {}
        }
    }
    accesses
}

#[test]
fn the_hardware_uses_the_same_buffers_in_the_same_order() {
    for case in cases("schedules") {
        let uses = ttl_actions(&case).into_iter().flat_map(|action| match action {
            Action::Import { tile, buffer } => vec![(tile, Use::Import, buffer)],
            Action::Compute { tile, input, output } => {
                vec![(tile, Use::KernelRead, input), (tile, Use::KernelWrite, output)]
            }
            Action::Export { tile, buffer } => vec![(tile, Use::Export, buffer)],
            Action::Wait(_) => vec![],
        });
        let uses: Vec<_> = uses.collect();
        for (memory, seed) in [(Profile::Near, 1), (Profile::Hostile, 2), (Profile::Hostile, 3)] {
            let observed = observe(scheme(&case), case.get("tiles"), memory, seed);
            let mut expected = uses.clone();
            expected.sort();
            assert_eq!(Vec::from_iter(observed.keys().copied()), expected, "{case}: which tile used which buffer");
            assert!(observed.values().all(|words| words.len() == TILE_WORDS), "{case}");

            let begins = |key| observed[key].values().min().unwrap();
            let ends = |key| observed[key].values().max().unwrap();
            for (index, earlier) in uses.iter().enumerate() {
                for later in uses[index + 1..].iter().filter(|later| later.2 == earlier.2) {
                    // Where TTL races (D4), the import follows the export word by word.
                    let is_ordered = match (earlier.1, later.1) {
                        (Use::Export, Use::Import) => {
                            observed[earlier].iter().all(|(word, time)| *time < observed[later][word])
                        }
                        _ => ends(earlier) < begins(later),
                    };
                    assert!(is_ordered, "{case} on {memory}: {earlier:?} must finish before {later:?}");
                }
            }

            let find = |tile, role| uses.iter().find(|found| (found.0, found.1) == (tile, role));
            if let (Profile::Near, Some(compute), Some(next_import)) =
                (memory, find(0, Use::KernelRead), find(1, Use::Import))
            {
                assert_eq!(
                    begins(next_import) < ends(compute),
                    scheme(&case) != Scheme::Duplex,
                    "{case}: import during compute"
                );
            }
        }
    }
}
