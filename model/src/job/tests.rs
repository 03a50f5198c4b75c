use alloc::string::ToString;

use super::*;
use crate::card::tests::stencil_card;
use crate::{Format, Layout};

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
    assert_eq!(plan.step_touching(0, x + 40 * y, 1), Some(3), "the halo of the tile to the left");
    assert_eq!(plan.step_touching(1, 4096 + x + 40 * y, 1), Some(4));
    assert_eq!(plan.step_touching(1, 0, 8), None);
}
