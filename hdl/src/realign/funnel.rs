//! The realigner's data path.

use super::Tick;
use crate::rtl::{Bundle, Signal, concat, module};

/// Two bits of a shift make a multiplexer of four, which is one level of logic on every family.
const SHIFT_BITS_A_CYCLE: u32 = 2;

/// Moves the window in cycles with `moves`, as `tick` says. `source` is the word that it takes, if it takes one.
/// Some cycles later it returns whether there is a word, the word with zeros in its other lanes, and `tick` and `extra`.
pub(crate) fn realign<X: Bundle>(moves: Signal, tick: &Tick, extra: &X, source: Signal) -> (Signal, Signal, (Tick, X)) {
    module("realigner", || {
        let newer = source.held("newer", moves);
        let older = newer.above_bit(8).held("older", moves);
        let passenger = (tick.clone(), extra.clone()).delayed("window");
        let distance = !passenger.0.seam;
        let (valid, word, passenger) =
            funnel(moves.pulse("window_valid"), concat([older, newer]), distance, 8, passenger);
        let bytes = word.chunks(8).zip(passenger.0.lanes.chunks(1)).map(|(byte, is_kept)| byte.held_or_zero(is_kept));
        (valid.pulse("valid"), concat(bytes), passenger.delayed("out"))
    })
}

impl Signal {
    /// A flip-flop's own reset does the masking, at no LUT.
    fn held_or_zero(self, is_kept: Self) -> Self {
        Self::register("lane", self.width()).when(!is_kept, 0).otherwise(self)
    }
}

/// Shifts `window` down by `distance` units of `unit_bits`, and keeps the bits that every distance leaves.
/// All but the last stage end in a register, and `valid` and `passenger` keep pace.
pub(crate) fn funnel<P: Bundle>(
    mut valid: Signal,
    mut window: Signal,
    mut distance: Signal,
    unit_bits: u32,
    mut passenger: P,
) -> (Signal, Signal, P) {
    for (level, bit) in (0..distance.width()).rev().enumerate() {
        if level > 0 && (level as u32).is_multiple_of(SHIFT_BITS_A_CYCLE) {
            let name = format!("shift{}", level as u32 / SHIFT_BITS_A_CYCLE);
            (window, distance) = (
                window.delayed(&format!("{name}_bytes")),
                distance.bits(0..bit + 1).delayed(&format!("{name}_distance")),
            );
            (valid, passenger) = (valid.pulse(&format!("{name}_valid")), passenger.delayed(&name));
        }
        let shift = unit_bits << bit;
        window = distance.bit(bit).mux(window.above_bit(shift), window.bits(0..window.width() - shift));
    }
    (valid, window, passenger)
}

/// The cycles that [`funnel`] takes for a distance of `distance_bits`.
pub(crate) fn funnel_latency(distance_bits: u32) -> u32 {
    distance_bits.saturating_sub(1) / SHIFT_BITS_A_CYCLE
}
