//! What a search for cards finds.

/// A card on this machine.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Found {
    /// What [`Device::open`](crate::Device::open) takes.
    pub name: String,
    /// What stands in the way of opening it, with the command that mends that.
    pub obstacle: Option<String>,
}
