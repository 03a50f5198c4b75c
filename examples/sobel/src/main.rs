//! `min(|gx| + |gy|, 255)` in stock Rust-HDL. Tilewright runs this program, and takes what it prints as the kernel.

use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

/// `a + 2b + c` of the three pixels on one side of a neighbourhood, a cycle later.
#[derive(LogicBlock, Default)]
struct Side {
    pub clock: Signal<In, Clock>,
    pub a: Signal<In, Bits<8>>,
    pub b: Signal<In, Bits<8>>,
    pub c: Signal<In, Bits<8>>,
    pub sum: Signal<Out, Bits<11>>,
    total: DFF<Bits<11>>,
}

impl Logic for Side {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, total);
        self.total.d.next =
            bit_cast::<11, 8>(self.a.val()) + (bit_cast::<11, 8>(self.b.val()) << 1) + bit_cast::<11, 8>(self.c.val());
        self.sum.next = self.total.q.val();
    }
}

/// `|a - b|`, a cycle later.
#[derive(LogicBlock, Default)]
struct Distance {
    pub clock: Signal<In, Clock>,
    pub a: Signal<In, Bits<11>>,
    pub b: Signal<In, Bits<11>>,
    pub size: Signal<Out, Bits<11>>,
    difference: DFF<Bits<11>>,
}

impl Logic for Distance {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, difference);
        if self.a.val() > self.b.val() {
            self.difference.d.next = self.a.val() - self.b.val();
        } else {
            self.difference.d.next = self.b.val() - self.a.val();
        }
        self.size.next = self.difference.q.val();
    }
}

/// The edge strength of one pixel, three cycles later. Each row has its leftmost pixel in the lowest byte.
#[derive(LogicBlock, Default)]
struct Lane {
    pub clock: Signal<In, Clock>,
    pub upper: Signal<In, Bits<24>>,
    pub middle: Signal<In, Bits<24>>,
    pub lower: Signal<In, Bits<24>>,
    pub strength: Signal<Out, Bits<8>>,
    /// Left and right.
    columns: [Side; 2],
    above: Side,
    below: Side,
    gx: Distance,
    gy: Distance,
    sum: Signal<Local, Bits<11>>,
    clamped: DFF<Bits<8>>,
}

impl Logic for Lane {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, above, below, gx, gy);
        dff_setup!(self, clock, clamped);
        for side in 0..2 {
            self.columns[side].clock.next = self.clock.val();
            self.columns[side].a.next = self.upper.val().get_bits::<8>(16 * side);
            self.columns[side].b.next = self.middle.val().get_bits::<8>(16 * side);
            self.columns[side].c.next = self.lower.val().get_bits::<8>(16 * side);
        }
        self.above.a.next = self.upper.val().get_bits::<8>(0);
        self.above.b.next = self.upper.val().get_bits::<8>(8);
        self.above.c.next = self.upper.val().get_bits::<8>(16);
        self.below.a.next = self.lower.val().get_bits::<8>(0);
        self.below.b.next = self.lower.val().get_bits::<8>(8);
        self.below.c.next = self.lower.val().get_bits::<8>(16);

        self.gx.a.next = self.columns[0].sum.val();
        self.gx.b.next = self.columns[1].sum.val();
        self.gy.a.next = self.above.sum.val();
        self.gy.b.next = self.below.sum.val();

        self.sum.next = self.gx.size.val() + self.gy.size.val();
        if self.sum.val() > 255 {
            self.clamped.d.next = 255.into();
        } else {
            self.clamped.d.next = self.sum.val().get_bits::<8>(0);
        }
        self.strength.next = self.clamped.q.val();
    }
}

/// Eight pixels a cycle, so the window is three rows of ten.
#[derive(LogicBlock, Default)]
struct Sobel {
    pub clock: Signal<In, Clock>,
    pub src_window: Signal<In, Bits<240>>,
    pub dst_result: Signal<Out, Bits<64>>,
    lanes: [Lane; 8],
    strength: Signal<Local, Bits<8>>,
    results: Signal<Local, Bits<64>>,
}

impl Logic for Sobel {
    #[hdl_gen]
    fn update(&mut self) {
        self.results.next = 0.into();
        for lane in 0..8 {
            self.lanes[lane].clock.next = self.clock.val();
            self.lanes[lane].upper.next = self.src_window.val().get_bits::<24>(8 * lane);
            self.lanes[lane].middle.next = self.src_window.val().get_bits::<24>(8 * lane + 80);
            self.lanes[lane].lower.next = self.src_window.val().get_bits::<24>(8 * lane + 160);
            self.strength.next = self.lanes[lane].strength.val();
            self.results.next = (self.results.val() >> 8) | (bit_cast::<64, 8>(self.strength.val()) << 56);
        }
        self.dst_result.next = self.results.val();
    }
}

fn main() {
    let mut kernel = Sobel::default();
    kernel.connect_all();
    print!("{}", generate_verilog(&kernel));
}
