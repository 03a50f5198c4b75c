//! The engine, programmed through its registers with no driver in between.

mod common;

use common::{TIMEOUT, crossed, in_project, options, random_image, raw_copy, tilewright};
use serde_json::Value;
use tilewright_design::Design;
use tilewright_host::{Registers, Transport, Wake};
use tilewright_model::registers::{Command, Counter, Register, Status};
use tilewright_model::{Binding, Job, Layout, Tensor, descriptor};
use tilewright_sim::{Profile, Simulator};

fn idle_after(jobs: u32) -> u32 {
    jobs << Status::Finished as u32 | 1 << Status::InterruptEnabled as u32
}

#[test]
fn the_cycle_counter_runs_from_the_start_command_to_the_interrupt() {
    let design = raw_copy("double");
    let engine = Simulator::new(&design, &options(Profile::Ddr, 1)).unwrap();
    let blocks = [(); 2].map(|()| engine.allocate(64, 32).unwrap());
    let shape = [8, 8].into();
    let tensors =
        blocks.iter().map(|block| Tensor { address: block.bus_address(), shape, layout: Layout::dense(1, shape) });
    let job = Job { bindings: tensors.map(Binding::from).collect(), ..Job::default() };
    // SAFETY: the engine has no driver, and nothing refers to its memory.
    let write = |offset, value| unsafe { engine.write(offset, value) }.unwrap();
    for (offset, value) in descriptor::registers(&design.card, &job.plan(&design.card).unwrap()) {
        write(offset, value);
    }
    write(Register::InterruptEnable as u32, 1);

    write(Register::Command as u32, Command::Start.mask());
    // The write returns one cycle after the handshake of its data.
    let start = engine.bus_counters().cycles - 1;
    assert_eq!(engine.wait(TIMEOUT).unwrap(), Wake::Interrupt);
    let elapsed = engine.bus_counters().cycles - start;
    assert_eq!(u64::from(engine.read(Counter::Cycles.offset(0)).unwrap()), elapsed);
    assert_eq!(engine.read(Register::Status as u32).unwrap(), idle_after(1));
}

#[test]
fn a_job_outside_its_tensors_ends_with_no_traffic() {
    let design = raw_copy("double");
    let engine = Simulator::new(&design, &options(Profile::Near, 1)).unwrap();
    // SAFETY: the engine has no driver, and nothing refers to its memory.
    let write = |offset, value| unsafe { engine.write(offset, value) }.unwrap();
    for field in descriptor::Field::all(&design.card) {
        let is_outside = matches!(field, descriptor::Field::Operand { field: descriptor::OperandField::Outside, .. });
        let is_size = matches!(field, descriptor::Field::Axis { field: descriptor::AxisField::LastSize, .. });
        write(field.offset(), (is_outside || is_size).into());
    }
    write(Register::InterruptEnable as u32, 1);
    write(Register::Command as u32, Command::Start.mask());
    assert_eq!(engine.wait(TIMEOUT).unwrap(), Wake::Interrupt);
    assert_eq!(engine.read(Register::Status as u32).unwrap(), idle_after(1));
    assert_eq!(engine.bus_counters().read_bursts + engine.bus_counters().write_beats, 0);
}

#[test]
fn what_is_not_mapped_or_is_write_only_reads_zero() {
    let engine = Simulator::new(&raw_copy("double"), &options(Profile::Hostile, 1)).unwrap();
    for offset in [Register::Command as u32, 0x7c, 0xb8, 0x100, 0x400, 0x1ffc, 0x3ffc] {
        assert_eq!(engine.read(offset).unwrap(), 0, "{offset:#x}");
    }
}

#[test]
fn the_writes_that_the_command_prints_do_the_job() {
    let (path, image) = (in_project("examples/cross/design.toml"), random_image(1, [45, 150]));
    let engine = Simulator::new(&Design::load(&path).unwrap(), &options(Profile::Hostile, 1)).unwrap();
    let [src, dst] = [(); 2].map(|()| engine.allocate(8 + image.len(), 32).unwrap());
    // SAFETY: no job runs, and nothing else refers to the block.
    unsafe { src.bytes().as_mut()[3..][..image.len()].copy_from_slice(image.as_slice().unwrap()) };

    let places = [format!("--at=src={:#x}", src.bus_address() + 3), format!("--at=dst={}", dst.bus_address() + 6)];
    let printed =
        tilewright().args(["--json", "descriptor", "--shape=x=150,y=45"]).args(places).arg(path).output().unwrap();
    for write in serde_json::from_slice::<Vec<Value>>(&printed.stdout).unwrap() {
        let [offset, value] = ["offset", "value"].map(|key| write[key].as_u64().unwrap() as u32);
        // SAFETY: the engine has no driver, and nothing refers to its memory.
        unsafe { engine.write(offset, value) }.unwrap();
    }
    assert_eq!(engine.wait(TIMEOUT).unwrap(), Wake::Interrupt);
    assert_eq!(engine.read(Register::Status as u32).unwrap(), idle_after(1));
    // SAFETY: the job has ended.
    assert_eq!(unsafe { &dst.bytes().as_ref()[6..][..image.len()] }, crossed(&image).as_slice().unwrap());
}
