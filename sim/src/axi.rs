//! The engine's AXI4 port, as the memory sees it in one cycle.

use tilewright_eda::Pin;

/// The widest bus.
pub(crate) type Word = [u8; 64];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Request {
    pub address: u64,
    pub beats: u64,
    pub beat_bytes: u64,
    pub burst_type: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct WriteBeat {
    pub data: Word,
    pub strobes: u64,
    pub is_last: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Response {
    Okay = 0,
    SlaveError = 2,
    DecodeError = 3,
}

#[derive(Clone, Copy)]
pub(crate) struct ReadBeat {
    pub data: Word,
    pub response: Response,
    pub is_last: bool,
}

/// What the engine drives. All of it comes from registers, so it is known before the memory responds.
#[derive(Default)]
pub(crate) struct FromEngine {
    pub ar: Option<Request>,
    pub aw: Option<Request>,
    pub w: Option<WriteBeat>,
    pub r_ready: bool,
    pub b_ready: bool,
}

/// What the memory drives.
#[derive(Default)]
pub(crate) struct FromMemory {
    pub ar_ready: bool,
    pub aw_ready: bool,
    pub w_ready: bool,
    pub r: Option<ReadBeat>,
    pub b: Option<Response>,
}

pub(crate) struct MemoryPins {
    ar: [Pin; 6],
    aw: [Pin; 6],
    w: [Pin; 5],
    r: [Pin; 5],
    b: [Pin; 3],
}

impl MemoryPins {
    pub fn new(port: &impl Fn(&str) -> Pin) -> Self {
        let pin = |channel: &'static str| move |name: &str| port(&format!("m_axi_{channel}{name}"));
        let request = ["valid", "ready", "addr", "len", "size", "burst"];
        Self {
            ar: request.map(pin("ar")),
            aw: request.map(pin("aw")),
            w: ["valid", "ready", "data", "strb", "last"].map(pin("w")),
            r: ["valid", "ready", "data", "resp", "last"].map(pin("r")),
            b: ["valid", "ready", "resp"].map(pin("b")),
        }
    }

    pub fn sample(&self) -> FromEngine {
        let request = |[valid, _, address, len, size, burst]: &[Pin; 6]| {
            valid.is_high().then(|| Request {
                address: address.get(),
                beats: len.get() + 1,
                beat_bytes: 1 << size.get(),
                burst_type: burst.get(),
            })
        };
        let [valid, _, data, strobes, last] = &self.w;
        let w = valid.is_high().then(|| {
            let mut beat = WriteBeat { data: [0; 64], strobes: strobes.get(), is_last: last.is_high() };
            data.get_bytes(&mut beat.data);
            beat
        });
        FromEngine {
            ar: request(&self.ar),
            aw: request(&self.aw),
            w,
            r_ready: self.r[1].is_high(),
            b_ready: self.b[1].is_high(),
        }
    }

    /// A channel that is not valid carries an error, and what `noise` gives, so that an engine that looks at it fails.
    pub fn drive(&self, memory: &FromMemory, noise: u64) {
        self.ar[1].set_high(memory.ar_ready);
        self.aw[1].set_high(memory.aw_ready);
        self.w[1].set_high(memory.w_ready);
        let [valid, _, data, response, last] = &self.r;
        valid.set_high(memory.r.is_some());
        match &memory.r {
            Some(beat) => data.set_bytes(&beat.data),
            None => data.set(noise),
        }
        response.set(memory.r.as_ref().map_or(Response::SlaveError, |beat| beat.response) as u64);
        last.set_high(memory.r.as_ref().map_or(noise & 1 == 1, |beat| beat.is_last));
        self.b[0].set_high(memory.b.is_some());
        self.b[2].set(memory.b.unwrap_or(Response::SlaveError) as u64);
    }
}
