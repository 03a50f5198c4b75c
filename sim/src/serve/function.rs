//! What lies between PCI and the engine: its registers, its view of the machine's memory, and its interrupts.

use std::fs::File;
use std::io::{self, Write};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use memmap2::MmapOptions;
use tilewright_host::{Registers, TransportError};
use tilewright_model::registers::{Register, Status};
use vfio_bindings::bindings::vfio::{
    VFIO_IRQ_SET_ACTION_MASK, VFIO_IRQ_SET_ACTION_TRIGGER, VFIO_IRQ_SET_ACTION_UNMASK, VFIO_IRQ_SET_DATA_NONE,
    VFIO_PCI_BAR0_REGION_INDEX, VFIO_PCI_CONFIG_REGION_INDEX, VFIO_PCI_INTX_IRQ_INDEX,
};
use vfio_user::{DmaMapFlags, DmaUnmapFlags, ServerBackend};

use super::config::Config;
use crate::Simulator;
use crate::simulation::Simulation;
use crate::testbench::Testbench;

/// Enough for a command to take effect, so that the interrupt line has followed it.
const SETTLING_CYCLES: u32 = 8;

pub(super) struct Function {
    simulator: Simulator,
    /// Locked after the simulation, where both are.
    state: Mutex<State>,
    changed: Condvar,
}

struct State {
    config: Config,
    /// The kind of interrupt that is enabled, and its event.
    interrupt: Option<(u32, File)>,
    intx_is_masked: bool,
    /// The edges of the interrupt line that have been dealt with.
    edges: u64,
    may_be_running: bool,
    is_unplugged: bool,
}

impl Function {
    /// Takes over from the simulator's driver.
    pub fn new(simulator: &Simulator) -> Result<Self, TransportError> {
        let simulator = simulator.clone();
        simulator.take_over();
        let mut simulation = simulator.lock_as_driver()?;
        simulation.testbench.memory.store.is_reachable = false;
        // The guest chooses its own addresses, and must not find the tensors of an earlier driver there.
        simulation.testbench.memory.store.detach(0..u64::MAX);
        drop(simulation);
        let state = State {
            config: Config::new(),
            interrupt: None,
            intx_is_masked: false,
            edges: 0,
            may_be_running: false,
            is_unplugged: false,
        };
        Ok(Self { simulator, state: state.into(), changed: Condvar::new() })
    }

    /// Clocks the engine whenever it has a job, until [`Function::unplug`] or a broken rule.
    pub fn run_clock(&self) -> Result<(), TransportError> {
        loop {
            let sleeps = |state: &mut State| !state.may_be_running && !state.is_unplugged;
            if self.changed.wait_while(self.state(), sleeps).unwrap_or_else(PoisonError::into_inner).is_unplugged {
                return self.simulator.lock_as_driver()?.run(|_| Ok(()));
            }
            let edges = self.state().edges;
            let mut simulation = self.simulator.run_batch(|testbench| testbench.interrupts != edges)?;
            let status = simulation.read(Register::Status as u32)?;
            settle(&mut simulation)?;
            let mut state = self.state();
            state.may_be_running = Status::Running.of(status) | Status::Queued.of(status) != 0;
            state.signal(&simulation.testbench)?;
        }
    }

    pub fn unplug(&self) {
        self.state().is_unplugged = true;
        self.changed.notify_one();
    }

    fn simulation(&self) -> io::Result<MutexGuard<'_, Simulation>> {
        self.simulator.lock_as_driver().map_err(io::Error::other)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Runs `work`, and then signals what it has changed.
    fn change<R>(&self, work: impl FnOnce(&mut Simulation, &mut State) -> Result<R, TransportError>) -> io::Result<R> {
        let (mut simulation, mut state) = (self.simulation()?, self.state());
        let result = work(&mut simulation, &mut state).map_err(io::Error::other)?;
        simulation.testbench.memory.store.is_reachable = state.config.masters_bus();
        state.signal(&simulation.testbench)?;
        Ok(result)
    }
}

fn settle(simulation: &mut Simulation) -> Result<(), TransportError> {
    simulation.run(|testbench| (0..SETTLING_CYCLES).try_for_each(|_| testbench.cycle()))
}

impl State {
    /// INTx follows the line's level, and masks itself until the guest has dealt with it. A message follows an edge.
    fn signal(&mut self, testbench: &Testbench) -> io::Result<()> {
        let has_risen = std::mem::replace(&mut self.edges, testbench.interrupts) != testbench.interrupts;
        let Some((kind, event)) = &mut self.interrupt else { return Ok(()) };
        let is_due = if *kind == VFIO_PCI_INTX_IRQ_INDEX {
            testbench.is_interrupting()
                && self.config.allows_intx()
                && !std::mem::replace(&mut self.intx_is_masked, true)
        } else {
            has_risen
        };
        if is_due { event.write_all(&1u64.to_ne_bytes()) } else { Ok(()) }
    }
}

impl ServerBackend for &Function {
    fn region_read(&mut self, region: u32, offset: u64, data: &mut [u8]) -> io::Result<()> {
        self.change(|simulation, state| {
            match region {
                VFIO_PCI_CONFIG_REGION_INDEX => {
                    state.config.read(offset as usize, data, simulation.testbench.is_interrupting())
                }
                VFIO_PCI_BAR0_REGION_INDEX => {
                    let (lead, words) =
                        (offset as usize % 4, (offset as u32 & !3..offset as u32 + data.len() as u32).step_by(4));
                    let words = words.map(|offset| simulation.read(offset).map(u32::to_le_bytes));
                    data.copy_from_slice(&words.collect::<Result<Vec<_>, _>>()?.as_flattened()[lead..][..data.len()]);
                }
                _ => data.fill(0),
            }
            Ok(())
        })
    }

    fn region_write(&mut self, region: u32, offset: u64, data: &[u8]) -> io::Result<()> {
        self.change(|simulation, state| {
            if region == VFIO_PCI_CONFIG_REGION_INDEX && state.config.write(offset as usize, data) {
                simulation.reset();
            }
            // The engine refuses part of a register, and a posted write has no way to say so.
            if region == VFIO_PCI_BAR0_REGION_INDEX && offset.is_multiple_of(4) {
                for (offset, &word) in (offset as u32..).step_by(4).zip(data.as_chunks().0) {
                    simulation.write(offset, u32::from_le_bytes(word))?;
                }
                settle(simulation)?;
                state.may_be_running = true;
                self.changed.notify_one();
            }
            Ok(())
        })
    }

    fn dma_map(
        &mut self,
        flags: DmaMapFlags,
        offset: u64,
        address: u64,
        size: u64,
        file: Option<File>,
    ) -> io::Result<()> {
        // ROM, and memory that the monitor does not share, stay out of the engine's reach.
        if let Some(file) = file.filter(|_| flags.contains(DmaMapFlags::READ_WRITE)) {
            let bytes =
                MmapOptions::new().offset(offset).len(size.try_into().map_err(io::Error::other)?).map_raw(&file)?;
            self.simulation()?.testbench.memory.store.attach(address, bytes);
        }
        Ok(())
    }

    fn dma_unmap(&mut self, flags: DmaUnmapFlags, address: u64, size: u64) -> io::Result<()> {
        let addresses =
            if flags.contains(DmaUnmapFlags::UNMAP_ALL) { 0..u64::MAX } else { address..address.saturating_add(size) };
        self.simulation()?.testbench.memory.store.detach(addresses);
        Ok(())
    }

    fn reset(&mut self) -> io::Result<()> {
        self.change(|simulation, _| {
            simulation.reset();
            Ok(())
        })
    }

    fn set_irqs(&mut self, index: u32, flags: u32, _start: u32, _count: u32, mut events: Vec<File>) -> io::Result<()> {
        self.change(|_, state| {
            let has = |flag| flags & flag != 0;
            if has(VFIO_IRQ_SET_ACTION_TRIGGER) {
                state.interrupt.take_if(|(kind, _)| *kind == index);
                if let Some(event) = events.pop() {
                    (state.interrupt, state.intx_is_masked) = (Some((index, event)), false);
                }
            } else if has(VFIO_IRQ_SET_DATA_NONE) && has(VFIO_IRQ_SET_ACTION_MASK | VFIO_IRQ_SET_ACTION_UNMASK) {
                state.intx_is_masked = has(VFIO_IRQ_SET_ACTION_MASK);
            }
            Ok(())
        })
    }
}
