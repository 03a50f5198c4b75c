//! `tilewright descriptor`.

use anyhow::{Context, Result, ensure};
use serde_json::json;
use tilewright_model::registers::Register;
use tilewright_model::{Element, Number, descriptor, map};

use super::Report;
use crate::arguments::{DesignArguments, Named, by_name};
use crate::job_files::{JobArguments, JobFiles};
use crate::target::TargetArguments;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    design: DesignArguments,
    #[command(flatten)]
    job: JobArguments,
    #[command(flatten)]
    target: TargetArguments,
    /// The bus address of an operand's dense tensor
    #[arg(long = "at", value_name = "NAME=ADDRESS")]
    addresses: Vec<Named<Number>>,
}

pub fn descriptor(arguments: &Arguments) -> Result<Report> {
    let card = &arguments.target.suit(arguments.design.load()?)?.design.card;
    let mut job = JobFiles::read(card, &arguments.job)?.job()?;
    let names = Vec::from_iter(card.operands.iter().map(|operand| operand.name.as_str()));
    let addresses = by_name("--at", &arguments.addresses, &names)?;
    for ((binding, name), address) in job.bindings.iter_mut().zip(names).zip(addresses) {
        let address =
            address.with_context(|| format!("the address of `{name}` is unknown; give --at {name}=ADDRESS"))?;
        binding.tensor.address =
            Element::U64.encode(*address).with_context(|| format!("--at {name}: {address} is not an address"))?;
    }
    let plan = job.plan(card)?;
    ensure!(plan.tiler.count() > 0, "the job has no tiles, so there is nothing to start");

    let mut writes = vec![(Register::InterruptEnable as u32, 1)];
    writes.extend(descriptor::registers(card, &plan));
    writes.push((Register::Command as u32, plan.start_command()));

    let entries = map::entries(card);
    let line = |&(offset, value): &(u32, u32)| {
        let entry = entries.iter().find(|entry| entry.offset == offset).expect("the map has every register");
        format!("{offset:#06x} {value:#010x} {}", entry.name)
    };
    let json = writes.iter().map(|(offset, value)| json!({ "offset": offset, "value": value })).collect();
    Ok(Report::new(writes.iter().map(line).collect(), json))
}
