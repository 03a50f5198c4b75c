//! The manual is true. Its tables of registers come from the same source as the hardware and the driver.
//!
//! After a change to the map, `UPDATE_MANUAL=1 cargo test --test manual` writes them again.

mod common;

use std::{env, fs};

use common::{TIMEOUT, design, in_project, options, submit};
use regex::Regex;
use tilewright_host::Device;
use tilewright_model::descriptor::{AxisField, Field, OperandField, WalkField};
use tilewright_model::registers::{Command, Counter, Fault, Register, Status};
use tilewright_sim::{Burst, Profile, Simulator};

fn table(title: &str, place: &str, rows: impl Iterator<Item = (String, String, &'static str)>) -> String {
    let rows = rows.map(|(place, name, meaning)| format!("| {place} | `{name}` | {meaning} |\n"));
    format!("### {title}\n\n| {place} | Name | Meaning |\n|---|---|---|\n{}", String::from_iter(rows))
}

fn at(offset: u32) -> String {
    format!("`{offset:#05x}`")
}

/// The rows of the fields that `make` gives for the index 0, with the distance from that index to the next.
fn descriptor(title: &str, index: &str, fields: impl Fn(usize) -> Vec<(Field, String)>) -> String {
    let stride = fields(1)[0].0.offset() - fields(0)[0].0.offset();
    table(
        title,
        &format!("Offset + {stride:#x} × {index}"),
        fields(0).into_iter().map(|(field, name)| (at(field.offset()), name, field.meaning())),
    )
}

fn map() -> String {
    let bits = |field: Status| {
        if field.bits() == 1 {
            (field as u32).to_string()
        } else {
            format!("{}:{}", field as u32 + field.bits() - 1, field as u32)
        }
    };
    let counter_offsets = |counter: Counter| format!("{}, {}", at(counter.offset(0)), at(counter.offset(1)));
    [
        table(
            "Control",
            "Offset",
            Register::ALL.iter().map(|&register| (at(register as u32), register.name(), register.meaning())),
        ),
        table(
            "`command`",
            "Bit",
            Command::ALL.iter().map(|&command| ((command as u32).to_string(), command.name(), command.meaning())),
        ),
        table("`status`", "Bits", Status::ALL.iter().map(|&field| (bits(field), field.name(), field.meaning()))),
        table(
            "Faults",
            "Code",
            Fault::ALL.iter().map(|&fault| ((fault as u32).to_string(), fault.name(), fault.meaning())),
        ),
        table(
            "Counters of the last jobs",
            "Offset, if `finished` was even or odd at its start",
            Counter::ALL.iter().map(|&counter| (counter_offsets(counter), counter.name(), counter.meaning())),
        ),
        descriptor("Descriptor: the job's axes", "axis", |axis| {
            AxisField::ALL.iter().map(|&field| (Field::Axis { axis, field }, field.name())).collect()
        }),
        descriptor("Descriptor: parameters", "parameter", |param| vec![(Field::Param { param }, "param".into())]),
        descriptor("Descriptor: operands, inputs first", "operand", |operand| {
            OperandField::ALL.iter().map(|&field| (Field::Operand { operand, field }, field.name())).collect()
        }),
        descriptor("Descriptor: within an operand, the job's axes", "axis", |axis| {
            vec![(Field::Jump { operand: 0, axis }, "jump".into())]
        }),
        descriptor("Descriptor: within an operand, its own axes (the first counts bytes)", "own axis", |own| {
            WalkField::ALL.iter().map(|&field| (Field::Walk { operand: 0, own, field }, field.name())).collect()
        }),
    ]
    .join("\n")
}

#[test]
fn the_register_tables_are_current() {
    let path = in_project("docs/registers.md");
    let page = fs::read_to_string(&path).unwrap();
    let current = format!("{}<!-- map -->\n{}<!-- /map -->\n", page.split_once("<!-- map -->").unwrap().0, map());
    if env::var_os("UPDATE_MANUAL").is_some() {
        fs::write(&path, &current).unwrap();
    }
    assert!(fs::read_to_string(&path).unwrap() == current, "run UPDATE_MANUAL=1 cargo test --test manual");
}

#[test]
fn the_design_file_of_the_manual_is_that_of_the_example() {
    let page = fs::read_to_string(in_project("docs/design-file.md")).unwrap();
    let (text, path) =
        (page.split("```").nth(1).unwrap().trim_start_matches("toml"), in_project("examples/gemm/design.toml"));
    assert_eq!(tilewright_design::Design::parse(text, &path).unwrap(), tilewright_design::Design::load(&path).unwrap());
}

#[test]
fn the_worked_job_of_the_manual_has_the_bursts_and_cycles_that_it_says() {
    let page = fs::read_to_string(in_project("docs/architecture.md")).unwrap();
    let design = design(
        page.split_once("```toml").unwrap().1.split_once("```").unwrap().0.replace("name = \"example\"", "").as_str(),
    );
    let simulator = Simulator::new(&design, &options(Profile::Near, 1)).unwrap();
    let device = Device::new(simulator.clone()).unwrap();
    let [src, dst] = [(); 2].map(|()| device.tensor::<u8>(&[2, 16]).unwrap());
    let mut cycles = 0;
    let bursts = simulator.bursts_during(|| cycles = submit(&device, &src, &dst).wait(TIMEOUT).unwrap().cycles);

    let row = Regex::new(r"(?m)^\| \d \| \d \| `(0x\w+)` \| (\d) \|").unwrap();
    let listed = Vec::from_iter(row.captures_iter(&page).map(|row| format!("{} + {}", &row[1], &row[2])));
    let describe =
        |Burst { addresses, .. }: &Burst| format!("{:#x} + {}", addresses.start, (addresses.end - addresses.start) / 4);
    assert_eq!(listed, Vec::from_iter(bursts.iter().map(describe)));
    assert!(page.contains(&format!("has taken {cycles} cycles")), "{cycles}");
}
