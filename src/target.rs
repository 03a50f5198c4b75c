//! What a design is made to suit: a board, a memory, or both.

use std::path::PathBuf;

use anyhow::Result;
use tilewright_design::{Design, Kernel};
use tilewright_explore::predict::block_rams;
use tilewright_explore::tune::{BlockSize, first_within, smaller_designs};
use tilewright_hdl::costs::Logic;
use tilewright_model::Card;
use tilewright_sim::{Options, Profile};

use crate::board::Board;
use crate::progress;

#[derive(clap::Args)]
pub struct TargetArguments {
    /// The memory: near, ddr, pcie, litedram, hostile, or latency=N,open_bursts=N,burst_cycles=N; by default the board's, or ddr
    #[arg(long)]
    pub memory: Option<Profile>,
    #[arg(long, help = format!("Take the bus, clock and memory of a folder's board.toml, or of {}", Board::names().join(", ")))]
    pub board: Option<PathBuf>,
}

/// A design as it suits its board and its memory.
pub struct Target {
    pub design: Design,
    pub memory: Profile,
    /// The block RAMs that the board leaves to the engine and the kernel.
    pub block_rams: Option<u64>,
    /// The logic that it leaves to formulas.
    pub logic: Option<Logic>,
    /// What the board has changed, as lines to show.
    pub notes: Vec<String>,
    pub is_shrunk: bool,
}

impl TargetArguments {
    pub fn suit(&self, design: Design) -> Result<Target> {
        let Some(board) = self.board.as_deref().map(Board::load).transpose()? else {
            let design = self.memory.into_iter().fold(design, |design, memory| memory.suit(design));
            let memory = self.memory.unwrap_or(Options::default().memory);
            return Ok(Target { design, memory, block_rams: None, logic: None, notes: Vec::new(), is_shrunk: false });
        };
        let (memory, budget) = (self.memory.unwrap_or(board.memory()), board.free_block_rams());
        let choices = Choices::on(&board, design, memory)?;
        let (design, title) = (choices.current().clone(), &board.facts.title);
        if design.kernel != Kernel::Unwritten && block_rams(&design)? > budget {
            progress::warn(&format!(
                "the engine takes {} block RAMs, and {title} has {budget} for it",
                block_rams(&design)?
            ));
        }
        let stand_in =
            if self.memory.is_some() { String::new() } else { format!("; {memory} stands in for its memory") };
        let notes =
            [format!("On {title}, at {} MHz{stand_in}.", design.bus.clock_mhz)].into_iter().chain(choices.note());
        Ok(Target {
            memory,
            block_rams: Some(budget),
            logic: Some(board.free_logic()),
            notes: notes.collect(),
            is_shrunk: choices.is_shrunk(),
            design,
        })
    }
}

/// A design on a board: as its file has it, and then with ever smaller blocks.
pub struct Choices {
    designs: Vec<Design>,
    index: usize,
}

impl Choices {
    /// It starts at the first whose engine fits the board's block RAMs. Only synthesis can count those of a kernel.
    pub fn on(board: &Board, design: Design, memory: Profile) -> Result<Self> {
        let design = memory.suit(design.on_board(&board.facts.bus, &board.path)?);
        let smaller = if design.kernel == Kernel::Unwritten { Vec::new() } else { smaller_designs(&design) };
        let mut choices = Self { designs: [vec![design], smaller].concat(), index: 0 };
        if choices.can_shrink() {
            choices.go_on_from(0, board.free_block_rams())?;
        }
        Ok(choices)
    }

    pub fn current(&self) -> &Design {
        &self.designs[self.index]
    }

    pub fn is_shrunk(&self) -> bool {
        self.index > 0
    }

    pub fn can_shrink(&self) -> bool {
        self.index + 1 < self.designs.len()
    }

    /// Goes on to a design that takes so many block RAMs less.
    pub fn save_block_rams(&mut self, excess: u64) -> Result<()> {
        self.go_on_from(self.index + 1, block_rams(self.current())?.saturating_sub(excess))
    }

    /// Goes on to a design without block buffers, since a smaller block takes nearly as much logic.
    pub fn save_logic(&mut self) -> Result<()> {
        let (has_buffers, now) = (self.current().card.blocks.is_some(), block_rams(self.current())?);
        let without = self.designs.iter().position(|design| design.card.blocks.is_none()).filter(|_| has_buffers);
        self.go_on_from(without.unwrap_or(self.designs.len() - 1), now)
    }

    /// If none is within `budget`, the smallest comes closest.
    fn go_on_from(&mut self, first: usize, budget: u64) -> Result<()> {
        self.index =
            first_within(&self.designs[first..], budget)?.map_or(self.designs.len() - 1, |index| first + index);
        Ok(())
    }

    pub fn note(&self) -> Option<String> {
        let [chosen, now] = [&self.designs[0], self.current()].map(|design| describe_block(&design.card));
        self.is_shrunk().then(|| format!("The block was shrunk to fit the board: {now}, in place of {chosen}."))
    }
}

/// Such as "blocks of x=448".
pub fn describe_block(card: &Card) -> String {
    let strips = format!("strips of {}={}", card.axes[0].name, card.axes[0].tile);
    match (BlockSize::of(card), card.sweeps_strips) {
        (Some(BlockSize { axis, elements }), false) => format!("blocks of {}={elements}", card.axes[axis].name),
        (None, false) => "no block buffers".into(),
        (Some(_), true) => strips,
        (None, true) => strips + " with no block buffers",
    }
}

/// As `tiling.block` has it.
pub fn block_json(card: &Card) -> serde_json::Value {
    BlockSize::of(card).map_or(false.into(), |block| serde_json::json!({ &card.axes[block.axis].name: block.elements }))
}
