//! What only a card can show. `TILEWRIGHT_DEVICE` names one with `examples/cross`, and `test_guest.py` picks the tests.

#[path = "../../common/mod.rs"]
mod common;

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::ptr::NonNull;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};
use std::{env, thread};

use common::spy::Spy;
use common::{TIMEOUT, crossed, random_image, submit};
use tilewright_host::{Device, DmaMemory, Error, Event, Transport, transport};

fn name() -> String {
    env::var("TILEWRIGHT_DEVICE").unwrap()
}

fn spied() -> (Spy<dyn Transport>, Device) {
    let spy = Spy::new(transport::open(&name()).unwrap());
    (spy.clone(), Device::new(spy).unwrap())
}

/// Submits a job, and returns what checks it.
fn start(device: &Device, seed: u64) -> (Event, impl FnOnce() + use<>) {
    let image = random_image(seed, [100, 130]);
    let (src, dst) = (device.tensor_from(&image).unwrap(), device.tensor::<u8>(image.shape()).unwrap());
    (submit(device, &src, &dst), move || {
        let deadline = Instant::now() + TIMEOUT;
        while dst.read().is_err() && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(10));
        }
        assert_eq!(*dst.read().unwrap(), *crossed(&image).into_dyn());
    })
}

fn assert_works(device: &Device) {
    let (event, check) = start(device, 1);
    event.wait(TIMEOUT).unwrap();
    check();
}

#[test]
fn every_job_ends_with_an_interrupt() {
    let (spy, device) = spied();
    for _ in 0..10 {
        spy.state.interrupts.store(0, Ordering::Relaxed);
        assert_works(&device);
        assert!((1..=2).contains(&spy.state.interrupts.load(Ordering::Relaxed)), "one may be left from the job before");
    }
}

#[test]
fn a_backlog_is_fed_while_nobody_waits() {
    let device = Device::open(&name()).unwrap();
    let (events, checks): (Vec<_>, Vec<_>) = (0..20).map(|seed| start(&device, seed)).unzip();
    checks.into_iter().take(10).for_each(|check| check());
    events.into_iter().collect::<Event>().wait(TIMEOUT).unwrap();
}

/// Memory whose address is a lie.
struct Misplaced(Box<dyn DmaMemory>);

const UNMAPPED: u64 = 0xc000_0000;

// SAFETY: the engine reaches nothing at that address.
unsafe impl DmaMemory for Misplaced {
    fn bytes(&self) -> NonNull<[u8]> {
        self.0.bytes()
    }

    fn bus_address(&self) -> u64 {
        UNMAPPED
    }
}

#[test]
fn an_unmapped_address_is_an_error_that_names_the_operand() {
    let (spy, device) = spied();
    *spy.state.on_allocation.lock().unwrap() = Some(Box::new(|memory, _| Box::new(Misplaced(memory))));
    let lost = device.tensor::<u8>(&[100, 130]).unwrap();
    *spy.state.on_allocation.lock().unwrap() = None;
    let good = device.tensor::<u8>(&[100, 130]).unwrap();
    for (src, dst, name) in [(&lost, &good, "src"), (&good, &lost, "dst")] {
        let error = submit(&device, src, dst).wait(TIMEOUT).unwrap_err();
        assert!(
            matches!(&error, Error::Bus { operand, address: UNMAPPED, tile: Some(0) } if operand == name),
            "{error}"
        );
        assert_works(&device);
    }
}

#[test]
fn a_process_makes_the_card_busy_until_it_is_killed_in_mid_job() {
    const IS_VICTIM: &str = "IS_VICTIM";
    if env::var_os(IS_VICTIM).is_some() {
        let device = Device::open(&name()).unwrap();
        let [src, dst] = [(); 2].map(|()| device.tensor::<u8>(&[2000, 2000]).unwrap());
        let event = device.job().input("src", &src).output("dst", &dst).tile([1, 1]).submit().unwrap();
        while device.progress().unwrap() < 100 {}
        eprintln!("running");
        panic!("the job ended with {:?}", event.wait(TIMEOUT));
    }
    let mut victim = Command::new(env::current_exe().unwrap());
    victim.args(["--nocapture", "killed_in_mid_job"]).env(IS_VICTIM, "1").stdout(Stdio::null()).stderr(Stdio::piped());
    let mut victim = victim.spawn().unwrap();
    assert_eq!(BufReader::new(victim.stderr.as_mut().unwrap()).lines().next().unwrap().unwrap(), "running");
    assert!(matches!(Device::open(&name()), Err(Error::Busy { .. })));
    victim.kill().unwrap();
    assert_eq!(victim.wait().unwrap().code(), None);
    assert_works(&Device::open(&name()).unwrap());
}

#[test]
fn vfio_works_on_the_users_own_bytes_at_addresses_of_32_bits() {
    let (device, buffer) = (Device::open(&name()).unwrap(), vec![0u8; 100_000]);
    let pointer = buffer.as_ptr();
    let mapped = device.map(buffer, &[100_000]).unwrap();
    assert_eq!(mapped.read().unwrap().as_ptr(), pointer);
    assert!(mapped.bus_address() + 100_000 <= 1 << 32);
}

#[test]
fn vfio_cards_work_side_by_side() {
    let devices = Vec::from_iter(transport::linux::find_cards().iter().map(|card| Device::open(&card.name).unwrap()));
    let (events, checks): (Vec<_>, Vec<_>) = devices.iter().zip(0..).map(|(device, seed)| start(device, seed)).unzip();
    assert_eq!(events.len(), 2);
    pollster::block_on(events.into_iter().collect::<Event>()).unwrap();
    checks.into_iter().for_each(|check| check());
}
