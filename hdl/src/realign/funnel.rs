//! A pipelined funnel shifter: it picks a word out of a wider one, at any offset.

use tilewright_rtl::{Bundle, Flow, Signal, bundle};

/// Two bits of a shift make a multiplexer of four, which is one level of logic on every family.
const SHIFT_BITS_A_CYCLE: u32 = 2;

bundle! {
    pub(crate) struct Shift<S> {
        data: Signal,
        /// How far `data` has yet to go down.
        distance: Signal,
        sideband: S as "",
    }
}

/// Shifts each item's data down by its distance, in units of `unit_bits`, and keeps the bits that every distance
/// leaves.
/// The longest shift comes first, so the data narrows soonest. The last stage does not end in a register.
pub(crate) fn funnel<S: Bundle>(name: &str, mut shifts: Flow<Shift<S>>, unit_bits: u32) -> Flow<Shift<S>> {
    for (level, bit) in (0..).zip((0..shifts.data.distance.width()).rev()) {
        if level > 0 && level % SHIFT_BITS_A_CYCLE == 0 {
            shifts = shifts.stage(&format!("{name}{}", level / SHIFT_BITS_A_CYCLE));
        }
        shifts = shifts.map(|Shift { data, distance, sideband }| {
            let step = unit_bits << bit;
            let data = distance.bit(bit).mux(data.above_bit(step), data.bits(0..data.width() - step));
            Shift { data: data.named(&format!("{name}_by{}", 1 << bit)), distance: distance.bits(0..bit), sideband }
        });
    }
    shifts
}
