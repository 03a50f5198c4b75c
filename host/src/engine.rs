//! The register protocol. It needs no operating system: it never waits, and owns no DMA memory.

use alloc::collections::VecDeque;
use alloc::sync::Arc;
use alloc::vec::Vec;

use tilewright_model::descriptor::Shadow;
use tilewright_model::registers::{
    Command, Counter, DESCRIPTION, DESCRIPTION_BYTES, Fault, MAGIC, Register, Status, VERSION,
};
use tilewright_model::{Card, Plan};

use crate::{Error, Stage, TransportError};

/// The engine runs one job and holds the descriptor of the next.
const JOBS_IN_ENGINE: usize = 2;

/// A way to an engine's registers.
pub trait Registers {
    /// Reads the register at `offset`.
    fn read(&self, offset: u32) -> Result<u32, TransportError>;

    /// Writes the register at `offset`.
    ///
    /// # Safety
    ///
    /// A write can start a job, which reads and writes memory behind the compiler's back. The caller owns the memory
    /// of any job that it starts, and changes nothing that a driver of the engine relies on: the descriptor, the jobs
    /// that have been started, or the fault.
    ///
    /// ```compile_fail,E0133
    /// # use tilewright_model::registers::{Command, Register};
    /// fn start_again(engine: &impl tilewright_host::Registers) {
    ///     engine.write(Register::Command as u32, Command::Start.mask()).unwrap();
    /// }
    /// ```
    unsafe fn write(&self, offset: u32, value: u32) -> Result<(), TransportError>;

    /// A new driver is about to use the engine through this value. Where several values reach one engine, as the clones
    /// of a simulator do, the one that took over before must fail every access from now on, with [`Error::TakenOver`].
    fn take_over(&self) {}
}

impl<R: Registers + ?Sized> Registers for Arc<R> {
    fn read(&self, offset: u32) -> Result<u32, TransportError> {
        R::read(self, offset)
    }

    unsafe fn write(&self, offset: u32, value: u32) -> Result<(), TransportError> {
        // SAFETY: the caller's promise is the same.
        unsafe { R::write(self, offset, value) }
    }

    fn take_over(&self) {
        R::take_over(self);
    }
}

/// One engine, and the jobs that have been started on it.
///
/// ```no_run
/// # use tilewright_host::{Ended, Engine, Error, Mmio};
/// # fn run(registers: Mmio, job: tilewright_model::Job) -> Result<(), Error> {
/// let mut engine = Engine::new(registers)?;
/// while !engine.has_room() {
///     engine.poll()?;
///     engine.take_ended()?;
/// }
/// let plan = job.plan(engine.card())?.into();
/// // SAFETY: the job's tensors are ours until it ends.
/// unsafe { engine.start(&plan)? };
/// loop {
///     engine.poll()?;
///     match engine.take_ended()? {
///         Some(Ended::Finished(_)) => return Ok(()),
///         Some(Ended::Failed(error)) => return Err(error),
///         None => {}
///     }
/// }
/// # }
/// ```
pub struct Engine<R> {
    registers: R,
    card: Card,
    shadow: Shadow,
    /// The plan that the descriptor registers hold.
    described: Option<Arc<Plan>>,
    /// Oldest first.
    started: VecDeque<Arc<Plan>>,
    /// [`Status::Finished`] as of the oldest job's start.
    finished: u32,
    /// As of the last poll.
    status: u32,
    is_stopping: bool,
}

/// What has happened to the oldest job.
#[derive(Debug)]
pub enum Ended {
    /// All of its outputs are in memory.
    Finished(Finished),
    /// The engine has stopped, has dropped every job, and is ready for more.
    Failed(Error),
}

/// A job whose counters can be read until another job is started.
#[derive(Debug)]
pub struct Finished {
    bank: u32,
}

impl<R: Registers> Engine<R> {
    /// Reads the engine's description of itself, enables its interrupt, and [aborts](Engine::abort) whatever it does.
    /// It [takes over](Registers::take_over) from any driver before it.
    pub fn new(registers: R) -> Result<Self, Error> {
        registers.take_over();
        let card = read_card(&registers)?;
        // SAFETY: this starts no job, and no other driver is left.
        unsafe { registers.write(Register::InterruptEnable as u32, 1) }?;
        let (shadow, started) = (Shadow::new(&card), VecDeque::new());
        let mut engine =
            Self { registers, card, shadow, described: None, started, finished: 0, status: 0, is_stopping: false };
        engine.abort()?;
        Ok(engine)
    }

    /// The design that it was generated from.
    pub fn card(&self) -> &Card {
        &self.card
    }

    /// Whether a job can be started now.
    pub fn has_room(&self) -> bool {
        !self.is_stopping && self.started.len() < JOBS_IN_ENGINE
    }

    /// Whether an abort has yet to be reported by [`Engine::take_ended`].
    pub fn is_stopping(&self) -> bool {
        self.is_stopping
    }

    /// Starts a job behind the one that runs. It reads no register, and writes only those that change.
    ///
    /// # Safety
    ///
    /// The plan was made for this card. Until the job is reported as ended, the engine may read its inputs and write
    /// its outputs. Caches are the caller's to clean and to invalidate. The registers are the engine's own, and
    /// nothing else has written them since [`Engine::new`].
    ///
    /// # Panics
    ///
    /// If there is no room, or the plan has no tiles.
    pub unsafe fn start(&mut self, plan: &Arc<Plan>) -> Result<(), Error> {
        assert!(self.has_room() && plan.tiler.count() > 0, "a job needs room and tiles");
        if !self.described.take().is_some_and(|described| Arc::ptr_eq(&described, plan)) {
            // SAFETY: there is room, so no job waits in these registers.
            self.shadow.update(&self.card, plan, |offset, value| unsafe { self.registers.write(offset, value) })?;
        }
        self.described = Some(plan.clone());
        self.started.push_back(plan.clone());
        // SAFETY: the caller vouches for the job.
        Ok(unsafe { self.registers.write(Register::Command as u32, plan.start_command()) }?)
    }

    /// Has the engine complete its outstanding bursts and stop. It raises no interrupt if it was idle, so poll at once.
    pub fn abort(&mut self) -> Result<(), Error> {
        self.is_stopping = true;
        self.command(Command::Abort)
    }

    /// Lowers the interrupt. Poll after this, so that an end in between raises it again.
    pub fn acknowledge(&self) -> Result<(), Error> {
        self.command(Command::Acknowledge)
    }

    /// Reads the status. On PCIe, the response also pushes the engine's posted writes into memory.
    pub fn poll(&mut self) -> Result<(), Error> {
        self.status = match self.registers.read(Register::Status as u32)? {
            u32::MAX => return Err(Error::DeviceLost),
            status if Status::InterruptEnabled.of(status) == 0 => return Err(Error::DeviceReset),
            status => status,
        };
        Ok(())
    }

    /// The next end that the last poll has seen.
    pub fn take_ended(&mut self) -> Result<Option<Ended>, Error> {
        let (finished, bank) = (Status::Finished.of(self.status), self.finished);
        if finished != bank && self.started.pop_front().is_some() {
            self.finished = Status::Finished.of(bank + 1);
            return Ok(Some(Ended::Finished(Finished { bank })));
        }
        let Some(fault) = Fault::of(self.status).filter(|_| Status::Running.of(self.status) == 0) else {
            return Ok(None);
        };
        let error = self.explain(fault)?;
        self.command(Command::Recover)?;
        self.started.clear();
        (self.finished, self.status, self.is_stopping) = (finished, finished << Status::Finished as u32, false);
        Ok(Some(Ended::Failed(error)))
    }

    /// One of a job's counters, at one read for each 32 bits, of `bits` at most.
    pub fn counter(&self, job: &Finished, counter: Counter, bits: u32) -> Result<u64, Error> {
        self.read_wide(counter.offset(job.bank), bits.min(self.card.counter_bits))
    }

    /// What the oldest job waited for at the last poll, the tile that its kernel is at, and the number that it has.
    pub fn position(&self) -> Result<(Stage, u64, u64), Error> {
        let stage = match (Status::Reading.of(self.status), Status::Writing.of(self.status)) {
            (0, 0) => Stage::Kernel,
            (0, _) => Stage::Export,
            _ => Stage::Import,
        };
        let tiles = self.started.front().map_or(0, |plan| plan.tiler.count());
        let done = u64::from(self.registers.read(Register::Progress as u32)?);
        Ok((stage, done.min(tiles.saturating_sub(1)), tiles))
    }

    /// Whether a host kernel had tiles to work on at the last poll, and has not released them.
    pub fn window_is_open(&self) -> bool {
        Status::WindowOpen.of(self.status) == 1
    }

    /// Gives back a host kernel's tiles.
    pub fn release_window(&mut self) -> Result<(), Error> {
        self.status &= !(1 << Status::WindowOpen as u32);
        self.command(Command::Release)
    }

    fn command(&self, command: Command) -> Result<(), Error> {
        // SAFETY: this is the engine's driver, and only `start` starts a job, whose caller lends the memory.
        Ok(unsafe { self.registers.write(Register::Command as u32, command.mask()) }?)
    }

    fn read_wide(&self, offset: u32, bits: u32) -> Result<u64, Error> {
        let high = if bits > 32 { self.registers.read(offset + 4)? } else { 0 };
        Ok(u64::from(high) << 32 | u64::from(self.registers.read(offset)?))
    }

    fn explain(&self, fault: Fault) -> Result<Error, Error> {
        let index = Status::FaultOperand.of(self.status) as usize;
        let operand = self.card.operands.get(index).map(|operand| operand.name.clone()).unwrap_or_default();
        Ok(match fault {
            Fault::Abort => Error::Aborted,
            Fault::StrayAccess => Error::StrayAccess { operand, tile: self.position()?.1 },
            Fault::PacketLength => Error::PacketLength { operand, tile: self.position()?.1 },
            Fault::Read | Fault::Write => {
                let address = self.read_wide(Register::FaultAddressLow as u32, self.card.address_bits)?;
                let step =
                    |plan: &Arc<Plan>| plan.step_touching(&self.card, index, address, self.card.word_bytes.into());
                Error::Bus { operand, address, tile: self.started.front().and_then(step) }
            }
        })
    }
}

fn read_card(registers: &impl Registers) -> Result<Card, Error> {
    match registers.read(Register::Magic as u32)? {
        MAGIC => {}
        u32::MAX => return Err(Error::DeviceLost),
        magic => return Err(Error::NotAnEngine { magic }),
    }
    let found = registers.read(Register::Version as u32)?;
    if found != VERSION {
        return Err(Error::UnknownVersion { found, known: VERSION });
    }
    let length = registers.read(Register::DescriptionBytes as u32)?.min(DESCRIPTION_BYTES);
    let words = (0..length).step_by(4).map(|offset| registers.read(DESCRIPTION + offset).map(u32::to_le_bytes));
    Ok(Card::decode(&words.collect::<Result<Vec<_>, _>>()?.as_flattened()[..length as usize])?)
}
