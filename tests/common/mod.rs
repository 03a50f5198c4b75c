//! What the whole-system tests share.

#![allow(dead_code, reason = "each test file uses its own part")]

pub mod spy;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use tilewright_design::{Block, Design, Tiling};
use tilewright_host::{Device, Error, Event, Scalar, Tensor};
use tilewright_sim::{Options, Profile};

/// Only a bound for a test that is already failing: hangs are found by counting cycles.
pub const TIMEOUT: Duration = Duration::from_secs(600);

pub fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A design whose sources lie in `tests/kernels`.
pub fn design(text: &str) -> Design {
    Design::parse(&format!("name = 'dut'\n{text}"), &in_project("tests/kernels/design.toml")).unwrap()
}

/// A raw design of three axes. `operands` are keys such as `input.src`.
pub fn raw_design(kernel: &str, scheme: &str, operands: &[&str], bus: &str) -> Design {
    let operands: String =
        operands.iter().map(|key| format!("{key} = {{ element = 'bytes', buffer_bytes = 32768 }}\n")).collect();
    design(&format!(
        "bus = {{ {bus} }}\nkernel = {{ {kernel} }}\ntiling = {{ scheme = '{scheme}', tile = {{ x = 16, y = 8, z = 1 }} }}\n{operands}"
    ))
}

pub fn raw_copy(scheme: &str) -> Design {
    raw_design("builtin = 'copy'", scheme, &["input.src", "output.dst"], "")
}

/// `design` without block buffers, so that each row of a tile is a burst.
pub fn tile_by_tile(design: Design) -> Design {
    design.with_tiling(Tiling { block: Block::Off, ..design.tiling() }).unwrap()
}

pub fn raw_host(scheme: &str) -> Design {
    raw_design("interface = 'host'", scheme, &["input.src", "output.dst"], "")
}

pub fn options(memory: Profile, seed: u64) -> Options {
    Options { memory, seed, hang_cycles: 100_000, ..Options::default() }
}

pub fn open(design: &Design, memory: Profile, seed: u64) -> Device {
    tilewright_sim::open_with(design, &options(memory, seed)).unwrap()
}

pub fn hostile(design: &Design, seed: u64) -> Device {
    open(design, Profile::Hostile, seed)
}

pub fn tensor_of_bytes<T: Scalar>(device: &Device, bytes: &[u8]) -> Tensor<T> {
    device.tensor_from(&ndarray::Array1::from(bytemuck::pod_collect_to_vec::<u8, T>(bytes))).unwrap()
}

pub fn bytes_of<T: Scalar>(tensor: &Tensor<T>) -> Vec<u8> {
    bytemuck::cast_slice(&Vec::from_iter(tensor.read().unwrap().iter().copied())).to_vec()
}

pub fn noise(rng: &mut fastrand::Rng, length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    rng.fill(&mut bytes);
    bytes
}

pub fn noisy(device: &Device, seed: u64, bytes: usize) -> Tensor<u8> {
    tensor_of_bytes(device, &noise(&mut fastrand::Rng::with_seed(seed), bytes))
}

pub fn submit<T: Scalar>(device: &Device, src: &Tensor<T>, dst: &Tensor<T>) -> Event {
    device.job().input("src", src).output("dst", dst).count_activity().submit().unwrap()
}

#[track_caller]
pub fn assert_copies(device: &Device) {
    let (src, dst) = (noisy(device, 1, 999), noisy(device, 2, 999));
    submit(device, &src, &dst).wait(TIMEOUT).unwrap();
    assert_eq!(bytes_of(&dst), bytes_of(&src));
}

#[track_caller]
pub fn assert_refused<T>(result: Result<T, Error>, message: &str) {
    let found = result.err().expect("it was accepted").to_string();
    assert!(found.contains(message), "{found}");
}

/// A little-endian number of up to 8 bytes.
pub fn number(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |number, &byte| number << 8 | u64::from(byte))
}

/// TTL's three sample kernels. `at` gives the input at an offset in x and y from the element being computed.
pub fn sample_kernel(name: &str, at: impl Fn(i64, i64) -> u64) -> u64 {
    match name {
        "copy" => at(0, 0),
        "square" => at(0, 0).wrapping_mul(at(0, 0)),
        "cross" => {
            [(0, 0), (-1, 0), (1, 0), (0, -1), (0, 1)].into_iter().fold(0, |sum, (x, y)| sum.wrapping_add(at(x, y)))
        }
        _ => panic!("no kernel {name}"),
    }
}

pub fn random_image(seed: u64, shape: [usize; 2]) -> ndarray::Array2<u8> {
    ndarray::Array2::from_shape_vec(shape, noise(&mut fastrand::Rng::with_seed(seed), shape[0] * shape[1])).unwrap()
}

/// What `examples/cross` makes of `image`.
pub fn crossed(image: &ndarray::Array2<u8>) -> ndarray::Array2<u8> {
    ndarray::Array2::from_shape_fn(image.raw_dim(), |(y, x)| {
        let at = |dx: i64, dy: i64| image.get([(y as i64 + dy) as usize, (x as i64 + dx) as usize]).copied();
        sample_kernel("cross", |dx, dy| at(dx, dy).unwrap_or(0).into()) as u8
    })
}

pub fn stamp_design() -> Design {
    design(
        "tiling = { scheme = 'simplex', tile = { x = 8, y = 4 } }
        kernel = { interface = 'memory', sources = ['stamp.v'], top = 'stamp' }
        input.src.element = 'u64'
        output.dst.element = 'u64'",
    )
}

pub fn weighted_design(data_width: u32, scheme: &str) -> Design {
    weighted_design_with(
        data_width,
        &format!("scheme = '{scheme}', tile = {{ x = 10, y = 4, z = 3 }}"),
        ["constant"; 2],
    )
}

/// `tiling` is what its table holds, and `a` and `b` are the paddings of its inputs.
pub fn weighted_design_with(data_width: u32, tiling: &str, [a, b]: [&str; 2]) -> Design {
    design(&format!(
        "bus.data_width = {data_width}
        tiling = {{ {tiling} }}
        kernel = {{ interface = 'window', sources = ['weighted.v'], top = 'weighted', lanes = 3, latency = 1 }}
        input.a = {{ element = 'u8', halo = {{ x = [2, 1], y = [0, 1], z = 1 }}, padding = '{a}' }}
        input.b = {{ element = 'u16', channels = 2, halo = {{ y = [2, 0] }}, padding = '{b}' }}
        output.sum.element = 'u32'
        output.place = {{ element = 'u8', channels = 3 }}"
    ))
}

/// The command, run in the project's folder.
pub fn tilewright() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tilewright"));
    command.current_dir(in_project(""));
    command
}

pub fn banks_design() -> Design {
    design(
        "tiling = { scheme = 'duplex', tile = { x = 7, y = 6 } }
        kernel = { interface = 'hls', sources = ['banks.v'], top = 'banks' }
        input.src = { element = 'u16', halo = { x = [0, 2], y = [0, 1] }, padding = 'edge', partition.x = 3 }
        output.dst = { element = 'u16', partition.y = 3 }",
    )
}

pub fn in_place_design() -> Design {
    design(
        "tiling = { scheme = 'simplex', tile.i = 10 }
        kernel = { interface = 'hls', sources = ['in_place.v'], top = 'in_place' }
        input.old = { element = 'i32', port = 'data', value = -7 }
        input.offset = { element = 'i32', axes = [] }
        output.new = { element = 'i32', port = 'data' }
        output.total = { element = 'i32', axes = [], init = 5 }
        output.last = { element = 'u16', axes = [], port = 'ap_return' }",
    )
}

pub fn sizes_design() -> Design {
    design(
        "tiling.tile = { x = 13, y = 4 }
        kernel = { interface = 'stream', sources = ['sizes.v'], top = 'sizes', lanes = 3 }
        input.src = { element = 'u8', channels = 3 }
        output.dst = { element = 'u8', channels = 3 }",
    )
}

pub fn faulty_text(interface: &str) -> String {
    format!(
        "tiling.tile.x = 6
        kernel = {{ interface = '{interface}', sources = ['{}'], top = 'faulty_{interface}' }}
        input.src.element = 'u64'
        output.dst.element = 'u64'
        param.bug.type = 'u8'",
        in_project("tests/kernels/faulty.v").display()
    )
}

pub fn faulty_design(interface: &str) -> Design {
    design(&faulty_text(interface))
}

/// Operands with different axes, scales and paddings around a host kernel, with all that a job's rules allow.
pub fn mixed_design(scheme: &str, data_width: u32) -> Design {
    design(&format!(
        "bus.data_width = {data_width}
        tiling = {{ scheme = '{scheme}', tile = {{ x = 9, y = 3, k = 4 }} }}
        kernel.interface = 'host'
        param.zero = {{ type = 'i64', default = -77 }}
        input.full = {{ element = 'u8', channels = 3, halo = {{ x = [2, 3], y = 1, k = [2, 0] }}, padding = 'reflect' }}
        input.strided = {{ element = 'u16', axes = ['x', 'y'], scale = {{ x = 3, y = 2 }}, halo = {{ x = 1, y = [0, 2] }}, padding = 'edge' }}
        input.coarse = {{ element = 'u8', channels = 2, axes = ['k', 'y'], scale = {{ k = 7, y = 6 }}, halo = {{ k = [0, 1] }}, padding = 'reflect' }}
        input.valid = {{ element = 'u8', axes = ['k', 'x'], scale.k = 2, halo = {{ k = [1, 4], x = 1 }}, padding = 'none', value = 9 }}
        input.wide = {{ element = 'i64', axes = ['y'], halo = 5, value = 'zero' }}
        input.scalar = {{ element = 'f32', axes = [] }}
        output.turned = {{ element = 'u8', axes = ['k', 'y', 'x'], scale.y = 2 }}
        output.sums = {{ element = 'i64', axes = ['x', 'y'], init = 'zero' }}
        output.rows = {{ element = 'u8', channels = 5, axes = ['y'], init = 3 }}"
    ))
}
