//! The memories whose timing can be predicted.

use tilewright_design::Timing;
use tilewright_sim::Profile;

/// A memory whose timing can be predicted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Memory {
    /// One with no rows or banks, which reads and writes at once.
    Steady(Timing),
    /// LiteDRAM's DDR3 controller, as the simulator has it.
    LiteDram,
}

impl Memory {
    /// That of `profile`, unless its timing is random.
    pub fn of(profile: Profile) -> Option<Self> {
        if profile == Profile::LiteDram { Some(Self::LiteDram) } else { profile.timing().map(Self::Steady) }
    }

    /// The same for the simulator.
    pub fn profile(self) -> Profile {
        self.timing().map_or(Profile::LiteDram, Profile::Described)
    }

    pub(super) fn timing(self) -> Option<Timing> {
        match self {
            Self::Steady(timing) => Some(timing),
            Self::LiteDram => None,
        }
    }
}

impl From<Timing> for Memory {
    fn from(timing: Timing) -> Self {
        Self::Steady(timing)
    }
}
