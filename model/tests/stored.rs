//! Loaded bitstreams rely on the register map and on what the driver writes into it, so both are pinned here.
//! It is the tests of the hardware that show them to be right.
//!
//! `UPDATE_MAP=1 cargo test -p tilewright-model` writes the file again, which only a new `registers::VERSION` may need.

use std::fmt::Write;
use std::{env, fs};

use tilewright_model::descriptor::registers;
use tilewright_model::{
    Axis, Card, Coverage, Direction, Element, Format, Halo, Job, KernelKind, Operand, OperandAxis, Order, Padding,
    Param, Scheme, Tile, map,
};

fn operand(name: &str, format: Format, axes: &[usize], halo: Halo, padding: Padding) -> Operand {
    let direction = if name == "dst" { Direction::Output } else { Direction::Input };
    let axes = axes.iter().map(|&axis| OperandAxis { axis, scale: 1 }).collect();
    Operand { halo, padding, ..Operand::new(name, direction, format, axes) }
}

/// A mirrored input, a raw one, a scaled one that stays put, and an axis that one tile spans.
fn card() -> Card {
    let typed = |element, channels| Format::Typed { element, channels };
    let halo = Halo { before: [2, 1].into(), after: [1, 3].into() };
    let mut weights = operand("weights", typed(Element::I8, 1), &[2, 1], Halo::default(), Padding::Constant);
    weights.axes[1].scale = 2;
    Card {
        name: "stored".into(),
        word_bytes: 8,
        address_bits: 40,
        size_bits: 20,
        counter_bits: 48,
        scheme: Scheme::Simplex,
        kernel: KernelKind::Hardware,
        reuses_halos: true,
        axes: vec![Axis::new("x", 16), Axis::new("y", 7), Axis { is_whole: true, ..Axis::new("z", 5) }],
        order: Order::ROW_MAJOR,
        operands: vec![
            operand("src", typed(Element::U16, 3), &[0, 1, 2], halo, Padding::Reflect),
            operand("raw", Format::Raw { buffer_bytes: 1024 }, &[0, 1], halo, Padding::Edge),
            weights,
            operand("dst", typed(Element::U32, 1), &[0, 1, 2], Halo::default(), Padding::Constant),
        ],
        params: vec![Param { name: "gain".into(), element: Element::I64, default: Some(u64::MAX - 1) }],
        kernel_hash: None,
        clock_khz: None,
        reflects_repeatedly: false,
        blocks: None,
        sweeps_strips: false,
    }
}

#[test]
fn the_map_and_the_descriptors_are_as_they_were() {
    let card = card();
    let whole =
        Job::of_dense([([50, 20, 4].into(), 6), ([50, 20].into(), 3), ([4, 40].into(), 1), ([50, 20, 4].into(), 4)]);
    let tile = |offset: [i32; 3], shape: [u32; 3]| Tile { offset: offset.into(), shape: shape.into() };
    let jobs = [
        whole.clone(),
        Job {
            coverage: Coverage::Region(tile([9, 3, 1], [41, 9, 3])),
            order: Some(Order::COLUMN_MAJOR),
            ..whole.clone()
        },
        Job { coverage: Coverage::OneTile(tile([-3, -2, -1], [9, 6, 3])), ..whole.clone() },
        Job { coverage: Coverage::OneTile(tile([-4, 17, 0], [4, 4, 2])), ..whole },
    ];
    let descriptors = jobs.map(|job| registers(&card, &job.plan(&card).unwrap()));

    let mut text = String::from_iter(card.routes().iter().map(|route| format!("{route:?}\n")));
    for entry in map::entries(&card) {
        write!(text, "{:#05x} {} {:?}", entry.offset, entry.name, entry.access).unwrap();
        entry
            .fields
            .iter()
            .for_each(|field| write!(text, " {}[{}+:{}]", field.name, field.lowest, field.bits).unwrap());
        let values = descriptors.iter().flatten().filter(|(offset, _)| *offset == entry.offset);
        writeln!(text, "{}", String::from_iter(values.map(|(_, value)| format!(" {value:x}")))).unwrap();
    }
    if env::var_os("UPDATE_MAP").is_some() {
        fs::write("tests/stored.txt", &text).unwrap();
    }
    assert!(text == fs::read_to_string("tests/stored.txt").unwrap(), "{text}");
}
