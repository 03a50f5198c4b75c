//! The brightest pixel of each 3 x 3 neighbourhood. Tilewright runs this program, and takes what it prints as the kernel.

use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

#[derive(LogicBlock, Default)]
struct Brightest {
    pub clock: Signal<In, Clock>,
    /// Row by row, the top left pixel in the lowest byte.
    pub src_window: Signal<In, Bits<72>>,
    pub dst_result: Signal<Out, Bits<8>>,
    brightest: Signal<Local, Bits<8>>,
    /// Add registers as you like: Tilewright measures the latency from window to result.
    result: DFF<Bits<8>>,
}

impl Logic for Brightest {
    #[hdl_gen]
    fn update(&mut self) {
        self.brightest.next = 0.into();
        for pixel in 0..9 {
            if self.src_window.val().get_bits::<8>(8 * pixel) > self.brightest.val() {
                self.brightest.next = self.src_window.val().get_bits::<8>(8 * pixel);
            }
        }
        self.result.clock.next = self.clock.val();
        self.result.d.next = self.brightest.val();
        self.dst_result.next = self.result.q.val();
    }
}

fn main() {
    let mut kernel = Brightest::default();
    kernel.connect_all();
    print!("{}", generate_verilog(&kernel));
}
