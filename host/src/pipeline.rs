//! TTL's start, step and finish, on a design whose kernel is the CPU.

use std::time::Duration;

use ndarray::{ArrayD, ArrayRef, Dimension};
use tilewright_model::registers::{Register, WINDOW_OPERAND_SHIFT};
use tilewright_model::{Direction, KernelKind, Layout, Placement, Tensor, Tile};

use crate::job::operand_index;
use crate::queue::Queue;
use crate::{Counters, Error, Event, JobBuilder, Prepared, Scalar};

/// A running job whose tiles the CPU computes. The engine imports and exports around it, as its scheme says.
/// Dropping it before [`Pipeline::finish`] aborts the job.
///
/// ```no_run
/// # use tilewright_host::{Device, Error, Tensor};
/// # fn halve(device: &Device, src: &Tensor<u8>, dst: &Tensor<u8>) -> Result<(), Error> {
/// let timeout = std::time::Duration::from_secs(1);
/// let mut pipeline = device.job().input("src", src).output("dst", dst).start()?;
/// while let Some(mut step) = pipeline.step(timeout)? {
///     let tile = step.input::<u8>("src")?;
///     step.output("dst", &(tile / 2))?;
/// }
/// pipeline.finish(timeout)?;
/// # Ok(())
/// # }
/// ```
pub struct Pipeline {
    job: Prepared,
    event: Event,
    /// The steps that have been released.
    done: u64,
    /// While a step is open, the outputs that it has yet to write.
    unwritten: Option<Vec<usize>>,
}

/// One tile of every operand.
pub struct Step<'a> {
    pipeline: &'a mut Pipeline,
    tile: Tile,
}

impl JobBuilder<'_> {
    /// Starts the job on a design whose kernel is the CPU.
    pub fn start(self) -> Result<Pipeline, Error> {
        if self.device.card().kernel != KernelKind::Host {
            return Err(Error::WrongKernel(
                "only a design with interface = \"host\" can be stepped through; use submit()",
            ));
        }
        let job = self.check()?;
        Ok(Pipeline { event: job.submit()?, job, done: 0, unwritten: None })
    }
}

impl Pipeline {
    /// Ends the step before, and waits for the next. Returns `None` after the last.
    pub fn step(&mut self, timeout: Duration) -> Result<Option<Step<'_>>, Error> {
        self.release()?;
        let Some(tile) = self.job.plan.tile_at(self.done) else { return Ok(None) };
        // The job cannot end well before its last step, so any outcome is an error.
        let opens = |queue: &Queue| {
            let outcome = self.event.outcome().map(|outcome| outcome.map(drop));
            outcome.or(queue.engine.window_is_open().then_some(Ok(())))
        };
        self.job.device.shared().wait_for(timeout, opens)??;
        let outputs = self.job.device.card().operands_going(Direction::Output);
        self.unwritten = Some(outputs.filter(|(_, output)| output.fill.is_none()).map(|(output, _)| output).collect());
        Ok(Some(Step { pipeline: self, tile }))
    }

    /// Ends the last step, and waits until every tile has been exported.
    pub fn finish(mut self, timeout: Duration) -> Result<Counters, Error> {
        self.release()?;
        if self.done < self.event.tiles() && self.event.outcome().is_none() {
            return Err(Error::StepsLeft { done: self.done, tiles: self.event.tiles() });
        }
        self.event.wait(timeout)
    }

    fn release(&mut self) -> Result<(), Error> {
        match self.unwritten.as_deref() {
            None => Ok(()),
            Some(_) if self.event.outcome().is_some() => self.event.wait(Duration::ZERO).map(drop),
            // Its buffer holds an older tile, which must not reach memory.
            Some([output, ..]) => {
                Err(Error::OutputUnwritten { operand: self.job.device.card().operands[*output].name.clone() })
            }
            Some([]) => {
                (self.done, self.unwritten) = (self.done + 1, None);
                self.job.device.shared().queue().engine.release_window()
            }
        }
    }
}

impl Drop for Pipeline {
    fn drop(&mut self) {
        if self.event.outcome().is_none() {
            // If the engine cannot stop, the queue keeps the job's memory.
            self.job.device.abort().ok();
        }
    }
}

/// One operand's tile, as the window shows it.
struct Window {
    operand: usize,
    /// Its rows, at their offsets in the buffer.
    rows: Tensor,
    array_shape: Vec<usize>,
}

impl Step<'_> {
    /// The output tile: where it lies, and its true size.
    pub fn tile(&self) -> Tile {
        self.tile
    }

    /// The tile of the input `name` with its halo, with the axes of that input's tensor.
    pub fn input<T: Scalar>(&mut self, name: &str) -> Result<ArrayD<T>, Error> {
        self.read(&self.window::<T>(name, Direction::Input)?)
    }

    /// What the tile of the output `name` holds so far: its `init`, or what earlier steps have accumulated.
    pub fn accumulated<T: Scalar>(&mut self, name: &str) -> Result<ArrayD<T>, Error> {
        let window = self.window::<T>(name, Direction::Output)?;
        if self.pipeline.job.device.card().operands[window.operand].fill.is_none() {
            return Err(Error::WrongKernel("only an output that accumulates or has an init can be read back"));
        }
        self.read(&window)
    }

    fn read<T: Scalar>(&self, window: &Window) -> Result<ArrayD<T>, Error> {
        let mut scalars = vec![T::zeroed(); window.array_shape.iter().product()];
        let transport = &self.pipeline.job.device.shared().transport;
        let rows = bytemuck::cast_slice_mut::<T, u8>(&mut scalars).chunks_mut(window.rows.row_bytes() as usize);
        for (pointer, row) in window.pointers().zip(rows) {
            self.write_window(Register::WindowPointer, pointer)?;
            for bytes in row.chunks_mut(4) {
                bytes.copy_from_slice(&transport.read(Register::WindowData as u32)?.to_le_bytes()[..bytes.len()]);
            }
        }
        // A card that has gone reads as all ones, which only the status can tell from data.
        self.pipeline.job.device.shared().queue().engine.poll()?;
        Ok(ArrayD::from_shape_vec(window.array_shape.clone(), scalars).expect("the vector was sized from the shape"))
    }

    /// Stores the tile of the output `name`, with the axes of that output's tensor.
    pub fn output<T: Scalar, D: Dimension>(&mut self, name: &str, tile: &ArrayRef<T, D>) -> Result<(), Error> {
        let window = self.window::<T>(name, Direction::Output)?;
        if tile.shape() != window.array_shape {
            let expected = format!("{:?}", window.array_shape);
            return Err(Error::WrongShape {
                operand: name.into(),
                expected,
                found: tile.shape().into(),
                hint: String::new(),
            });
        }
        let scalars: Vec<_> = tile.iter().copied().collect();
        for (pointer, row) in
            window.pointers().zip(bytemuck::cast_slice::<T, u8>(&scalars).chunks(window.rows.row_bytes() as usize))
        {
            self.write_window(Register::WindowPointer, pointer)?;
            for bytes in row.chunks(4) {
                self.write_window(
                    Register::WindowData,
                    bytes.iter().rfold(0, |word, &byte| word << 8 | u32::from(byte)),
                )?;
            }
        }
        self.pipeline.unwritten.iter_mut().for_each(|unwritten| unwritten.retain(|&output| output != window.operand));
        Ok(())
    }

    fn write_window(&self, register: Register, value: u32) -> Result<(), Error> {
        // SAFETY: the window's registers reach only the engine's own buffers.
        Ok(unsafe { self.pipeline.job.device.shared().transport.write(register as u32, value) }?)
    }

    fn window<T: Scalar>(&self, name: &str, direction: Direction) -> Result<Window, Error> {
        let (job, device) = (&self.pipeline.job, &self.pipeline.job.device);
        let operand = operand_index(device, name, Some(direction))?;
        let ((array, form), Placement { reach, halo, buffer, .. }) =
            (&job.arrays[operand], &job.plan.placements[operand]);
        if array.element != T::ELEMENT {
            return Err(Error::WrongElement { operand: name.into(), expected: array.element, found: T::ELEMENT });
        }
        let mut layout =
            Layout { pitch_bytes: buffer.pitch_words.map(|words| words * u64::from(device.card().word_bytes)).into() };
        layout.pitch_bytes[0] = reach.whole.layout.element_bytes();
        let shape = halo.around(device.card().operands[operand].scaled(self.tile.shape));
        Ok(Window { operand, rows: Tensor { address: 0, shape, layout }, array_shape: form.array_shape(shape) })
    }
}

impl Window {
    fn pointers(&self) -> impl Iterator<Item = u32> {
        self.rows.rows().map(|row| (self.operand as u32) << WINDOW_OPERAND_SHIFT | row.start as u32)
    }
}
