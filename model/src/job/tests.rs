use alloc::string::ToString;
use alloc::vec;

use super::*;
use crate::card::tests::{operand, stencil_card};
use crate::{Axis, Direction, Fill, Format, Halo, KernelKind, Layout, Padding, PositionPort};

fn dense(address: u64, shape: [u32; 2]) -> Tensor {
    Tensor { address, shape: shape.into(), layout: Layout::dense(1, shape.into()) }
}

fn job(src: Tensor, dst: Tensor) -> Job {
    Job { bindings: [src, dst].map(Binding::from).into(), ..Job::default() }
}

fn plain() -> Job {
    job(dense(0, [40, 20]), dense(4096, [40, 20]))
}

fn pointwise_card() -> Card {
    let mut card = stencil_card();
    card.operands[0].halo = Halo::default();
    card
}

fn raw_card() -> Card {
    let mut card = pointwise_card();
    card.operands.iter_mut().for_each(|operand| operand.format = Format::Raw { buffer_bytes: 256 });
    card
}

#[track_caller]
fn assert_refused(job: &Job, card: &Card, message: &str) {
    let error = job.plan(card).unwrap_err().to_string();
    assert!(error.contains(message), "{error}");
}

#[test]
fn operands_that_disagree_are_both_named() {
    assert_refused(
        &job(dense(0, [40, 20]), dense(4096, [40, 21])),
        &stencil_card(),
        "`src` and `dst` disagree on y: 20 and 21",
    );
    assert_refused(&Job::default(), &stencil_card(), "no tensor is given for `src`");
}

#[test]
fn a_tile_must_fit_its_buffer() {
    let with_tile = |tile: [u32; 2]| Job { tile: Some(tile.into()), ..plain() };
    assert_refused(&with_tile([17, 1]), &stencil_card(), "17 on x");
    assert_refused(&with_tile([4, 0]), &stencil_card(), "0 on y");
    assert!(with_tile([32, 8]).plan(&raw_card()).is_ok());
    assert_refused(&with_tile([33, 7]), &raw_card(), "takes 280 bytes");
    assert_refused(&with_tile([u32::MAX; 2]), &raw_card(), "too large for its buffer");
    assert_refused(&Job { tile: Some([1, 1, 2].into()), ..plain() }, &raw_card(), "more axes");
}

#[test]
fn a_region_lies_inside_and_one_tile_anywhere() {
    let tile = Tile { offset: [30, -1].into(), shape: [10, 4].into() };
    assert_refused(&Job { coverage: Coverage::Region(tile), ..plain() }, &stencil_card(), "-1..3 on y");
    let plan = Job { coverage: Coverage::OneTile(tile), ..plain() }.plan(&stencil_card()).unwrap();
    assert_eq!((plan.tiler.count(), plan.tile_at(0)), (1, Some(tile)));
    assert_eq!(plan.placements[0].reach.inside.shape, [11, 4].into());
}

#[test]
fn sizes_and_addresses_stop_at_their_limits() {
    let wide = |width| job(dense(0, [width, 1]), dense(1 << 20, [width, 1]));
    assert!(wide(65_536).plan(&stencil_card()).is_ok());
    assert_refused(&wide(65_537), &stencil_card(), "limit (limits.size_bits) is 65536");
    let high = |address| job(dense(0, [8, 1]), dense(address, [8, 1]));
    assert!(high((1 << 32) - 8).plan(&stencil_card()).is_ok());
    assert_refused(&high((1 << 32) - 7), &stencil_card(), "32-bit addresses");
}

#[test]
fn only_a_raw_input_takes_a_halo() {
    let with_halo = |operand: usize, width| {
        let mut job = Job { tile: Some([4, 4].into()), ..plain() };
        job.bindings[operand].halo = Some(Halo::uniform(2, width));
        job
    };
    assert!(with_halo(0, 2).plan(&raw_card()).is_ok());
    assert_refused(&with_halo(0, 2), &stencil_card(), "fixes the halo of `src`");
    assert_refused(&with_halo(1, 2), &raw_card(), "fixes the halo of `dst`");
    assert_refused(&with_halo(0, 1025), &raw_card(), "limit is 1024");
    assert_refused(&with_halo(0, 1), &Card { kernel: KernelKind::Copy, ..raw_card() }, "no halo");
}

#[test]
fn an_output_is_exactly_its_input_or_apart_from_it() {
    let image = dense(0, [40, 20]);
    assert!(job(image, image).plan(&pointwise_card()).is_ok());
    assert_refused(&job(image, image), &stencil_card(), "`dst` overlaps `src`");
    assert_refused(&job(image, dense(1, [40, 20])), &pointwise_card(), "`dst` overlaps `src`");

    let half = |x| image.sub_tensor(Tile { offset: [x, 0].into(), shape: [20, 20].into() }).inside;
    assert!(job(half(0), half(20)).plan(&stencil_card()).is_ok());
    let folded = Tensor { address: 4096, layout: Layout::spaced(1, 39, 0), ..image };
    assert_refused(&job(image, folded), &stencil_card(), "rows or planes of output `dst`");
}

#[test]
fn an_address_leads_back_to_its_step() {
    let plan = plain().plan(&stencil_card()).unwrap();
    let (x, y) = (16, 9);
    assert_eq!(plan.step_touching(&stencil_card(), 0, x + 40 * y, 1), Some(3), "the halo of the tile to the left");
    assert_eq!(plan.step_touching(&stencil_card(), 1, 4096 + x + 40 * y, 1), Some(4));
    assert_eq!(plan.step_touching(&stencil_card(), 1, 0, 8), None);
}

#[test]
fn scale_and_padding_decide_the_extent() {
    let extent = |padding, size, output_size| {
        let mut card = stencil_card();
        (card.operands[0].padding, card.operands[0].axes[0].scale, card.operands[1].axes[0].scale) = (padding, 2, 3);
        let rows = if padding == Padding::None { 7 } else { 5 };
        job(dense(0, [size, rows]), dense(4096, [output_size, 5]))
            .plan(&card)
            .map(|plan| plan.region.shape[0])
            .map_err(|error| error.to_string())
    };
    assert_eq!([9, 10].map(|size| extent(Padding::Edge, size, 15)), [Ok(5), Ok(5)]);
    assert_eq!([9, 10].map(|size| extent(Padding::None, size, 12)), [Ok(4), Ok(4)]);
    assert!(extent(Padding::None, 11, 12).unwrap_err().contains("5 and 4"));
    assert!(extent(Padding::Edge, 10, 16).unwrap_err().contains("no multiple of its scale of 3"));
}

#[test]
fn only_legal_tiles_pass() {
    let card = |change: fn(&mut Axis)| {
        let mut card = stencil_card();
        change(&mut card.axes[0]);
        card
    };
    let narrow = Job { tile: Some([6, 8].into()), ..plain() };
    assert_refused(&narrow, &card(|x| x.is_fixed = true), "fixed at 16");
    assert_refused(&narrow, &card(|x| x.multiple = 4), "tile is 6 on x, but the kernel needs a multiple of 4");
    assert_refused(&plain(), &card(|x| x.is_whole = true), "40 elements on x");
    let odd = Tile { offset: [1].into(), shape: [4, 4].into() };
    assert_refused(&Job { coverage: Coverage::Region(odd), ..plain() }, &card(|x| x.multiple = 2), "offset is 1");
    assert!(narrow.plan(&card(|x| x.multiple = 2)).is_ok());
    assert_eq!(plain().plan(&card(|x| x.is_sized = false)).unwrap().last_tile, [16, 4].into());
}

#[test]
fn reflect_needs_a_halo_smaller_than_the_tensor_and_reads_past_its_region() {
    let mut card = stencil_card();
    (card.operands[0].padding, card.operands[0].halo.before[0]) = (Padding::Reflect, 5);
    assert_refused(&job(dense(0, [5, 2]), dense(4096, [5, 2])), &card, "`src` has 5 elements on x");
    let corner = Job { coverage: Coverage::Region(Tile { offset: [0, 0].into(), shape: [1, 1].into() }), ..plain() };
    assert_eq!(corner.plan(&card).unwrap().placements[0].touched.shape, [6, 2].into());
}

#[test]
fn an_accumulation_is_never_interrupted_or_fed_a_guess() {
    let mut card = Card {
        operands: vec![operand("src", Direction::Input, &[0, 1]), operand("sums", Direction::Output, &[1])],
        ..stencil_card()
    };
    let sums = |width| job(dense(0, [width, 20]), dense(4096, [20, 1]));
    assert!(sums(40).plan(&card).is_ok());
    assert_refused(
        &Job { order: Some(Order::COLUMN_MAJOR), ..sums(40) },
        &card,
        "`sums` accumulates along x, so that axis must be inside",
    );
    assert_refused(&sums(0), &card, "on which the job is empty");

    card.axes[0].is_sized = false;
    assert!(sums(32).plan(&card).is_ok());
    assert_refused(&sums(40), &card, "neutral input.src.value");
    card.operands[0].fill = Some(Fill::Bits(0));
    assert!(sums(40).plan(&card).is_ok());
}

#[test]
fn a_parameter_is_given_or_has_a_default() {
    let mut card = stencil_card();
    let with_gain = |gain: i32| Job { params: vec![Some(gain.into())], ..plain() };
    assert_eq!([plain(), with_gain(-1)].map(|job| job.plan(&card).unwrap().params), [[3], [0xff]]);
    assert_refused(&with_gain(128), &card, "`gain` is of type i8, which cannot hold 128");
    card.params[0].default = None;
    assert_refused(&plain(), &card, "`gain` has no default");
}

#[test]
fn each_other_refusal_names_its_cause() {
    let with_src = |change: fn(&mut Binding)| {
        let mut job = plain();
        change(&mut job.bindings[0]);
        job
    };
    let (card, corner) = (stencil_card(), Coverage::Region(Tile { offset: [0].into(), shape: [4, 4].into() }));
    assert_refused(&with_src(|src| src.tensor.layout.pitch_bytes[0] = 2), &card, "elements of 2 bytes");
    assert_refused(&with_src(|src| src.tensor.layout.pitch_bytes[0] = 0), &raw_card(), "elements of 0 bytes");
    assert_refused(&with_src(|src| src.tensor.shape[2] = 2), &card, "more axes");
    assert_refused(&with_src(|src| src.halo = Some(Halo::uniform(3, 1))), &raw_card(), "more axes");
    assert_refused(
        &Job { coverage: corner, ..with_src(|src| src.offset = Some([0, 0, 1].into())) },
        &card,
        "more axes",
    );
    assert_refused(&Job { order: Order::new(&[2, 0, 1]), ..plain() }, &card, "more axes");
    assert_refused(&with_src(|src| src.offset = Some([1].into())), &card, "needs a job over a region");
    assert_refused(&Job { coverage: corner, ..with_src(|src| src.offset = Some([37].into())) }, &card, "37..41 on x");
    let one_tile = Coverage::OneTile(Tile { offset: [0].into(), shape: [4, 4].into() });
    assert_refused(&Job { coverage: one_tile, tile: Some([4, 4].into()), ..plain() }, &card, "no second tile");
}

#[test]
fn a_limit_itself_is_allowed() {
    let mut card = Card { kernel: KernelKind::Copy, ..raw_card() };
    assert!(plain().plan(&card).is_ok());
    (card.kernel, card.operands[0].format) = (KernelKind::Hardware, Format::Raw { buffer_bytes: 1 << 24 });
    card.operands[0].halo = Halo::uniform(1, 1024);
    assert!(plain().plan(&card).is_ok());
    (card.axes[0].is_fixed, card.axes[1].is_whole) = (true, true);
    let ragged = Job { coverage: Coverage::OneTile(Tile { offset: [0].into(), shape: [3, 8].into() }), ..plain() };
    assert_eq!(ragged.plan(&card).unwrap().tile, [16, 8].into());
}

#[test]
fn scale_and_padding_decide_the_tensor_and_its_steps() {
    let mut card = stencil_card();
    (card.operands[0].padding, card.operands[1].axes[0].scale) = (Padding::None, 2);
    let shapes = [0, 1].map(|operand| card.operands[operand].tensor_shape([40, 8].into()));
    assert_eq!(shapes, [[42, 10].into(), [80, 8].into()]);
    let plan = Job::of_dense(shapes.map(|shape| (shape, 1))).plan(&card).unwrap();
    assert_eq!(plan.step_touching(&card, 1, 4096 + 33, 1), Some(1));
}

#[test]
fn a_descriptor_is_rewritten_only_where_it_changes() {
    let card = Card { address_bits: 64, ..stencil_card() };
    let mut shadow = crate::descriptor::Shadow::new(&card);
    let mut written = |address: u64| {
        let (plan, mut values) = (job(dense(0, [40, 20]), dense(address, [40, 20])).plan(&card).unwrap(), vec![]);
        shadow
            .update(&card, &plan, |_, value| {
                values.push(value);
                Ok::<_, ()>(())
            })
            .unwrap();
        values
    };
    written(0x1_0000_1000);
    assert_eq!([0x1_0000_1000, 0x1_0000_2000, 0x2_0000_2000].map(written), [vec![], vec![0x2000], vec![2]]);
    let empty = job(dense(0, [0, 20]), dense(4096, [0, 20])).plan(&card).unwrap();
    assert_eq!(crate::descriptor::registers(&card, &empty), []);
}

#[test]
fn a_row_is_limited_in_bytes_and_only_plain_operands_work_in_place() {
    let wide = Job::of_dense([([40_000].into(), 2); 2]);
    assert_refused(&wide, &raw_card(), "80000 bytes on x");

    let square = dense(0, [16, 16]);
    let mut card = pointwise_card();
    card.operands[1].axes.reverse();
    assert_refused(&job(square, square), &card, "`dst` overlaps `src`");
    let mut card = pointwise_card();
    card.operands.iter_mut().for_each(|operand| operand.axes[0].scale = 2);
    assert_refused(&job(square, square), &card, "`dst` overlaps `src`");
}

#[test]
fn a_ragged_sum_is_refused_where_its_padded_places_would_see_real_elements() {
    let refusal = |halo: [u32; 2], padding, coverage| {
        let halo = Halo { before: [halo[0]].into(), after: [halo[1]].into() };
        let input =
            crate::Operand { halo, padding, fill: Some(Fill::Bits(0)), ..operand("src", Direction::Input, &[0]) };
        let mut card = Card { operands: vec![input, operand("sum", Direction::Output, &[])], ..stencil_card() };
        card.axes = vec![Axis { is_sized: false, ..Axis::new("x", 16) }];
        Job { coverage, ..job(dense(0, [40, 1]), dense(4096, [1, 1])) }.plan(&card).err().map(|error| error.to_string())
    };
    let region = |size| Coverage::Region(Tile { offset: [0].into(), shape: [size].into() });
    let spoiled = [
        refusal([1, 0], Padding::Constant, Coverage::Whole),
        refusal([0, 1], Padding::Edge, Coverage::Whole),
        refusal([0, 1], Padding::None, Coverage::Whole),
        refusal([0, 1], Padding::Constant, region(20)),
    ];
    assert!(
        spoiled.iter().all(|message| message.as_ref().is_some_and(|message| message.contains("`size_x`"))),
        "{spoiled:?}"
    );
    let sound = [
        refusal([0, 3], Padding::Constant, Coverage::Whole),
        refusal([0, 0], Padding::Edge, Coverage::Whole),
        refusal([0, 0], Padding::Constant, region(20)),
        refusal([2, 2], Padding::Reflect, region(32)),
    ];
    assert_eq!(sound, [None, None, None, None]);
}

#[test]
fn a_job_goes_no_further_than_the_kernels_ports_count() {
    let with_port = |bits, lanes| {
        let mut card = pointwise_card();
        card.axes[0].position_port = Some(PositionPort { bits, lanes, is_signed: false });
        card
    };
    let wide = |width| job(dense(0, [width, 1]), dense(4096, [width, 1]));
    assert!(wide(256).plan(&with_port(8, Some(1))).is_ok());
    assert_refused(&wide(257), &with_port(8, Some(1)), "position 256 on x, which the kernel's port `position_x`");
    let mut signed = with_port(8, Some(1));
    signed.axes[0].position_port.as_mut().unwrap().is_signed = true;
    assert!(wide(128).plan(&signed).is_ok());
    assert_refused(&wide(129), &signed, "8 bits, one of them a sign");
    // The last window of a tile of 7 starts at its element 3, and the last tile at 252.
    let in_sevens = |width| Job { tile: Some([7, 1].into()), ..wide(width) };
    assert!(in_sevens(258).plan(&with_port(8, Some(3))).is_ok() && in_sevens(259).plan(&with_port(8, None)).is_ok());
    assert_refused(&in_sevens(259), &with_port(8, Some(3)), "position 258");
    assert_refused(&in_sevens(260), &with_port(8, None), "position 259 on x, which the kernel's port `origin_x`");

    let at = |x| Job { coverage: Coverage::OneTile(Tile { offset: [x].into(), shape: [4, 1].into() }), ..wide(40) };
    assert!(at(-128).plan(&with_port(8, None)).is_ok());
    assert_refused(&at(-129), &with_port(8, None), "position -129");
    assert_refused(&at(-1), &with_port(32, None), "would see no sign");
    assert_refused(&at(1 << 16), &with_port(32, None), "16 bits (limits.size_bits)");
}

#[test]
fn an_older_engine_is_given_no_padding_that_it_would_get_wrong() {
    let mut card = pointwise_card();
    (card.operands[0].padding, card.operands[0].axes[0].scale) = (Padding::Reflect, 4);
    let narrow = |width| job(dense(0, [width, 1]), dense(4096, [1, 1]));
    assert!(narrow(3).plan(&card).is_ok());
    assert_refused(&narrow(2), &card, "too old to reflect");
    card.reflects_repeatedly = true;
    assert!(narrow(2).plan(&card).is_ok());
}
