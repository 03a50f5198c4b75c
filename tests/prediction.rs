//! `predict` and `tune` against the simulator. `benches/figures` measures them on many more jobs.

mod common;

use common::{TIMEOUT, design, in_project, open, options, raw_copy};
use tilewright_design::{Design, KernelCycles};
use tilewright_explore::predict::{Bottleneck, Predictor, block_rams, kernel_cycles};
use tilewright_explore::tune::{Space, Trial, frontier};
use tilewright_host::{Halo, JobBuilder, Shape};
use tilewright_model::{Job, Scheme};
use tilewright_sim::{Array, Header, Options, Profile};

fn example(name: &str) -> Design {
    Design::load(in_project(&format!("examples/{name}.toml"))).unwrap()
}

fn headers(design: &Design, extent: Shape) -> Vec<Header> {
    let operands = design.card.operands.iter();
    operands
        .map(|operand| Header::of_operand(&design.card, operand, operand.tensor_shape(extent), None).unwrap())
        .collect()
}

fn predictor(design: &Design, memory: Profile) -> Predictor<'_> {
    Predictor::new(design, kernel_cycles(design, &Options::default()).unwrap().0, memory.timing().unwrap()).unwrap()
}

#[track_caller]
fn assert_predicts(design: &Design, extent: Shape, change: impl Fn(JobBuilder) -> JobBuilder) {
    let arrays = Vec::from_iter(headers(design, extent).into_iter().map(Header::blank));
    for memory in [Profile::Near, Profile::Pcie, "latency=90,open_bursts=4,burst_cycles=2".parse().unwrap()] {
        let (device, mut rng) = (open(design, memory, 1), fastrand::Rng::with_seed(1));
        let (job, _) = Array::job(&device, &arrays, [Some(1.into()); 4], Some(&mut rng)).unwrap();
        let job = change(job).count_activity().prepare().unwrap();
        let (counted, predicted) =
            (job.submit().unwrap().wait(TIMEOUT).unwrap(), predictor(design, memory).predict(job.plan()));
        let activity = counted.activity.unwrap();
        assert_eq!((predicted.read_beats, predicted.write_beats), (activity.read_beats, activity.write_beats));
        assert!(
            100 * predicted.cycles.abs_diff(counted.cycles) <= 3 * counted.cycles,
            "{memory}: {predicted:?}, {counted:?}"
        );
    }
}

#[test]
fn each_kind_of_kernel_is_predicted() {
    let jobs: [(_, Shape); 5] = [
        ("cross/rgb", [301, 1500].into()),
        ("blur/design", [100, 70].into()),
        ("threshold/design", [500, 100].into()),
        ("gemm/design", [40, 40, 70].into()),
        ("transpose/design", [100, 90].into()),
    ];
    for (name, extent) in jobs {
        assert_predicts(&example(name), extent, |job| job);
    }
}

#[test]
fn each_scheme_is_predicted_with_narrow_tiles_and_regions() {
    for scheme in Scheme::ALL {
        assert_predicts(&raw_copy(scheme.name()), [90, 50, 9].into(), |job| job.tile([3, 20, 2]));
        assert_predicts(&raw_copy(scheme.name()), [90, 50, 9].into(), |job| job.region([5, 3, 1], [70, 40, 7]));
    }
    assert_predicts(&Design::load(in_project("benches/engine.toml")).unwrap(), [200, 90, 3].into(), |job| {
        job.tile([21, 9, 2]).halo("src", Halo::uniform(3, 2))
    });
}

#[test]
fn the_bottleneck_is_named_and_a_huge_job_is_sampled() {
    let bottleneck = |design: &Design, extent: [u32; 2], memory| {
        let plan = Header::job(&design.card, &headers(design, extent.into())).unwrap().plan(&design.card).unwrap();
        predictor(design, memory).bottleneck(&plan)
    };
    let instant = |[input, output]: [&str; 2]| {
        design(&format!(
            "bus.address_width = 64\ntiling.tile = {{ x = 64, y = 8 }}\nkernel.builtin = 'instant'
            input.src.element = '{input}'\noutput.dst.element = '{output}'"
        ))
    };
    assert_eq!(bottleneck(&instant(["u32", "u8"]), [4_000_000, 4_000_000], Profile::Ddr), Bottleneck::Import);
    assert_eq!(bottleneck(&instant(["u8", "u32"]), [640, 480], Profile::Ddr), Bottleneck::Export);
    assert_eq!(bottleneck(&instant(["u8", "u8"]), [64, 8], Profile::Pcie), Bottleneck::Latency);
    assert_eq!(bottleneck(&example("blur/design"), [640, 480], Profile::Ddr), Bottleneck::Kernel);
}

#[test]
fn a_declared_cost_is_taken_as_it_is() {
    let path = in_project("examples/gemm/design.toml");
    let text =
        std::fs::read_to_string(&path).unwrap().replace("[kernel]", "[kernel]\ncycles = { tile = 7, element = 0.5 }");
    let declared = KernelCycles { tile: 7.0, element: 0.5, ..Default::default() };
    assert_eq!(kernel_cycles(&Design::parse(&text, &path).unwrap(), &Options::default()).unwrap(), (declared, false));
    assert!(Design::parse(&text.replace("0.5", "-1"), &path).unwrap_err().to_string().contains("kernel.cycles"));
}

#[test]
fn the_search_obeys_the_design_and_the_budget() {
    let design = design(
        "tiling = { tile = { x = 24, y = 8 }, multiple.x = 6, fixed = ['y'] }\nkernel.builtin = 'cross'
        input.src = { element = 'u8', halo = 1 }\noutput.dst.element = 'u8'",
    );
    let (extent, budget) = (Shape::new([2000, 64]), block_rams(&design).unwrap() + 4);
    let job: Job = Header::job(&design.card, &headers(&design, extent)).unwrap();
    let candidates = Space::of(&design, extent).search(&predictor(&design, Profile::Ddr), &job, budget).unwrap();
    assert!(
        candidates
            .iter()
            .all(|found| found.tiling.tile[0] % 6 == 0 && found.tiling.tile[1] == 8 && found.block_rams <= budget)
    );
    let frontier = frontier(&candidates);
    assert!(
        frontier.len() > 1
            && frontier.is_sorted_by(|a, b| a.block_rams > b.block_rams && a.prediction.cycles <= b.prediction.cycles)
    );
}

/// The kernel numbers the beats of each packet, so its result depends on the tile.
#[test]
fn a_tiling_that_changes_the_result_is_not_confirmed() {
    let design = design(
        "tiling.tile = { x = 8 }\nkernel = { interface = 'stream', sources = ['count.v'], top = 'count' }
        input.src.element = 'u8'\noutput.dst.element = 'u8'",
    );
    let (headers, space) =
        (headers(&design, [64].into()), Space { sizes: vec![vec![8, 16]], schemes: vec![Scheme::Double] });
    let job = Header::job(&design.card, &headers).unwrap();
    let candidates = space.search(&predictor(&design, Profile::Near), &job, u64::MAX).unwrap();
    let trial = Trial::new(&design, headers, &[None, None], &[], &options(Profile::Near, 1)).unwrap();
    let verdicts = Vec::from_iter(trial.confirm(&candidates, 2, || ()).into_iter().map(|(_, verdict)| verdict));
    assert_eq!(verdicts, [Err("dst[8] is 8, and 0 with the design's tiling".into()), Ok(trial.cycles)]);
}
