//! What no machine has the memory for is refused, though the system would grant it and kill the process later.

mod common;

use common::{assert_copies, design, hostile, raw_design, tilewright};
use tilewright_design::{KernelCycles, Timing};
use tilewright_explore::predict::Predictor;
use tilewright_explore::verify::{Pins, Verification};
use tilewright_model::{Element, Job, Shape};
use tilewright_sim::{Header, Options, SimError};

const WIDE_COPY: &str = "bus.address_width = 64\ntiling.tile = { x = 8, y = 1 }\nkernel.builtin = 'copy'
    input.src.element = 'u8'\noutput.dst.element = 'u8'";

#[test]
fn tensors_that_each_fit_are_refused_once_they_do_not_fit_together() {
    let device =
        hostile(&raw_design("builtin = 'copy'", "double", &["input.src", "output.dst"], "address_width = 64"), 1);
    // They are never touched, so they take no memory.
    let allocate = || device.tensor::<u8>(&[1 << 28]);
    let tensors = Vec::from_iter((0..1 << 15).map_while(|_| allocate().ok()));
    assert!((1..1 << 15).contains(&tensors.len()), "{} tensors of 256 MiB were granted", tensors.len());
    assert!(allocate().unwrap_err().to_string().contains("this machine's memory"));
    drop(tensors);
    allocate().unwrap();
    assert_copies(&device);
}

#[test]
fn random_arrays_and_verifications_are_refused() {
    for shape in [vec![1 << 24; 2], vec![usize::MAX; 3]] {
        let array = Header { element: Element::U16, shape }.random(&mut fastrand::Rng::with_seed(1));
        assert!(matches!(array, Err(SimError::TooLarge { .. })));
    }
    let pins = Pins { extent: std::array::from_fn(|axis| (axis < 2).then_some(1 << 24)), ..Pins::default() };
    let verification = Verification { jobs: 1, pins, ..Verification::default() };
    assert!(matches!(verification.run(&design(WIDE_COPY), &Options::default(), || ()), Err(SimError::TooLarge { .. })));
}

#[test]
fn a_prediction_takes_no_memory_but_must_be_countable() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("design.toml");
    std::fs::write(&path, format!("name = 'wide'\ntiling.block = false\n{WIDE_COPY}")).unwrap();
    let predict = |size: u32| {
        let shape = format!("--shape=x={size},y={size}");
        tilewright().args(["predict", "--memory=pcie", "--tile=x=1", &shape]).arg(&path).output().unwrap()
    };
    assert_eq!(predict(1 << 28).status.code(), Some(0));
    assert!(String::from_utf8(predict(i32::MAX as u32).stderr).unwrap().contains("do not fit in 64 bits"));
}

/// To sample every alignment on every axis would take some hundred million steps.
#[test]
fn an_enormous_job_of_five_axes_is_predicted() {
    let design = design(&WIDE_COPY.replace("y = 1", "y = 1, z = 1, u = 1, v = 1"));
    let plan = Job::of_dense([(Shape::new([4001; 5]), 1); 2]).plan(&design.card).unwrap();
    let predictor = Predictor::new(&design, KernelCycles::default(), Timing::default()).unwrap();
    // A row of 8 bytes lies in one word or two.
    assert!((plan.tiler.count()..2 * plan.tiler.count()).contains(&predictor.predict(&plan).read_beats));
}
