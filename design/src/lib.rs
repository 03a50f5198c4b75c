//! From a design file to a checked [`Design`], with its kernel's ports matched to what they are for.
//!
//! ```
//! let design: tilewright_design::Design = r#"
//!     name = "squares"
//!     tiling.tile = { x = 64, y = 32 }
//!     kernel.builtin = "square"
//!     input.src.element = "u16"
//!     output.dst.element = "u16"
//! "#.parse()?;
//! assert_eq!(design.card.buffer_words(&design.card.operands[0]), 512);
//! # Ok::<(), tilewright_design::DesignError>(())
//! ```

#![forbid(unsafe_code)]

mod blocks;
mod bus;
mod cycles;
mod error;
mod expected_card;
mod kernel;
mod names;
mod operand;
mod param;
mod strips;
#[cfg(test)]
mod tests;
mod tiling;
mod timing;

use std::fs;
use std::path::{Path, PathBuf};
use std::str::FromStr;

pub use blocks::Block;
pub use bus::{BoardBus, Bus};
pub use cycles::KernelCycles;
pub use error::{DesignError, deserialize};
use error::{Invalid, in_range};
pub use expected_card::{CardMismatch, ExpectedCard};
use indexmap::IndexMap;
pub use kernel::{
    ArrayPin, Builtin, FloatCore, FloatOperation, FormulaKernel, HlsArray, Interface, Kernel, Pin, Role,
    SynthesisError, TileFact, VerilogKernel, VerilogStage, Wiring,
};
pub use names::is_verilog_keyword;
pub use operand::{Attachment, Partition};
use serde::Deserialize;
pub use strips::chosen_strip;
pub use tilewright_eda::Port;
use tilewright_model::{Card, Direction, MAX_OUTPUTS, Scheme};
pub use tiling::Tiling;
pub use timing::Timing;

use self::kernel::Reading;

/// An accelerator that can be generated.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Design {
    /// All that the driver learns from the hardware.
    pub card: Card,
    /// How the engine uses its bus.
    pub bus: Bus,
    /// What sits in the socket.
    pub kernel: Kernel,
    /// For each operand, how the kernel knows it.
    pub attachments: Vec<Attachment>,
    block: Block,
    warnings: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct DesignFile {
    name: String,
    #[serde(default)]
    bus: bus::BusTable,
    #[serde(default)]
    limits: LimitsTable,
    tiling: tiling::TilingTable,
    kernel: kernel::KernelTable,
    #[serde(default)]
    input: IndexMap<String, operand::OperandTable>,
    #[serde(default)]
    output: IndexMap<String, operand::OperandTable>,
    #[serde(default)]
    param: IndexMap<String, param::ParamTable>,
    #[serde(default)]
    stage: IndexMap<String, kernel::StageTable>,
}

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
struct LimitsTable {
    size_bits: u32,
    counter_bits: u32,
}

impl Default for LimitsTable {
    fn default() -> Self {
        Self { size_bits: 32, counter_bits: 48 }
    }
}

fn read(path: &Path) -> Result<String, DesignError> {
    fs::read_to_string(path).map_err(|cause| DesignError::Unreadable { path: path.into(), cause })
}

impl Design {
    /// Reads and checks a design file. A kernel's sources are read with Verilator, and a kernel's crate is run.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, DesignError> {
        Self::parse(&read(path.as_ref())?, path.as_ref())
    }

    /// Checks `text` as if it were the file at `path`, beside which its sources lie.
    pub fn parse(text: &str, path: &Path) -> Result<Self, DesignError> {
        let file: DesignFile = error::deserialize(text, path)?;
        file.check(path, Reading::Whole).map_err(|invalid| invalid.in_file(path))
    }

    /// What in the kernel's sources is likely to give other results than their author meant, each as a line to show.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The same design within the limits of the board whose file is at `path`.
    pub fn on_board(mut self, board: &BoardBus, path: &Path) -> Result<Self, DesignError> {
        self.bus = board.limit(self.bus, self.card.word_bytes).map_err(|invalid| invalid.in_file(path))?;
        (self.card.address_bits, self.card.clock_khz) = (board.address_width, Some(self.bus.clock_khz()));
        self.with_block_buffers().map_err(|invalid| invalid.in_file(path))
    }

    /// The same design for a memory that has one data bus, on which reads and writes take turns, or for one that has two.
    /// It changes only what the card tells its driver, and nothing without block buffers.
    pub fn taking_turns(mut self, takes_turns: bool) -> Self {
        self.card.blocks.iter_mut().for_each(|blocks| blocks.takes_turns = takes_turns);
        self
    }

    fn with_block_buffers(mut self) -> Result<Self, Invalid> {
        self.bus = self.bus.with_blocks(self.block != Block::Off);
        self.card.blocks = blocks::block_buffers(&self.card, &self.bus, self.block)?;
        Ok(self)
    }

    /// The same design with one more output, which holds the stage `name` of its formulas.
    pub fn showing(mut self, name: &str) -> Result<Self, DesignError> {
        let path = PathBuf::from(&self.card.name);
        let shown = match &mut self.kernel {
            _ if self.card.operands_going(Direction::Output).count() == MAX_OUTPUTS => {
                Err(Invalid::new("output", format!("a stage would be one more, and the limit is {MAX_OUTPUTS}")))
            }
            Kernel::Formulas(kernel) => kernel.show(name, &mut self.card),
            _ => Err(Invalid::new("kernel", "only a kernel with formulas has stages")),
        };
        self.attachments.push(Attachment { port: name.into(), partition: None });
        let checked = shown.and_then(|()| operand::check_buffers(&self.card));
        checked.and_then(|()| self.with_block_buffers()).map_err(|invalid| invalid.in_file(&path))
    }

    /// The same design with another scheme.
    pub fn with_scheme(self, scheme: Scheme) -> Result<Self, DesignError> {
        self.with_tiling(Tiling { scheme, ..self.tiling() })
    }

    /// Its tile, scheme, loop order and block, and the lanes of its formulas.
    pub fn tiling(&self) -> Tiling {
        let (card, lanes) = (&self.card, self.kernel.formulas().map(|kernel| kernel.lanes));
        Tiling { tile: card.tile(), scheme: card.scheme, order: card.order, block: self.block, lanes }
    }

    /// The same design with another tiling.
    pub fn with_tiling(&self, tiling: Tiling) -> Result<Self, DesignError> {
        let in_file = |invalid: Invalid| invalid.in_file(Path::new(&self.card.name));
        let card = tiling.applied_to(&self.card, |axis| self.keeps_tile_on(axis)).map_err(in_file)?;
        operand::check_buffers(&card).map_err(in_file)?;
        let mut design = Self { card, block: tiling.block, ..self.clone() };
        if let (Kernel::Formulas(kernel), Some(lanes)) = (&mut design.kernel, tiling.lanes) {
            kernel.set_lanes(lanes, &mut design.card).map_err(in_file)?;
        }
        design.with_block_buffers().map_err(in_file)
    }

    /// Whether only an edit of the design file can change the tile on `axis`.
    /// A kernel that addresses its buffers, or that is told its tile's size, was written with that size in mind.
    pub fn keeps_tile_on(&self, axis: usize) -> bool {
        let named = &self.card.axes[axis];
        let is_written_for_it = self.kernel.verilog().is_some_and(|kernel| match kernel.interface {
            Interface::Window { .. } => false,
            Interface::Stream => named.is_sized,
            Interface::Memory | Interface::Hls { .. } => true,
        });
        named.is_fixed || named.is_whole || is_written_for_it
    }
}

impl FromStr for Design {
    type Err = DesignError;

    fn from_str(text: &str) -> Result<Self, DesignError> {
        Self::parse(text, Path::new("design"))
    }
}

impl DesignFile {
    fn check(self, path: &Path, reading: Reading) -> Result<Design, Invalid> {
        names::check_module("name", &self.name)?;
        let bus = self.bus.check()?;
        let (axes, params) = (self.tiling.axes()?, param::check_all(self.param)?);
        let tables = [(Direction::Input, self.input), (Direction::Output, self.output)];
        let (operands, attachments) = operand::check_all(tables, &axes, &params)?;
        let mut card = Card {
            name: self.name,
            word_bytes: self.bus.data_width / 8,
            address_bits: self.bus.address_width,
            size_bits: in_range("limits.size_bits", self.limits.size_bits, 8..=32)?,
            counter_bits: in_range("limits.counter_bits", self.limits.counter_bits, 32..=64)?,
            scheme: self.tiling.scheme,
            kernel: self.kernel.kind(),
            // Neighbouring strips are too far apart in time.
            reuses_halos: self.tiling.reuse_halos.unwrap_or(true) && !self.tiling.has_strips(),
            order: tilewright_model::Order::ROW_MAJOR,
            kernel_hash: None,
            clock_khz: Some(bus.clock_khz()),
            reflects_repeatedly: true,
            blocks: None,
            sweeps_strips: self.tiling.has_strips(),
            axes,
            operands,
            params,
        };
        card.order = self.tiling.order(&card)?;
        // Formulas give the halos, on which the size of a strip depends.
        let folder = path.parent().unwrap_or(path);
        let formulas = FormulaKernel::read(&self.kernel, &self.stage, &mut card, folder, reading)?;
        let block = self.tiling.block(&mut card)?;
        tiling::check_scheme(&card)?;
        operand::check_buffers(&card)?;
        let kernel = match formulas {
            Some(_) if reading == Reading::WithoutSources => Kernel::Unwritten,
            Some(formulas) => Kernel::Formulas(formulas.into()),
            None => self.kernel.check(&mut card, &attachments, folder, reading)?,
        };
        let warnings = kernel.modules().flat_map(|module| module.warnings.clone()).collect();
        Design { card, bus, kernel, attachments, block, warnings }.with_block_buffers()
    }
}
