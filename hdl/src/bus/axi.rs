//! AXI4 and AXI4-Lite as values. Each channel is a stream of open wires, which the block that is given it drives.
//! Fields have the specification's names, and one that a port lacks has no bits.

use tilewright_design::Design;
use tilewright_rtl::{Bundle, Direction, Flipped, Interface, Signal, Stream, bundle, concat};

const INCR: u64 = 0b01;

bundle! {
    /// AR or AW.
    pub(crate) struct Address {
        id: Signal,
        addr: Signal,
        len: Signal,
        size: Signal,
        burst: Signal,
        lock: Signal,
        cache: Signal,
        prot: Signal,
    }
}

bundle! {
    /// W.
    pub(crate) struct WriteData {
        data: Signal,
        strb: Signal,
        last: Signal,
    }
}

bundle! {
    /// R, or B, which has neither `data` nor `last`.
    pub(crate) struct Response {
        id: Signal,
        data: Signal,
        resp: Signal,
        last: Signal,
    }
}

pub(crate) struct WriteChannels {
    pub aw: Stream<Address>,
    pub w: Stream<WriteData>,
    pub b: Stream<Response>,
}

pub(crate) struct ReadChannels {
    pub ar: Stream<Address>,
    pub r: Stream<Response>,
}

/// A whole port, with the directions that its manager sees.
pub(crate) struct Axi {
    pub write: WriteChannels,
    pub read: ReadChannels,
}

impl Axi {
    /// AXI4 with one bit of ID.
    pub fn full(address_bits: u32, word_bytes: u32) -> Self {
        let [id, addr, len, size, burst, lock, cache, prot] = [1, address_bits, 8, 3, 2, 1, 4, 3].map(Signal::zero);
        Self::open(&Address { id, addr, len, size, burst, lock, cache, prot }, word_bytes, Signal::low())
    }

    /// AXI4-Lite with 32 bits of data.
    pub fn lite(address_bits: u32, has_prot: bool) -> Self {
        let (addr, prot, none) =
            (Signal::zero(address_bits), Signal::zero(if has_prot { 3 } else { 0 }), Signal::empty());
        let address = Address { id: none, addr, len: none, size: none, burst: none, lock: none, cache: none, prot };
        Self::open(&address, 4, none)
    }

    fn open(address: &Address, word_bytes: u32, last: Signal) -> Self {
        let (data, none) = (Signal::zero(8 * word_bytes), Signal::empty());
        let response = Response { id: address.id, data, resp: Signal::zero(2), last };
        Self {
            write: WriteChannels {
                aw: Stream::open("aw", address),
                w: Stream::open("w", &WriteData { data, strb: Signal::zero(word_bytes), last }),
                b: Stream::open("b", &Response { data: none, last: none, ..response }),
            },
            read: ReadChannels { ar: Stream::open("ar", address), r: Stream::open("r", &response) },
        }
    }
}

impl Address {
    /// An incrementing burst of whole words, from the address `word` in words.
    pub fn burst(word: Signal, extra_words: Signal, design: &Design) -> Self {
        Self {
            id: Signal::low(),
            addr: byte_address(word, design),
            len: extra_words.resize(8),
            size: Signal::constant(3, design.card.word_bytes.ilog2().into()),
            burst: Signal::constant(2, INCR),
            lock: Signal::low(),
            cache: Signal::constant(4, design.bus.cache.into()),
            prot: Signal::constant(3, design.bus.prot.into()),
        }
    }
}

impl Response {
    /// Bit 1 is set in SLVERR and DECERR alike.
    pub fn is_error(&self) -> Signal {
        self.resp.bit(1)
    }
}

pub(super) fn byte_address(word: Signal, design: &Design) -> Signal {
    concat([Signal::zero(design.card.word_bytes.ilog2()), word]).resize(design.card.address_bits)
}

/// Drives a channel that never has an item.
pub(super) fn tie_off<T: Bundle>(channel: Stream<T>, payload: T) {
    Stream::new("idle", Signal::low(), payload).connect_to(channel);
}

/// AXI writes a channel and its signal as one word, such as `m_axi_araddr`.
fn visit_channel(port: &str, name: &str, channel: &dyn Interface, visit: &mut dyn FnMut(&str, Direction, Signal)) {
    channel.visit("", &mut |field, direction, signal| visit(&format!("{port}_{name}{field}"), direction, signal));
}

impl Interface for WriteChannels {
    fn visit(&self, name: &str, visit: &mut dyn FnMut(&str, Direction, Signal)) {
        visit_channel(name, "aw", &self.aw, visit);
        visit_channel(name, "w", &self.w, visit);
        visit_channel(name, "b", &Flipped(&self.b), visit);
    }
}

impl Interface for ReadChannels {
    fn visit(&self, name: &str, visit: &mut dyn FnMut(&str, Direction, Signal)) {
        visit_channel(name, "ar", &self.ar, visit);
        visit_channel(name, "r", &Flipped(&self.r), visit);
    }
}

impl Interface for Axi {
    fn visit(&self, name: &str, visit: &mut dyn FnMut(&str, Direction, Signal)) {
        self.write.visit(name, visit);
        self.read.visit(name, visit);
    }
}
