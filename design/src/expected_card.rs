//! Whether a card holds a design as it is now.

use std::path::{Path, PathBuf};

use tilewright_model::{Axis, Card, Scheme};

use crate::kernel::Reading;
use crate::{Design, DesignError, DesignFile, Kernel};

/// What a design file says that its card must be.
///
/// ```no_run
/// # fn check(card: &tilewright_model::Card) -> Result<(), Box<dyn std::error::Error>> {
/// if let Some(warning) = tilewright_design::ExpectedCard::load("design.toml", None)?.check(card)? {
///     eprintln!("{warning}");
/// }
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Debug)]
pub struct ExpectedCard {
    /// The design. Where its kernel could not be read, that is [`Kernel::Unwritten`].
    pub design: Design,
    path: PathBuf,
    /// Why it has no hash of its kernel.
    unhashed: Option<String>,
}

/// A card holds another design than that of a file.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("holds a design called {name:?}, which is not that of {} as it is now: {difference}", path.display())]
pub struct CardMismatch {
    name: String,
    path: PathBuf,
    difference: &'static str,
}

impl ExpectedCard {
    /// As [`Design::load`], but a machine that only runs jobs need not have the kernel's sources or the tools to read them.
    pub fn load(path: impl AsRef<Path>, scheme: Option<Scheme>) -> Result<Self, DesignError> {
        let (path, text) = (path.as_ref(), crate::read(path.as_ref())?);
        let check = |reading| Ok(crate::deserialize::<DesignFile>(&text, path)?.check(path, reading));
        let (design, unread) = match check(Reading::Whole)? {
            Err(invalid) if invalid.is_absence => (check(Reading::WithoutSources)?, Some(invalid.problem)),
            design => (design, None),
        };
        let design = design.map_err(|invalid| invalid.in_file(path))?;
        let unhashed = unread.or_else(|| match &design.kernel {
            Kernel::Unwritten => Some("the design names no sources".into()),
            kernel => kernel.synthesized().err().map(|error| error.to_string()),
        });
        let scheme = scheme.unwrap_or(design.card.scheme);
        Ok(Self { design: design.with_scheme(scheme)?, path: path.into(), unhashed })
    }

    /// Returns a sentence if the kernels could not be compared.
    pub fn check(&self, found: &Card) -> Result<Option<String>, CardMismatch> {
        let expected = &self.design.card;
        let knows_ports = self.design.kernel != Kernel::Unwritten;
        let axis = |(own, found): (&Axis, &Axis)| {
            let told = if knows_ports { own } else { found };
            Axis {
                tile: if expected.sweeps_strips { found.tile } else { own.tile },
                is_sized: told.is_sized,
                is_fixed: told.is_fixed || own.is_fixed,
                position_port: found.position_port,
                ..own.clone()
            }
        };
        // A board sets the bus, the clock and the block, and an older engine says less of itself.
        let Card { word_bytes, address_bits, clock_khz, kernel_hash, reflects_repeatedly, blocks, .. } = *found;
        let axes = expected.axes.iter().zip(&found.axes).map(axis).collect();
        let mut adapted = Card {
            word_bytes,
            address_bits,
            clock_khz,
            kernel_hash,
            reflects_repeatedly,
            blocks,
            axes,
            ..expected.clone()
        };
        // The lanes of a stage in Verilog can widen the halo.
        for (own, found) in
            adapted.operands.iter_mut().zip(&found.operands).filter(|_| !knows_ports && expected.has_formulas())
        {
            own.halo = found.halo;
        }
        let mismatch = |difference| Err(CardMismatch { name: found.name.clone(), path: self.path.clone(), difference });
        if adapted != *found || expected.rank() != found.rank() {
            return mismatch("its name, tiling, operands or parameters differ");
        }
        let why = match (&self.unhashed, kernel_hash) {
            (Some(why), _) => why,
            (None, None) => "the card is too old to carry a hash of its kernel",
            (None, Some(_)) if kernel_hash == expected.kernel_hash => return Ok(None),
            (None, Some(_)) => return mismatch("its kernel was built from other sources, memory files or settings"),
        };
        Ok(Some(format!("the card's kernel was not compared with the design's: {why}")))
    }
}
