//! The flags of `tilewright synth`.

use std::path::PathBuf;

use anyhow::Result;
use tilewright_design::Design;
use tilewright_eda::Part;

use crate::arguments::DesignArguments;
use crate::board::Board;
use crate::output_folder::OutputFolder;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("target").required(true))]
pub struct Arguments {
    #[command(flatten)]
    pub(super) design: DesignArguments,
    /// The engine alone: ecp5-85f for area and clock rate, or xc7 for area
    #[arg(long, group = "target")]
    pub(super) part: Option<Part>,
    #[arg(long, group = "target", help = format!("A folder with a board.toml, or one of {}", Board::names().join(", ")))]
    pub(super) board: Option<PathBuf>,
    /// The folder for a board's bitstream or project
    #[arg(short, long, value_name = "DIR", default_value = "build", conflicts_with = "part")]
    pub(super) output: PathBuf,
    /// The seed of place-and-route
    #[arg(long, default_value_t = 1)]
    pub(super) seed: u32,
    /// Skip place-and-route
    #[arg(long)]
    pub(super) area_only: bool,
}

impl Arguments {
    pub(super) fn folder(&self, design: &Design) -> Result<OutputFolder> {
        OutputFolder::new(&self.output, &self.design.design, design)
    }
}
