//! `tilewright doctor`.

use serde_json::json;
use tilewright_eda::{Tool, home};

use super::Report;

/// Fails if nothing can be simulated. Other tools are only reported.
pub fn doctor() -> Report {
    let (mut lines, mut tools, mut failure) = (Vec::new(), Vec::new(), None);
    for tool in Tool::ALL {
        match tool.find().and_then(|path| Ok((path, tool.version()?))) {
            Ok((path, version)) => {
                lines.push(format!("found    {version} ({})", path.display()));
                tools.push(
                    json!({ "tool": tool.name(), "found": true, "path": path.to_string_lossy(), "version": version }),
                );
            }
            Err(error) => {
                lines.push(format!("missing  {error}. Needed for: {}.", tool.purpose()));
                tools.push(json!({ "tool": tool.name(), "found": false, "advice": error.to_string() }));
                if matches!(tool, Tool::Verilator | Tool::Compiler) {
                    failure.get_or_insert_with(|| format!("{} is needed to simulate a design", tool.name()));
                }
            }
        }
    }
    lines.push(format!("cache    {}", home().display()));
    Report { lines, json: json!({ "tools": tools, "cache": home().to_string_lossy() }), failure }
}
