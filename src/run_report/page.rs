//! One HTML page that needs nothing else.

use std::io::Write;

use anyhow::Result;
use serde_json::json;
use tilewright_sim::Track;

use super::{Picture, RunReport};

const PAGE: &str = include_str!("page.html");

impl RunReport<'_> {
    pub fn write_page(&self, writer: &mut dyn Write, pictures: &[Picture]) -> Result<()> {
        let routes = self.card.routes();
        let track = |track: &Track| {
            // The cycles from edge to edge are short numbers.
            let edges = track.spans.iter().flat_map(|span| [span.start, span.end]);
            let gaps = Vec::from_iter(edges.scan(0, |last, edge| Some(edge - std::mem::replace(last, edge))));
            json!({ "title": self.title(track), "buffers": routes[track.operand].buffers, "gaps": gaps })
        };
        let timeline = self.timeline.map(|timeline| {
            json!({
                "cycles": timeline.cycles,
                "tracks": Vec::from_iter(timeline.tracks.iter().map(track)),
                "sample_cycles": timeline.sample_cycles,
                "beats": timeline.beats,
            })
        });
        let job = json!({
            "name": self.card.name,
            "scheme": self.card.scheme,
            "place": self.place,
            "clock_mhz": self.clock_mhz,
            "word_bytes": self.card.word_bytes,
            "counters": self.measured.json(),
            "rest": self.measured.rest(),
            "advice": self.measured.advice(self.card),
            "timeline": timeline,
            "pictures": pictures,
        });
        // The page sets all of it as text, and with no `<` it cannot end its script.
        Ok(writer.write_all(PAGE.replacen("JOB", &job.to_string().replace('<', "\\u003c"), 1).as_bytes())?)
    }
}
