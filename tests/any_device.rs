//! One host program, for `examples/cross` wherever that runs. `make test` gives it the simulator, and
//! `make test-system` names a card in `TILEWRIGHT_DEVICE`.

mod common;

use std::time::Duration;
use std::{env, thread};

use common::{TIMEOUT, assert_refused, crossed, in_project, random_image, submit};
use tilewright_host::{Device, Error, Event};

fn open() -> Device {
    tilewright_sim::open(env::var_os("TILEWRIGHT_DEVICE").unwrap_or(in_project("examples/cross/design.toml").into()))
        .unwrap()
}

#[test]
fn an_image_of_many_pages_gets_the_right_bytes() {
    let (device, image) = (open(), random_image(1, [301, 517]));
    let (src, dst) = (device.tensor_from(&image).unwrap(), device.tensor::<u8>(image.shape()).unwrap());
    let counters = submit(&device, &src, &dst).wait(TIMEOUT).unwrap();
    assert_eq!(*dst.read().unwrap(), *crossed(&image).into_dyn());
    assert!(counters.cycles > 301 * 517 / 8 && counters.activity.unwrap().write_beats >= 301 * 517 / 8);
}

#[test]
fn buffers_of_the_users_are_lent_and_come_back() {
    let (device, image) = (open(), random_image(2, [90, 111]));
    let src = device.map(Vec::from_iter(image.iter().copied()), image.shape()).unwrap();
    let dst = device.map([0u8; 90 * 111], image.shape()).unwrap();
    submit(&device, &src, &dst).wait(TIMEOUT).unwrap();
    assert!(dst.into_buffer().ok().unwrap().iter().eq(&crossed(&image)));
    assert_refused(device.map(vec![0u8; 5], &[2, 3]), "5 elements does not have the shape [2, 3]");
}

#[test]
fn a_prepared_job_sees_each_change_of_its_input() {
    let device = open();
    let [src, dst] = [(); 2].map(|()| device.tensor::<u8>(&[40, 70]).unwrap());
    let job = device.job().input("src", &src).output("dst", &dst).prepare().unwrap();
    for image in (0..4).map(|seed| random_image(seed, [40, 70])) {
        src.write().unwrap().assign(&image);
        let event = job.submit().unwrap();
        std::iter::repeat_with(|| event.try_wait()).flatten().next().unwrap().unwrap();
        assert_eq!(*dst.read().unwrap(), *crossed(&image).into_dyn());
    }
}

/// Each job reads what the one before wrote.
fn chain(device: &Device, seed: u64, wait: impl FnOnce(Event)) {
    let image = random_image(seed, [33, 65]);
    let tensors = Vec::from_iter((0..8).map(|_| device.tensor_from(&image).unwrap()));
    wait(tensors.windows(2).map(|pair| submit(device, &pair[0], &pair[1])).collect());
    assert_eq!(*tensors[7].read().unwrap(), *(0..7).fold(image, |image, _| crossed(&image)).into_dyn());
}

#[test]
fn threads_that_wait_poll_and_await_share_a_device() {
    let waits: [fn(Event); 3] = [
        |event| _ = event.wait(TIMEOUT).unwrap(),
        |event| _ = pollster::block_on(event).unwrap(),
        |event| {
            while event.try_wait().transpose().unwrap().is_none() {
                thread::sleep(Duration::from_millis(1));
            }
        },
    ];
    let device = &open();
    waits.into_iter().for_each(|wait| chain(device, 0, wait));
    thread::scope(|scope| {
        for (seed, wait) in (1..=6).zip(waits.into_iter().cycle()) {
            scope.spawn(move || (0..3).for_each(|round| chain(device, 3 * seed + round, wait)));
        }
    });
}

#[test]
fn an_abort_ends_a_long_job_and_its_future_and_the_next_job_is_right() {
    let device = open();
    let [src, dst] = [(); 2].map(|()| device.tensor::<u8>(&[2000, 2000]).unwrap());
    let event = device.job().input("src", &src).output("dst", &dst).tile([1, 1]).submit().unwrap();
    assert!(matches!(event.wait(Duration::from_millis(5)), Err(Error::Timeout { tiles: 4_000_000, .. })));
    assert_refused(dst.read(), "a job may still write it");
    let awaiting = thread::spawn(|| pollster::block_on(event));
    device.abort().unwrap();
    assert!(matches!(awaiting.join().unwrap(), Err(Error::Aborted)));
    chain(&device, 1, |event| _ = event.wait(TIMEOUT).unwrap());
}
