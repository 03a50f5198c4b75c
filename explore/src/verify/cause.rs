//! The likely cause of a failure. Shrinking has taken from its case all that it does not need, so what is left tells.

use tilewright_design::{Design, Interface};
use tilewright_sim::Profile;

use super::Case;
use super::trial::Problem;

pub(super) fn explained(design: &Design, case: &Case, problem: &Problem) -> String {
    let (words, otherwise) = match problem {
        Problem::Noise(words)
        | Problem::EndlessLoop(words)
        | Problem::Unexpected(words)
        | Problem::Miscompiled(words) => return words.clone(),
        Problem::Hang(words) => (words, Some(why_it_hangs(design))),
        Problem::Fault(words) | Problem::Difference(words) => (words, None),
    };
    let cause = if !case.is_first {
        Some(
            "It goes wrong only after another job, so the kernel keeps state, or takes a parameter only once; \
            kernel.reset_each_job = true resets it for each job",
        )
    } else if case.memory != Profile::Near {
        Some("It goes wrong only when the memory stalls, so the kernel likely moves on while a valid or a ready is low")
    } else if case.tile != design.card.tile() {
        Some(
            "It goes wrong only with another tile, so the kernel likely counts on the design's, or carries state from one \
            tile to the next; tiling.fixed and tiling.multiple tell which tiles it takes",
        )
    } else {
        otherwise
    };
    cause.map_or(words.clone(), |cause| format!("{words}. {cause}"))
}

fn why_it_hangs(design: &Design) -> &'static str {
    match design.kernel.verilog().map(|kernel| &kernel.interface) {
        Some(Interface::Memory) => "The kernel likely never releases a tile, or waits for the next one before it does",
        Some(Interface::Hls { .. }) => {
            "The function likely never raises ap_done, or waits for more of a stream than a tile has"
        }
        _ => {
            "The kernel likely takes or gives another number of beats than a tile has; an input's packet includes its halo"
        }
    }
}
