//! The Trace Event Format in JSON, which Perfetto opens.

use std::io::Write;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::RunReport;

impl RunReport<'_> {
    pub fn write_trace(&self, writer: &mut dyn Write) -> Result<()> {
        let (timeline, routes) = (self.timeline.context("only the simulator has a timeline")?, self.card.routes());
        // Perfetto keeps whole nanoseconds, and a span that its rounding made overlap the next would be dropped.
        let nanoseconds = |cycle: u64| (1000.0 * cycle as f64 / self.clock_mhz).round();
        let microseconds = |start, end| (nanoseconds(end) - nanoseconds(start)) / 1000.0;

        write!(writer, r#"{{"displayTimeUnit":"ns","traceEvents":["#)?;
        write!(
            writer,
            "{}",
            json!({ "ph": "M", "pid": 1, "name": "process_name", "args": { "name": self.card.name } })
        )?;
        let mut emit = |event: Value| write!(writer, ",\n{event}");
        for (thread, track) in (1..).zip(&timeline.tracks) {
            emit(
                json!({ "ph": "M", "pid": 1, "tid": thread, "name": "thread_name", "args": { "name": self.title(track) } }),
            )?;
            // Perfetto colours a span by its name.
            for ((tile, span), buffer) in
                track.spans.iter().enumerate().zip(routes[track.operand].buffers.iter().cycle())
            {
                emit(json!({
                    "ph": "X", "pid": 1, "tid": thread, "name": format!("buffer {}", buffer_name(*buffer)),
                    "ts": microseconds(0, span.start), "dur": microseconds(span.start, span.end),
                    "args": { "tile": tile, "cycle": span.start, "cycles": span.end - span.start },
                }))?;
            }
        }
        for (sample, pair) in (0..).zip(timeline.beats.windows(2)) {
            let [read, write] =
                [0, 1].map(|side| 100.0 * (pair[1][side] - pair[0][side]) as f64 / timeline.sample_cycles as f64);
            let time = microseconds(0, sample * timeline.sample_cycles);
            emit(
                json!({ "ph": "C", "pid": 1, "name": "bus use, %", "ts": time, "args": { "read": read, "write": write } }),
            )?;
        }
        Ok(writeln!(writer, "]}}")?)
    }
}

/// Perfetto leaves digits out when it picks a colour, so a letter follows the number.
fn buffer_name(buffer: usize) -> String {
    format!("{buffer} ({})", char::from(b'A' + buffer as u8))
}
