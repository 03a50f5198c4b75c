//! Filters a signal in chunks, as they might arrive. Each takes its halo from the chunk before, so there is no seam.

use std::error::Error;
use std::time::Duration;

use ndarray::{Array1, ArrayD};
use tilewright_host::Event;

const TAPS: usize = 255;
const SAMPLES: usize = 2500;
const CHUNK: usize = 700;

/// A tone that rises.
fn chirp() -> Array1<i16> {
    Array1::from_shape_fn(SAMPLES, |n| (20_000.0 * ((n * n) as f64 / 9000.0).sin()) as i16)
}

/// A triangle, which is a low-pass filter.
fn taps() -> Array1<i16> {
    Array1::from_shape_fn(TAPS, |tap| (tap + 1).min(TAPS - tap) as i16)
}

fn filter(signal: &Array1<i16>, taps: &Array1<i16>) -> Result<ArrayD<i32>, Box<dyn Error>> {
    let device = tilewright_sim::open(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/fir/design.toml"))?;
    let (signal, taps, filtered) = (device.tensor_from(signal)?, device.tensor_from(taps)?, device.tensor(&[SAMPLES])?);
    let chunks = (0..SAMPLES).step_by(CHUNK).map(|start| {
        let job = device.job().input("signal", &signal).input("taps", &taps).output("filtered", &filtered);
        job.region([start as i32, 0], [CHUNK.min(SAMPLES - start) as u32, TAPS as u32]).submit()
    });
    let counters = chunks.collect::<Result<Event, _>>()?.wait(Duration::from_secs(600))?;
    println!("{SAMPLES} samples took {} cycles", counters.cycles);
    Ok(filtered.read()?.to_owned())
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("the peak is {}", filter(&chirp(), &taps())?.iter().max().unwrap_or(&0));
    Ok(())
}

#[test]
fn the_chunks_equal_one_plain_convolution() {
    // Lopsided, so that the order of the taps matters.
    let (signal, taps) = (chirp(), taps() + Array1::from_iter(0..TAPS as i16));
    let output = |n: usize| (0..TAPS.min(n + 1)).map(|tap| i32::from(taps[tap]) * i32::from(signal[n - tap])).sum();
    assert_eq!(filter(&signal, &taps).unwrap(), Array1::<i32>::from_shape_fn(SAMPLES, output).into_dyn());
}
