//! A real memory controller under Verilator, which decides the cycle of every handshake. The bytes stay in our store.

use tilewright_eda::{Instance, Library, Noise, Pin, Start};

use crate::axi::Request;

const RESET_CYCLES: u32 = 4;

pub(crate) struct Controller {
    model: Instance,
    reset: Pin,
    /// Valid, address and length.
    ar: [Pin; 3],
    aw: [Pin; 3],
    /// Valid and last.
    w: [Pin; 2],
    /// Of AR, AW and W.
    readies: [Pin; 3],
    /// Of R and B.
    valids: [Pin; 2],
    /// The beats on R and the responses on B that it has given, and that the memory has yet to pass on.
    /// That happens in the same cycle, except in a replay that has got ahead of its log.
    pub owed_beats: u64,
    pub owed_responses: u64,
}

impl Controller {
    /// `library` is from [`tilewright_eda::litedram`].
    pub fn new(library: &Library) -> Self {
        let model = library.start(Start { seed: 0, noise: &|_| Noise::Zeros, is_silent: true, record: None });
        // SAFETY: the controller keeps the pins together with the instance.
        let (reset, pin) = unsafe { (model.pin("sys_rst"), |name: &str| model.pin(&format!("port_{name}"))) };
        Self {
            reset,
            ar: ["ar_valid", "ar_addr", "ar_len"].map(pin),
            aw: ["aw_valid", "aw_addr", "aw_len"].map(pin),
            w: ["w_valid", "w_last"].map(pin),
            readies: ["ar_ready", "aw_ready", "w_ready"].map(pin),
            valids: ["r_valid", "b_valid"].map(pin),
            owed_beats: 0,
            owed_responses: 0,
            model,
        }
    }

    /// It forgets its bursts.
    pub fn reset(&mut self) {
        self.reset.set_high(true);
        (0..RESET_CYCLES).for_each(|_| _ = self.cycle(None, None, None));
        self.reset.set_high(false);
        (self.owed_beats, self.owed_responses) = (0, 0);
    }

    /// Runs a cycle in which these are offered on AR, AW and W, the last as its WLAST. Returns the three readies.
    pub fn cycle(&mut self, ar: Option<Request>, aw: Option<Request>, w: Option<bool>) -> [bool; 3] {
        for ([valid, address, length], request) in [(self.ar, ar), (self.aw, aw)] {
            valid.set_high(request.is_some());
            if let Some(request) = request {
                address.set(request.address);
                length.set(request.beats - 1);
            }
        }
        self.w[0].set_high(w.is_some());
        self.w[1].set_high(w == Some(true));
        self.model.cycle().expect("LiteDRAM has no assertion or loop that could stop it");
        self.owed_beats += u64::from(self.valids[0].is_high());
        self.owed_responses += u64::from(self.valids[1].is_high());
        self.readies.map(Pin::is_high)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BEATS: u64 = 64;
    const WORD_BYTES: u64 = 16;

    /// The cycles to read `bytes` and then write as many, in bursts of 1 KiB on a bus of 128 bits.
    fn cycles_to_copy(bytes: u64) -> u64 {
        let mut controller = Controller::new(&tilewright_eda::litedram(128, || ()).unwrap());
        controller.reset();
        let words = bytes / WORD_BYTES;
        let burst = |start: u64, index: u64| {
            let beats = words.checked_sub(index * BEATS).filter(|&left| left > 0)?.min(BEATS);
            Some(Request { address: start + index * BEATS * WORD_BYTES, beats, beat_bytes: WORD_BYTES, burst_type: 1 })
        };
        let (mut reads, mut writes, mut sent, mut cycles) = (0, 0, 0, 0);
        while controller.owed_responses < words.div_ceil(BEATS) {
            let (ar, aw) =
                (burst(0x1_0000, reads), burst(0x100_3000, writes).filter(|_| controller.owed_beats == words));
            let has_address = sent < words && sent / BEATS < writes + u64::from(aw.is_some());
            let w = has_address.then_some((sent + 1) % BEATS == 0 || sent + 1 == words);
            let [ar_ready, aw_ready, w_ready] = controller.cycle(ar, aw, w);
            reads += u64::from(ar.is_some() && ar_ready);
            writes += u64::from(aw.is_some() && aw_ready);
            sent += u64::from(w.is_some() && w_ready);
            cycles += 1;
        }
        cycles
    }

    /// The right values are those of the whole of LiteDRAM 2024.12, with its data path and its model of the chip.
    #[test]
    #[ignore = "it needs LiteX, so make test-system runs it"]
    fn the_controller_alone_has_the_timing_that_it_has_with_its_chip() {
        assert_eq!([1920 * 270, 640 * 480, 1920 * 1080].map(cycles_to_copy), [73_446, 43_512, 293_762]);
    }
}
