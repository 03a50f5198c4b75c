//! `predict` and `tune` against the simulator. `benches/figures` measures them on many more jobs.

mod common;

use common::{TIMEOUT, design, in_project, open, options, raw_copy};
use tilewright_design::{Block, Design, KernelCycles, Tiling};
use tilewright_explore::predict::{Bottleneck, Memory, Predictor, block_rams, kernel_cycles};
use tilewright_explore::tune::{BlockSize, Space, Trial, first_within, frontier, smaller_designs};
use tilewright_host::{Halo, JobBuilder, Shape};
use tilewright_model::{Job, Plan, Scheme};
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
    Predictor::new(design, kernel_cycles(design, &Options::default()).unwrap().0, Memory::of(memory).unwrap()).unwrap()
}

fn plan(design: &Design, extent: Shape) -> Plan {
    Header::job(&design.card, &headers(design, extent)).unwrap().plan(&design.card).unwrap()
}

fn cross(tiling: &str) -> Design {
    design(&format!(
        "tiling = {{ {tiling} }}\nkernel.builtin = 'cross'
        input.src = {{ element = 'u8', halo = 1 }}\noutput.dst.element = 'u8'"
    ))
}

#[track_caller]
fn assert_predicts(design: &Design, extent: Shape, change: impl Fn(JobBuilder) -> JobBuilder) {
    let memories = [Profile::Near, Profile::Pcie, "latency=90,open_bursts=4,burst_cycles=2".parse().unwrap()];
    assert_predicts_on(&memories, design, extent, change);
}

#[track_caller]
fn assert_predicts_on(memories: &[Profile], design: &Design, extent: Shape, change: impl Fn(JobBuilder) -> JobBuilder) {
    let arrays = Vec::from_iter(headers(design, extent).into_iter().map(Header::blank));
    for &memory in memories {
        let percent = if memory == Profile::LiteDram { 5 } else { 3 };
        let (device, mut rng) = (open(design, memory, 1), fastrand::Rng::with_seed(1));
        let (job, _) = Array::job(&device, &arrays, [Some(1.into()); 4], Some(&mut rng)).unwrap();
        let job = change(job).count_activity().prepare().unwrap();
        let (counted, predicted) =
            (job.submit().unwrap().wait(TIMEOUT).unwrap(), predictor(design, memory).predict(job.plan()));
        let activity = counted.activity.unwrap();
        assert_eq!((predicted.read_beats, predicted.write_beats), (activity.read_beats, activity.write_beats));
        assert!(
            100 * predicted.cycles.abs_diff(counted.cycles) <= percent * counted.cycles,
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
fn formulas_with_strides_upsampling_and_tables_are_predicted() {
    for name in ["pyramid/design", "nv12/design", "camera/design"] {
        for extent in [[701, 301], [21, 3001]] {
            assert_predicts_on(&[Profile::Near, Profile::Pcie], &example(name), extent.into(), |job| job);
        }
    }
    let tiled = "tiling.tile = { x = 20, y = 6 }\ninput.coarse.element = 'u8'\ninput.curve = { element = 'u8', shape = [256] }
        output.fine.element = 'u8'\nkernel = { lanes = 4, formulas = 'fine[y, x] = curve[coarse[(y + 1) // 2, x // 2]]' }";
    assert_predicts(&design(tiled), [150, 100].into(), |job| job);
}

#[test]
fn tuning_finds_the_fewest_lanes_that_keep_up_or_the_most_that_fit() {
    let (design, extent) = (example("unsharp/design"), Shape::new([640, 480]));
    let (predictor, job) =
        (predictor(&design, Profile::Ddr), Header::job(&design.card, &headers(&design, extent)).unwrap());
    let mut space = Space { sizes: Vec::from(design.card.tile().map(|size| vec![size])), ..Space::of(&design, extent) };
    assert_eq!(space.lanes, [1, 2, 4, 8]);
    space.lanes.push(16);
    let best = space.search(&predictor, &job, 100).unwrap()[0];
    assert_eq!((best.tiling.lanes, best.logic.multipliers), (Some(8), 8));

    space.most_logic.multipliers = 3;
    let best = space.search(&predictor, &job, 100).unwrap()[0].tiling;
    let text = std::fs::read_to_string(in_project("examples/unsharp/design.toml")).unwrap();
    let written: Design = best.written_into(&text, &design.card).unwrap().parse().unwrap();
    assert_eq!((best.lanes, &written), (Some(2), &design.with_tiling(best).unwrap()));
    assert_ne!(written.card.kernel_hash, design.card.kernel_hash);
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

/// Narrow jobs join their rows, and the tall ones are sampled in the middle of a run.
#[test]
fn blocks_and_strips_are_predicted_where_rows_join_and_where_strips_meet() {
    for extent in [[5, 30_000], [224, 439], [2100, 40]] {
        assert_predicts_on(&[Profile::Pcie], &example("cross/rgb"), extent.into(), |job| job);
    }
    assert_predicts_on(&[Profile::Ddr], &example("heat3d/design"), [21, 9, 700].into(), |job| job);
    assert_predicts(&raw_copy("double"), [37, 300, 2].into(), |job| job.tile([8, 50, 1]));
    assert_predicts(&raw_copy("double"), [3000, 40, 1].into(), |job| job.region([3, 1, 0], [2990, 38, 1]));
}

#[test]
#[ignore = "it needs LiteX, so make test-system runs it"]
fn litedram_is_predicted_with_blocks_with_strips_and_with_neither() {
    let bench = |name| Design::load(in_project(&format!("benches/{name}.toml"))).unwrap();
    for design in [bench("dram"), bench("engine")] {
        for tile in [[16, 16, 1], [200, 8, 2]] {
            assert_predicts_on(&[Profile::LiteDram], &design, [1000, 150, 2].into(), |job| job.tile(tile));
        }
    }
    assert_predicts_on(&[Profile::LiteDram], &example("cross/rgb"), [640, 480].into(), |job| job);
}

/// The right values are those of the controller itself, under Verilator.
#[test]
fn litedram_is_predicted_without_litex() {
    for (tiling, simulated) in [
        ("axes = ['x', 'y']", 147_642),
        ("tile = { x = 64, y = 32 }", 179_670),
        ("tile = { x = 64, y = 32 }, block = false", 412_945),
    ] {
        let design = Profile::LiteDram.suit(cross(tiling));
        let predicted = predictor(&design, Profile::LiteDram).predict(&plan(&design, [1920, 270].into())).cycles;
        assert!(100 * predicted.abs_diff(simulated) <= 5 * simulated, "{tiling}: {predicted}");
    }
}

#[test]
fn the_bottleneck_is_named_and_a_huge_job_is_sampled() {
    let bottleneck =
        |design: &Design, extent: [u32; 2], memory| predictor(design, memory).bottleneck(&plan(design, extent.into()));
    let instant = |[input, output]: [&str; 2]| {
        design(&format!(
            "bus.address_width = 64\ntiling.tile = {{ x = 64, y = 8 }}\nkernel.builtin = 'instant'
            input.src.element = '{input}'\noutput.dst.element = '{output}'"
        ))
    };
    assert_eq!(bottleneck(&instant(["u32", "u8"]), [4_000_000, 4_000_000], Profile::Ddr), Bottleneck::Import);
    assert_eq!(bottleneck(&instant(["u8", "u32"]), [640, 480], Profile::Ddr), Bottleneck::Export);
    assert_eq!(bottleneck(&instant(["u8", "u8"]), [64, 8], Profile::Pcie), Bottleneck::Latency);
    assert_eq!(bottleneck(&instant(["u8", "u8"]), [4_000_000, 4_000_000], Profile::LiteDram), Bottleneck::Memory);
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

#[test]
fn the_search_finds_the_block_that_the_budget_allows() {
    let best = |design: &Design, budget| {
        let (extent, predictor) = (Shape::new([1920, 64]), predictor(design, Profile::LiteDram));
        let mut space = Space { schemes: vec![Scheme::Double], ..Space::of(design, extent) };
        space.sizes[1] = vec![design.card.tile()[1]];
        let job = Header::job(&design.card, &headers(design, extent)).unwrap();
        let best = space.search(&predictor, &job, budget).unwrap()[0];
        assert!(best.block_rams <= budget);
        (best.tiling, best.prediction.cycles)
    };
    let tiles = cross("tile = { x = 32, y = 16 }, fixed = ['x', 'y'], block = false");
    let [least, some, most] = [block_rams(&tiles).unwrap(), 24, 200].map(|budget| best(&tiles, budget));
    assert_eq!(least.0.block, Block::Off);
    assert!(matches!(most.0.block, Block::Elements(size) if size >= 1920), "{most:?}");
    assert!(least.1 > 2 * some.1 && some.1 > most.1, "{least:?}, {some:?}, {most:?}");
    assert!(best(&cross("axes = ['x', 'y'], block.x = 100"), 200).0.tile[0] >= 1920);
}

#[test]
fn only_a_chosen_block_shrinks_and_it_ends_with_none() {
    let sizes = |tiling| {
        let size = |design: &Design| (design.card.tile()[0], BlockSize::of(&design.card).map(|block| block.elements));
        Vec::from_iter(smaller_designs(&cross(tiling)).iter().map(size))
    };
    assert_eq!(sizes("tile = { x = 64, y = 32 }"), [(64, Some(192)), (64, Some(64)), (64, None)]);
    assert_eq!(sizes("axes = ['x', 'y']")[..4], [(960, Some(960)), (448, Some(448)), (192, Some(192)), (1984, None)]);
    assert_eq!(sizes("axes = ['x', 'y'], block = false")[0], (960, None));
    for stated in [
        "tile = { x = 64, y = 32 }, block.x = 448",
        "tile = { x = 64, y = 32 }, block = false",
        "axes = ['x', 'y'], block.x = 1984",
    ] {
        assert_eq!(sizes(stated), []);
    }

    let design = cross("tile = { x = 64, y = 32 }");
    let (smaller, plain) = (smaller_designs(&design), Tiling { block: Block::Off, ..design.tiling() });
    let least = block_rams(&design.with_tiling(plain).unwrap()).unwrap();
    assert_eq!([999, least, least - 1].map(|budget| first_within(&smaller, budget).unwrap()), [Some(0), Some(2), None]);
}

/// The kernel numbers the beats of each packet, so its result depends on the tile.
#[test]
fn a_tiling_that_changes_the_result_is_not_confirmed() {
    let design = design(
        "tiling.tile = { x = 8 }\nkernel = { interface = 'stream', sources = ['count.v'], top = 'count' }
        input.src.element = 'u8'\noutput.dst.element = 'u8'",
    );
    let (headers, space) = (
        headers(&design, [64].into()),
        Space {
            sizes: vec![vec![8, 16]],
            schemes: vec![Scheme::Double],
            varies_block: false,
            ..Space::of(&design, Shape::default())
        },
    );
    let job = Header::job(&design.card, &headers).unwrap();
    let candidates = space.search(&predictor(&design, Profile::Near), &job, u64::MAX).unwrap();
    let trial = Trial::new(&design, headers, &[None, None], &[], &options(Profile::Near, 1)).unwrap();
    let verdicts = Vec::from_iter(trial.confirm(&candidates, 2, || ()).into_iter().map(|(_, verdict)| verdict));
    assert_eq!(verdicts, [Err("dst[8] is 8, and 0 with the design's tiling".into()), Ok(trial.cycles)]);
}
