//! `tilewright devices`, and what `doctor` says of cards.

use serde_json::{Value, json};
use tilewright_host::Device;
#[cfg(target_os = "linux")]
use tilewright_host::transport::linux;

use super::Report;

/// Each card's name, and what keeps it from being opened.
fn cards() -> Vec<(String, Option<String>)> {
    #[cfg(target_os = "linux")]
    return linux::find_cards().into_iter().map(|card| (card.name, card.obstacle)).collect();
    #[cfg(not(target_os = "linux"))]
    Vec::new()
}

/// Opens each card that is free, to ask for its design.
pub fn devices() -> Report {
    let describe = |(name, _): (String, _)| match Device::open(&name) {
        Ok(device) => {
            let card = device.card();
            let operands = Vec::from_iter(card.operands.iter().map(|operand| operand.name.as_str()));
            let line =
                format!("{name}  {}, on a {}-bit bus, with {}", card.name, 8 * card.word_bytes, operands.join(", "));
            (line, json!({ "device": name, "design": card.name, "operands": operands }))
        }
        Err(error) => (error.to_string(), json!({ "device": name, "problem": error.to_string() })),
    };
    let (mut lines, json): (Vec<_>, Vec<_>) = cards().into_iter().map(describe).unzip();
    if lines.is_empty() {
        lines.push("No card was found. Boards on serial ports are not looked for.".into());
    }
    Report::new(lines, json.into())
}

pub fn obstacles() -> Report {
    let describe = |(name, obstacle): (String, Option<String>)| {
        #[cfg(target_os = "linux")]
        let obstacle = obstacle.or_else(|| {
            linux::locked_memory_limit().filter(|_| name.starts_with("vfio:")).map(linux::locked_memory_advice)
        });
        let line = format!("card     {name}: {}", obstacle.as_deref().unwrap_or("ready"));
        (line, json!({ "device": name, "advice": obstacle }))
    };
    let (lines, json): (_, Vec<Value>) = cards().into_iter().map(describe).unzip();
    Report::new(lines, json.into())
}
