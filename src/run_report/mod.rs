//! Where a job's cycles went: as lines of text, as a trace and as a page.

mod page;
mod picture;
mod trace;

pub use picture::Picture;
use tilewright_model::Card;
use tilewright_sim::{Timeline, Track, Work};

use crate::measured::Measured;

pub struct RunReport<'a> {
    pub card: &'a Card,
    pub clock_mhz: f64,
    /// Where the job ran.
    pub place: &'a str,
    pub measured: Measured,
    /// A card has counters only.
    pub timeline: Option<&'a Timeline>,
}

impl RunReport<'_> {
    pub fn lines(&self) -> Vec<String> {
        let Self { card, clock_mhz, place, measured, .. } = self;
        let (Measured { cycles, tiles, activity }, share) = (measured, |part| measured.share(part));
        let (rest, rest_cause) = measured.rest();
        let mut lines = vec![
            match card.sweeps_strips {
                true => format!("strips   {tiles}, {place}"),
                false => format!("tiles    {tiles}, {} buffering, {place}", card.scheme),
            },
            format!("cycles   {cycles}, or {:.3} ms at {clock_mhz} MHz", *cycles as f64 / clock_mhz / 1000.0),
            format!(
                "reads    {} of the bus, {} beats of {} bytes",
                share(activity.read_beats),
                activity.read_beats,
                card.word_bytes
            ),
            format!("writes   {} of the bus, {} beats", share(activity.write_beats), activity.write_beats),
            format!(
                "kernel   {} busy, {} waiting for import, {} for export, {} {rest_cause}",
                share(activity.kernel_busy_cycles),
                share(activity.import_stall_cycles),
                share(activity.export_stall_cycles),
                share(rest)
            ),
        ];
        if activity.copy_stall_cycles > 0 {
            lines.push(format!("arrays   {} being copied while the kernel waits", share(activity.copy_stall_cycles)));
        }
        lines.push(format!("advice   {}", measured.advice(card)));
        lines
    }

    fn title(&self, track: &Track) -> String {
        let work = match track.work {
            Work::Import => "import",
            Work::Compute => "kernel holds",
            Work::Export => "export",
        };
        format!("{work} {}", self.card.operands[track.operand].name)
    }
}
