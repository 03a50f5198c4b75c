//! The host's end of the AXI4-Lite port.

use fastrand::Rng;
use tilewright_eda::Pin;

/// An access that takes longer has been lost.
const TIMEOUT_CYCLES: u32 = 1000;

pub(crate) struct RegisterPort {
    /// Each as valid, ready and payload.
    aw: [Pin; 3],
    w: [Pin; 3],
    b: [Pin; 3],
    ar: [Pin; 3],
    r: [Pin; 3],
    /// Present if it stalls at random, as a hostile host does.
    rng: Option<Rng>,
}

/// One register access on its way.
pub(crate) struct Access {
    /// The channels that have yet to be offered and taken, each with whether it has been offered.
    requests: Vec<([Pin; 3], bool)>,
    response: [Pin; 3],
    /// A response that was offered and not taken.
    stalled: Option<u64>,
    cycles: u32,
}

impl RegisterPort {
    pub fn new(port: &impl Fn(&str) -> Pin, rng: Option<Rng>) -> Self {
        let channel =
            |channel: &str, payload| ["valid", "ready", payload].map(|name| port(&format!("s_axil_{channel}{name}")));
        port("s_axil_wstrb").set(0xf);
        Self {
            aw: channel("aw", "addr"),
            w: channel("w", "data"),
            b: channel("b", "resp"),
            ar: channel("ar", "addr"),
            r: channel("r", "data"),
            rng,
        }
    }

    pub fn read(&self, offset: u32) -> Access {
        Access::new(&[(self.ar, offset)], self.r)
    }

    pub fn write(&self, offset: u32, value: u32) -> Access {
        Access::new(&[(self.aw, offset), (self.w, value)], self.b)
    }

    /// Drives the pins for one cycle. Returns the response's payload if the coming edge takes it.
    pub fn drive(&mut self, access: &mut Access) -> Result<Option<u64>, &'static str> {
        let mut is_prompt = || self.rng.as_mut().is_none_or(|rng| rng.u8(..4) != 0);
        let [response_valid, response_ready, payload] = access.response;
        let response = response_valid.is_high().then(|| payload.get());
        access.cycles += 1;
        if access.cycles > TIMEOUT_CYCLES {
            return Err("the register port does not answer");
        }
        if (response.is_some() && !access.requests.is_empty())
            || access.stalled.is_some_and(|stalled| Some(stalled) != response)
        {
            return Err("the register port answered too early, or changed its answer");
        }

        [self.aw, self.w, self.ar].iter().for_each(|[valid, ..]| valid.set_high(false));
        access.requests.retain_mut(|([valid, ready, _], is_offered)| {
            *is_offered |= is_prompt();
            valid.set_high(*is_offered);
            !(*is_offered && ready.is_high())
        });
        let takes_response = is_prompt();
        response_ready.set_high(takes_response);
        access.stalled = response.filter(|_| !takes_response);
        Ok(response.filter(|_| takes_response))
    }
}

impl Access {
    fn new(requests: &[([Pin; 3], u32)], response: [Pin; 3]) -> Self {
        requests.iter().for_each(|([.., payload], value)| payload.set((*value).into()));
        Self {
            requests: requests.iter().map(|&(channel, _)| (channel, false)).collect(),
            response,
            stalled: None,
            cycles: 0,
        }
    }
}
