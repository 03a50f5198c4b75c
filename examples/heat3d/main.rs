//! Lets a hot cube cool for many steps, with two tensors that swap roles.

use std::error::Error;
use std::time::Duration;

use ndarray::{Array3, ArrayD, s};
use tilewright_host::Event;

const STEPS: usize = 20;

fn hot_cube() -> Array3<u16> {
    let mut volume = Array3::zeros([13, 19, 45]);
    volume.slice_mut(s![..6, 4..12, 28..]).fill(60_000);
    volume
}

fn diffuse(volume: &Array3<u16>) -> Result<ArrayD<u16>, Box<dyn Error>> {
    let device = tilewright_sim::open(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/heat3d/design.toml"))?;
    let (mut before, mut after) = (device.tensor_from(volume)?, device.tensor(volume.shape())?);
    // Jobs run in order, so all can be queued before the first has ended.
    let mut steps = Event::default();
    for _ in 0..STEPS {
        steps = steps.and(device.job().input("before", &before).output("after", &after).submit()?);
        (before, after) = (after, before);
    }
    println!("{STEPS} steps took {} cycles", steps.wait(Duration::from_secs(600))?.cycles);
    Ok(before.read()?.to_owned())
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("the hottest cell is now {}", diffuse(&hot_cube())?.iter().max().unwrap_or(&0));
    Ok(())
}

#[test]
fn every_step_equals_a_plain_loop() {
    let mut volume = hot_cube();
    for _ in 0..STEPS {
        let neighbour = |mut cell: [usize; 3], axis: usize, step| {
            cell[axis] = cell[axis].saturating_add_signed(step).min(volume.shape()[axis] - 1);
            u32::from(volume[cell])
        };
        volume = Array3::from_shape_fn(volume.dim(), |(z, y, x)| {
            let around: u32 = (0..3).flat_map(|axis| [-1, 1].map(|step| neighbour([z, y, x], axis, step))).sum();
            ((2 * u32::from(volume[[z, y, x]]) + around + 4) / 8) as u16
        });
    }
    assert_eq!(diffuse(&hot_cube()).unwrap(), volume.into_dyn());
}
