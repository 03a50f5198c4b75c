//! The clock, resets and registers.

use crate::graph::{self, Op, Signal, Update};
use crate::signal::Value;

/// The circuit's one clock.
pub fn clock() -> Signal {
    graph::with(|graph| graph.clock())
}

/// An input of the top module that is a reset, of either polarity. It is listed with the clock.
pub fn reset_input(name: &str) -> Signal {
    let reset = Signal::input(name, 1);
    graph::with(|graph| graph.resets.push(reset));
    reset
}

/// Makes `reset` the synchronous, active-high reset of each [`Signal::state`] that `describe` builds.
pub fn with_reset<R>(reset: Signal, describe: impl FnOnce() -> R) -> R {
    let outer = graph::with(|graph| {
        graph.resets.push(reset);
        graph.current_reset.replace(reset)
    });
    let result = describe();
    graph::with(|graph| graph.current_reset = outer);
    result
}

impl Signal {
    /// A register without a reset. It holds its value unless [`Signal::when`] says otherwise.
    #[track_caller]
    pub fn register(name: &str, width: u32) -> Self {
        Self::new(width, Op::Register(Vec::new()), Some(name))
    }

    /// A register that the reset sets to `initial`.
    #[track_caller]
    pub fn state(name: &str, width: u32, initial: impl Value) -> Self {
        let reset = graph::with(|graph| graph.current_reset).expect("state is described inside `with_reset`");
        Self::register(name, width).when(reset, initial)
    }

    /// One bit that the reset clears.
    #[track_caller]
    pub fn flag(name: &str) -> Self {
        Self::state(name, 1, 0)
    }

    /// A count of the cycles in which `event` was high since the reset.
    #[track_caller]
    pub fn counter(name: &str, width: u32, event: Self) -> Self {
        let count = Self::state(name, width, 0);
        count.when(event, count + 1)
    }

    /// A register that keeps whatever it powers up as. A simulator makes that X, or noise.
    #[track_caller]
    pub fn unknown(name: &str, width: u32) -> Self {
        let register = Self::register(name, width);
        register.otherwise(register)
    }

    /// Has this register take `value` where `condition` holds. An earlier call, and the reset, win over a later one.
    #[track_caller]
    pub fn when(self, condition: Self, value: impl Value) -> Self {
        let update = Update { condition: condition.at_width(1), value: value.at_width(self.width()) };
        let is_register = graph::with(|graph| match &mut graph.node_mut(self).op {
            Op::Register(updates) => {
                updates.push(update);
                true
            }
            _ => self.width() == 0,
        });
        assert!(is_register, "only a register can be updated");
        self
    }

    /// Has this register take `value` whenever no earlier condition holds.
    #[track_caller]
    pub fn otherwise(self, value: impl Value) -> Self {
        self.when(Self::high(), value)
    }

    /// A register with the value of the last cycle in which `enable` was high. Only a constant needs none.
    #[track_caller]
    pub fn held(self, name: &str, enable: Self) -> Self {
        if self.is_constant() { self } else { Self::register(name, self.width()).when(enable, self) }
    }

    /// A register with the value of the cycle before.
    #[track_caller]
    pub fn delayed(self, name: &str) -> Self {
        self.held(name, Self::high())
    }

    /// An event one cycle later, unless the reset came between.
    #[track_caller]
    pub fn pulse(self, name: &str) -> Self {
        Self::flag(name).otherwise(self)
    }

    /// Promises that this signal, such as a configuration register, changes only while every pipeline is empty.
    /// The stages and FIFOs of a [`Stream`](crate::Stream) or a [`Flow`](crate::Flow) then keep no copy of it.
    pub fn quasi_static(self) -> Self {
        graph::with(|graph| graph.node_mut(self).is_static = true);
        self
    }

    /// Whether it is only constants and bits of [quasi-static](Signal::quasi_static) signals.
    pub fn is_static(self) -> bool {
        graph::with(|graph| graph.node(self).is_static)
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;
    use tilewright_testbench::simulate;

    use super::*;
    use crate::{Flow, elaborate};

    #[test]
    fn the_reset_wins_and_then_the_first_update_that_holds() {
        let (mut bench, ()) = simulate!(|| {
            let [load, add, value] =
                [("load", 1), ("add", 1), ("value", 8)].map(|(name, width)| Signal::input(name, width));
            let sum = Signal::state("sum", 8, 5);
            sum.when(load, value).when(Signal::low(), 9).when(add, sum + value).output("sum");
        });
        let (mut rng, mut sum) = (Rng::with_seed(1), 5);
        for _ in 0..500 {
            let inputs @ [reset, load, add, value] =
                [(rng.u8(..9) == 0).into(), rng.u128(..2), rng.u128(..2), rng.u128(..256)];
            ["reset", "load", "add", "value"].into_iter().zip(inputs).for_each(|(name, value)| bench.set(name, value));
            bench.cycle();
            assert_eq!(bench.get("sum"), sum);
            sum = [(reset, 5), (load, value), (add, (sum + value) % 256), (1, sum)]
                .iter()
                .find(|update| update.0 == 1)
                .unwrap()
                .1;
        }
    }

    #[test]
    fn a_quasi_static_signal_is_delayed_like_any_other_and_only_a_pipeline_leaves_it_out() {
        let (mut bench, ()) = simulate!(|| {
            let setting = Signal::input("setting", 8).quasi_static();
            setting.delayed("late").output("late");
            Flow::new(Signal::high(), setting).stage("stage").data.output("staged");
        });
        for setting in [3, 4] {
            bench.set("setting", setting);
            bench.cycle();
        }
        assert_eq!((bench.get("late"), bench.get("staged")), (3, 4));
    }
}
