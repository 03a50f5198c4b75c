//! Users' kernels: every kind of port works, and what is wrong with a kernel is named.

mod common;

use std::fs;

use common::{
    TIMEOUT, banks_design, design, faulty_design, hostile, in_place_design, in_project, open, sizes_design, tilewright,
};
use ndarray::{Array1, Array2, Array3, arr0};
use tilewright_design::Design;
use tilewright_explore::verify::Verification;
use tilewright_sim::Profile;

#[test]
fn partitioned_arrays_with_two_ports() {
    let device = hostile(&banks_design(), 1);
    let image = Array2::from_shape_fn([17, 23], |(y, x)| (y * 977 + x * 131) as u16);
    let (src, dst) = (device.tensor_from(&image).unwrap(), device.tensor::<u16>(image.shape()).unwrap());
    for tile in [[7, 6], [1, 1], [4, 5]] {
        device.job().input("src", &src).output("dst", &dst).tile(tile).submit().unwrap().wait(TIMEOUT).unwrap();
        let expected = Array2::from_shape_fn([17, 23], |(y, x)| {
            let far = image[[(y + 1).min(16), (x + 2).min(22)]];
            image[[y, x]].wrapping_add(far.wrapping_mul(3)).wrapping_add((y - y % tile[1] as usize) as u16)
        });
        assert_eq!(*dst.read().unwrap(), *expected.into_dyn(), "{tile:?}");
    }
}

#[test]
fn an_array_in_place_on_bram_ports_and_scalar_operands() {
    let device = hostile(&in_place_design(), 1);
    let values = Array1::from_iter((0..47).map(|index| index * index - 300));
    let (data, offset) = (device.tensor_from(&values).unwrap(), device.tensor_from(&arr0(1000)).unwrap());
    let (total, last) = (device.tensor::<i32>(&[]).unwrap(), device.tensor::<u16>(&[]).unwrap());
    let job = device
        .job()
        .input("old", &data)
        .input("offset", &offset)
        .output("new", &data)
        .output("total", &total)
        .output("last", &last);
    let counters = job.count_activity().submit().unwrap().wait(TIMEOUT).unwrap();

    // The kernel does not take the tile's size, so the last is filled up with the design's value.
    let padded = Vec::from_iter(values.iter().copied().chain([-7; 3]));
    let reversed = padded.chunks(10).flat_map(|tile| tile.iter().rev().map(|value| value + 1000));
    assert!(data.read().unwrap().iter().copied().eq(reversed.take(47)));
    assert_eq!((total.read().unwrap()[[]], last.read().unwrap()[[]]), (5 + padded.iter().sum::<i32>(), 40));
    let activity = counters.activity.unwrap();
    assert_eq!((activity.read_beats, activity.write_beats, counters.tiles), (24 + 1, 24 + 2, 5), "scalars move once");
}

#[test]
fn axis_ports_with_includes_parameters_memory_files_and_spaces_in_paths() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("in.raw"), Vec::from_iter(0..=255)).unwrap();
    let mut command = tilewright();
    command.current_dir(&folder).arg("run").arg(in_project("tests/kernels/look up/design.toml"));
    let output = command
        .args("--in in=in.raw --out out=out.raw --shape x=32,y=8 --memory hostile --json".split(' '))
        .output()
        .unwrap();
    assert_eq!(
        serde_json::from_slice::<serde_json::Value>(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"))["tiles"],
        9
    );
    let expected = (0..=255u16)
        .map(|byte| byte ^ 0x40)
        .flat_map(|index| (((255 - index / 16) << 8 | (index % 16).pow(2)) - 3).to_le_bytes());
    assert_eq!(fs::read(folder.path().join("out.raw")).unwrap(), Vec::from_iter(expected));
}

#[test]
fn a_stream_kernel_that_takes_its_size_gets_ragged_packets() {
    let device = hostile(&sizes_design(), 1);
    let image = Array3::from_shape_fn([9, 31, 3], |(y, x, channel)| (y * 50 + x * 3 + channel) as u8);
    let (src, dst) = (device.tensor_from(&image).unwrap(), device.tensor::<u8>(image.shape()).unwrap());
    for width in [13, 6, 1] {
        device
            .job()
            .input("src", &src)
            .output("dst", &dst)
            .tile([width as u32, 4])
            .submit()
            .unwrap()
            .wait(TIMEOUT)
            .unwrap();
        let expected =
            Array3::from_shape_fn([9, 31, 3], |at| image[at].wrapping_add(width.min(31 - at.1 / width * width) as u8));
        assert_eq!(*dst.read().unwrap(), *expected.into_dyn(), "{width}");
    }
}

#[test]
fn a_kernel_that_misbehaves_is_named_and_the_next_job_is_right() {
    let stray = |operand, tile| format!("the kernel read or wrote outside its tile of `{operand}`, in tile {tile}");
    let hangs = "the job hangs at tile 2 of 4, waiting for the kernel to release it".to_owned();
    let packet = "the kernel's packet for `dst` does not end with its tile (TLAST), in tile 0".to_owned();
    let bugs = [
        ("memory", vec![stray("src", 2), stray("dst", 2), stray("dst", 0)]),
        ("hls", vec![stray("src", 2), stray("dst", 2), hangs]),
        ("stream", vec![packet]),
    ];
    for (interface, messages) in bugs {
        let device = open(&faulty_design(interface), Profile::Ddr, 1);
        let src = device.tensor_from(&Array1::from_iter(100..124u64)).unwrap();
        for (bug, message) in (1..).zip(messages) {
            let dst = device.tensor::<u64>(&[24]).unwrap();
            let run = |bug: u8| {
                device.job().input("src", &src).output("dst", &dst).param("bug", bug).submit().unwrap().wait(TIMEOUT)
            };
            assert_eq!(run(bug).unwrap_err().to_string(), message, "{interface}");
            device.abort().unwrap();
            run(0).unwrap();
            assert_eq!(*dst.read().unwrap(), *src.read().unwrap());
        }
    }
}

#[test]
fn verify_passes_every_example() {
    for name in
        ["unsharp", "sobel", "blur", "gemm", "conv2d", "heat3d", "histogram", "fir", "transpose", "threshold", "saxpy"]
    {
        let design = Design::load(in_project(&format!("examples/{name}/design.toml"))).unwrap();
        assert_eq!(design.warnings(), [""; 0], "{name}");
        let failure = Verification { jobs: 6, ..Verification::default() }
            .run(&design, &common::options(Profile::Hostile, 1), || ())
            .unwrap();
        assert!(failure.is_none(), "{name}: {failure:?}");
    }
}

#[test]
fn verify_shrinks_a_failure_and_prints_the_command_that_replays_it() {
    let failures = [
        ("stream", "bug=2", "'x=2' --tile 'x=1' --memory near", "dst[1] is"),
        ("hls", "bug=4", "'x=3' --tile 'x=6' --memory near", "dst[2] is"),
        ("hls", "bug=2", "'x=13'", "outside its tile"),
    ];
    for (interface, bug, smallest, problem) in failures {
        let file = tempfile::Builder::new().prefix("a design").tempfile().unwrap();
        fs::write(&file, format!("name = 'dut'\n{}", common::faulty_text(interface))).unwrap();
        let verify = |arguments: &[String]| {
            let output = tilewright().args(arguments).arg("--json").output().unwrap();
            (
                output.status.code(),
                serde_json::from_slice::<serde_json::Value>(&output.stdout).unwrap_or_else(|_| panic!("{output:?}")),
            )
        };
        let with_bug = |bug| verify(&["verify", file.path().to_str().unwrap(), "--param", bug].map(String::from));
        assert_eq!(with_bug("bug=0").0, Some(0));

        let (status, report) = with_bug(bug);
        let replay = report["replay"].as_str().unwrap();
        assert!(
            status == Some(1) && replay.contains(smallest) && report["problem"].as_str().unwrap().contains(problem),
            "{report}"
        );
        assert_eq!(verify(&shell_words::split(replay).unwrap()[1..]), (status, report));
    }
}

#[test]
fn a_port_that_does_not_match_is_named_with_what_was_found_and_expected() {
    let window = "interface = 'window', latency = 0";
    let hls =
        "input ap_start, output ap_ready, ap_done, dst_ce0, dst_we0, output [2:0] dst_address0, output [7:0] dst_d0";
    let mismatches = [
        (
            window,
            "input [15:0] src_window, output [7:0] dst_result".into(),
            "k has the port `src_window` as an input of 16 bits; expected an input of 8 bits",
        ),
        (
            window,
            "input [7:0] src_window, dst_result".into(),
            "`dst_result` as an input of 8 bits; expected an output of 8 bits",
        ),
        (
            window,
            "input [7:0] src_windwo, output [7:0] dst_result".into(),
            "k has no port `src_window`; expected an input of 8 bits, and found `src_windwo`",
        ),
        (
            window,
            "input [7:0] src_window, gain, output [7:0] dst_result".into(),
            "an input `gain` that the design has nothing for; expected a [param.gain]",
        ),
        (window, "input [7:0] src_window, input positon_x, output [7:0] dst_result".into(), "expected `position_x`"),
        (
            window,
            "input [7:0] src_window [0:1], output [7:0] dst_result".into(),
            "`src_window` is an inout or an unpacked array",
        ),
        (
            window,
            "input a); k_fdiv_32ns_ip core(); wire b = (a".into(),
            "no source defines the module `k_fdiv_32ns_ip`; it looks like an AMD core",
        ),
        (window, "input a b".into(), "k.v:1:"),
        (
            "interface = 'hls'",
            format!("{hls}, output [5:0] src_address0"),
            "`src_address0` as an output of 6 bits; expected an output of 3 bits",
        ),
        (
            "interface = 'hls'",
            format!("{hls}, output [1:0] src_0_address0, src_1_address0"),
            "input.src: the kernel has `src` in several banks",
        ),
        ("interface = 'hls'", format!("{hls}, output [2:0] src_address0, output src_ce0"), "no port `src_q0`"),
    ];
    for (kernel, ports, expected) in mismatches {
        let (folder, ports): (_, String) = (tempfile::tempdir().unwrap(), ports);
        fs::write(folder.path().join("k.v"), format!("module k({ports});\nendmodule\n")).unwrap();
        let text = format!(
            "name = 'd'\ntiling.tile.x = 8\nkernel = {{ {kernel}, top = 'k', sources = ['k.v'] }}\ninput.src.element = 'u8'\noutput.dst.element = 'u8'"
        );
        let message = Design::parse(&text, &folder.path().join("d.toml")).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn an_hls_kernel_is_held_to_its_tile_unless_it_takes_the_size() {
    let fixed = |design: Design| Vec::from_iter(design.card.axes.iter().map(|axis| axis.is_fixed));
    assert_eq!((fixed(banks_design()), fixed(in_place_design())), (vec![false; 2], vec![true]));
    let unwritten = design("tiling.tile.x = 8\nkernel.interface = 'hls'\ninput.a.element = 'u8'");
    assert!(tilewright_hdl::generate(&unwritten).unwrap_err().to_string().contains("kernel.sources is missing"));
}
