//! `tilewright doctor`.

use std::fs;
use std::io::{self, Write};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::json;
use tilewright_eda::{Tool, home};

use super::{Report, devices};

const INSTALLER: &str = include_str!("../../scripts/install-tools.sh");
/// The folders of the cache that a simulation writes.
const SIMULATION_FOLDERS: [&str; 5] = ["data", "latencies", "models", "ports", "runtimes"];

#[derive(clap::Args)]
pub struct Arguments {
    /// First install the missing open tools into the cache folder
    #[arg(long)]
    install: bool,
}

/// Fails if nothing can be simulated, for want of a tool or of the cache. Other tools, and cards, are only reported.
pub fn doctor(arguments: &Arguments) -> Result<Report> {
    if arguments.install {
        let mut installer = Command::new("bash");
        installer.args(["-c", INSTALLER, "install-tools", "verilator", "yosys", "nextpnr", "litex"]);
        let status = installer.env("TILEWRIGHT_HOME", home()).stdout(io::stderr()).status().context("bash")?;
        ensure!(status.success(), "the tools could not be installed");
    }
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
    let cache =
        check_cache().map_err(|error| format!("{error:#}; mend that, or set TILEWRIGHT_HOME to another folder"));
    let cards = devices::obstacles();
    lines.extend(cards.lines);
    Ok(Report {
        lines,
        json: json!({ "tools": tools, "cache": home().to_string_lossy(), "cache_is_writable": cache.is_ok(), "cards": cards.json }),
        failure: cache.err().or(failure),
    })
}

/// The folders inside it can have another owner, after a run under `sudo`.
fn check_cache() -> Result<()> {
    let try_out = |folder: &Path| {
        let written = fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder)?.write_all(b"?"));
        written.with_context(|| format!("cannot write the cache folder {}", folder.display()))
    };
    let folders = SIMULATION_FOLDERS.map(|folder| home().join(folder));
    try_out(&home())?;
    folders.iter().filter(|folder| folder.symlink_metadata().is_ok()).try_for_each(|folder| try_out(folder))
}
