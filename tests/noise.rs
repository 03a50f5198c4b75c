//! A result that depends on noise is an error that names its cause, and noise that reaches no result is none.

mod common;

use common::{TIMEOUT, design, open, options};
use ndarray::Array1;
use tilewright_design::Design;
use tilewright_explore::verify::Verification;
use tilewright_host::{Device, Error};
use tilewright_sim::{Build, MemoryFault, Options, Profile, Simulator};

fn noisy(interface: &str, scheme: &str) -> Design {
    design(&format!(
        "tiling = {{ scheme = '{scheme}', tile.x = 6 }}
        kernel = {{ interface = '{interface}', sources = ['noisy.v'], top = 'noisy_{interface}' }}
        input.src.element = 'u8'
        output.dst.element = 'u8'
        param.bug.type = 'u8'"
    ))
}

/// Small numbers, and one 200 far into the job, when every buffer has long held real tiles.
fn elements() -> Array1<u8> {
    Array1::from_shape_fn(60_000, |index| if index == 59_988 { 200 } else { index as u8 % 4 })
}

/// Returns the job's cycles if it copies `elements`.
fn copy(device: &Device, elements: &Array1<u8>, bug: u8) -> Result<u64, Error> {
    let (src, dst) = (device.tensor_from(elements)?, device.tensor::<u8>(elements.shape())?);
    let counters = device.job().input("src", &src).output("dst", &dst).param("bug", bug).submit()?.wait(TIMEOUT)?;
    assert!(dst.read()?.iter().eq(elements), "bug {bug} gave wrong bytes and no error");
    Ok(counters.cycles)
}

#[track_caller]
fn assert_named(design: &Design, bug: u8, seed: u64, expected: &[&str]) {
    let message = copy(&open(design, Profile::Ddr, seed), &elements(), bug).unwrap_err().to_string();
    assert!(expected.iter().all(|words| message.contains(words)), "bug {bug}, seed {seed}: {message}");
}

#[test]
fn what_has_no_reset_is_named_whatever_the_seed() {
    let design = noisy("stream", "double");
    for seed in 0..6 {
        assert_named(&design, 1, seed, &["dst[0] is noise: the kernel uses `sum` before anything has set it"]);
        assert_named(&design, 2, seed, &["dst[0]", "`inverts`"]);
        assert_named(&design, 3, seed, &["dst[1]", "`count`"]);
    }
    assert_named(&design, 6, 1, &["its memory `scratch`"]);
    assert_named(&design, 7, 1, &["whether the job ends well depends on noise", "`state`"]);
}

#[test]
fn the_whole_job_is_checked() {
    let design = noisy("stream", "double");
    assert_named(&design, 4, 1, &["dst[59988]", "four words.hex has 4 words for a memory of 256"]);
    assert_named(&design, 5, 1, &["dst[59988]", "uses an x"]);
    assert_named(&design, 8, 1, &["dst[59988]", "divides by zero"]);
}

#[test]
fn a_hole_in_a_late_tile_does_not_pass_for_the_bytes_of_an_earlier_one() {
    for (interface, scheme) in [("hls", "double"), ("memory", "double"), ("memory", "simplex")] {
        assert_named(&noisy(interface, scheme), 1, 1, &["dst[59988]", "leaves part of a tile of `dst` unwritten"]);
    }
}

#[test]
fn a_read_in_the_cycle_after_a_write_gives_noise_as_block_ram_may() {
    assert_named(&noisy("memory", "double"), 2, 1, &["dst[0]", "before its write has landed"]);
}

#[test]
fn a_read_past_an_array_is_an_error_only_if_it_is_used() {
    let design = noisy("hls", "double");
    assert_named(&design, 2, 1, &["dst[5]", "outside its tile of `src`; is the halo"]);
    copy(&open(&design, Profile::Ddr, 1), &elements(), 3).unwrap();
}

#[test]
fn noise_that_changes_only_the_timing_is_no_error_through_faults_aborts_and_resets() {
    let (design, elements) = (noisy("stream", "double"), elements().slice_move(ndarray::s![..500]));
    for (seed, memory) in (0..12).zip([Profile::Near, Profile::Hostile].into_iter().cycle()) {
        let simulator = Simulator::new(&design, &options(memory, seed)).unwrap();
        let device = Device::new(simulator.clone()).unwrap();
        // A short table does no harm either, as long as its missing words are not used.
        copy(&device, &elements, 4).unwrap();

        let [one, other] = [(); 2].map(|()| device.tensor_from(&elements).unwrap());
        let submit = |src, dst| device.job().input("src", src).output("dst", dst).param("bug", 0).submit().unwrap();
        let chain = [submit(&one, &other), submit(&other, &other), submit(&other, &one)];
        chain.iter().for_each(|event| _ = event.wait(TIMEOUT).unwrap());

        simulator.inject_fault(Some(MemoryFault::ReadError(simulator.bus_counters().read_beats + 5 * seed)));
        assert!(matches!(copy(&device, &elements, 0), Err(Error::Bus { .. })));
        simulator.inject_fault(None);
        let aborted = [submit(&one, &other), submit(&one, &other)];
        (0..20 * seed).for_each(|_| _ = device.progress().unwrap());
        device.abort().unwrap();
        assert!(aborted[1].wait(TIMEOUT).is_err());
        copy(&device, &elements, 0).unwrap();

        let _cut_short = submit(&one, &other);
        simulator.reset();
        let device = Device::new(simulator.clone()).unwrap();
        copy(&device, &elements, 0).unwrap();
        // The check is still awake.
        let message = copy(&device, &Array1::from(vec![200; 6]), 4).unwrap_err().to_string();
        assert!(message.contains("four words.hex"), "{message}");
    }
}

#[test]
fn the_simulated_engine_has_the_bytes_and_cycles_of_the_emitted_one() {
    for interface in ["hls", "memory"] {
        let (design, options) = (noisy(interface, "double"), options(Profile::Hostile, 1));
        let emitted = Build::of_circuit(&design, tilewright_hdl::generate(&design).unwrap(), &options).unwrap();
        let cycles = [emitted, Build::new(&design, &options).unwrap()].map(|build| {
            copy(&Device::new(Simulator::start(&build, &options).unwrap()).unwrap(), &elements(), 0).unwrap()
        });
        assert_eq!(cycles[0], cycles[1]);
    }
}

#[test]
fn verify_names_the_cause_too() {
    let verification = Verification { jobs: 2, params: vec![Some(1.into())], ..Verification::default() };
    let failure = verification.run(&noisy("stream", "double"), &Options::default(), || ()).unwrap().unwrap();
    assert!(failure.problem.contains("`sum`") && failure.case.extent[0] == 1, "{failure:?}");
}
