//! The realigner's data path.

use super::Tick;
use crate::rtl::{Bundle, Signal, concat, module};

/// Two bits of a shift make a multiplexer of four, which is one level of logic on every family.
const SHIFT_BITS_A_CYCLE: u32 = 2;

/// A tick with its words.
pub(crate) struct Move {
    pub valid: Signal,
    pub tick: Tick,
    /// The word that enters the window.
    pub word: Signal,
    /// With halo reuse, the one before it, less its first byte.
    pub head: Signal,
}

/// Returns, some cycles after a move, whether there is a word, the word with `padding` in the lanes that are not the
/// source's, and the move's tick and `extra`.
pub(crate) fn realign<X: Bundle>(
    Move { valid, tick, word, head }: Move,
    extra: &X,
    padding: impl FnOnce(&Tick) -> Signal,
) -> (Signal, Signal, (Tick, X)) {
    module("realigner", || {
        let newer = word.held("newer", valid);
        let older = tick.kept.takes_head.mux(head.resize(newer.width() - 8), newer.above_bit(8)).held("older", valid);
        let passenger = (tick, extra.clone()).delayed("window");
        let distance = !passenger.0.seam;
        let (valid, word, passenger) =
            funnel(valid.pulse("window_valid"), concat([older, newer]), distance, 8, passenger);
        // Where the padding is constant, the flip-flops' own set and reset put it in, at no LUT.
        let bytes = word.chunks(8).zip(padding(&passenger.0).chunks(8)).zip(passenger.0.lanes.chunks(1));
        let bytes =
            bytes.map(|((byte, padding), is_kept)| Signal::register("lane", 8).when(!is_kept, padding).otherwise(byte));
        (valid.pulse("valid"), concat(bytes), passenger.delayed("out"))
    })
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
