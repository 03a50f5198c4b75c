//! Why a simulation cannot go on.

/// A loop that takes longer within one clock cycle is taken to be endless.
pub(super) const LOOP_SECONDS: u32 = 3;

/// Why a simulation cannot go on.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say it")]
pub enum Stop {
    #[error("{0}")]
    Assertion(String),
    #[error(
        "a loop in the kernel has run for {LOOP_SECONDS} seconds within one clock cycle, as one does whose counter lacks the bits to reach its limit"
    )]
    EndlessLoop,
    #[error("the kernel has a combinational loop that never settles")]
    CombinationalLoop,
    #[error("{0}")]
    MissingFile(String),
    #[error("{0}")]
    BadFile(String),
    #[error("{0}")]
    Other(String),
}
