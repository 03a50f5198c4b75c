//! What blocks promise of the bus. That they change no byte is the business of every other test here.

use tilewright_host::{Device, Error};
use tilewright_model::Direction;
use tilewright_sim::{Burst, MemoryFault, Profile, Simulator};

use crate::common::{TIMEOUT, crossed, design, options, random_image, submit};

fn cross(tiling: &str) -> Simulator {
    let design = design(&format!(
        "tiling = {{ {tiling} }}
        kernel.builtin = 'cross'
        input.src = {{ element = 'u8', halo = 1 }}
        output.dst.element = 'u8'"
    ));
    Simulator::new(&design, &options(Profile::Near, 1)).unwrap()
}

/// The bursts of `cross` on a dense image, as their direction, their offset in it and their bytes.
fn bursts(tiling: &str, shape: [usize; 2], takes_turns: bool) -> Vec<(Direction, u64, u64)> {
    let simulator = cross(tiling);
    let (device, image) = (Device::new(simulator.clone()).unwrap(), random_image(1, shape));
    let [src, dst] = [(); 2].map(|()| device.tensor_from(&image).unwrap());
    let job = device.job().input("src", &src).output("dst", &dst).taking_turns(takes_turns);
    let bursts = simulator.bursts_during(|| _ = job.submit().unwrap().wait(TIMEOUT).unwrap());
    assert_eq!(dst.read().unwrap().view(), crossed(&image).into_dyn());
    let located = |Burst { direction, addresses, .. }: Burst| {
        let tensor = if direction == Direction::Input { &src } else { &dst };
        (direction, addresses.start - tensor.bus_address(), addresses.end - addresses.start)
    };
    bursts.into_iter().map(located).collect()
}

fn going(direction: Direction, bursts: &[(Direction, u64, u64)]) -> Vec<(u64, u64)> {
    bursts.iter().filter(|burst| burst.0 == direction).map(|&(_, offset, bytes)| (offset, bytes)).collect()
}

const TILES: &str = "tile = { x = 16, y = 2 }, block = { x = 64 }";

#[test]
fn a_burst_is_a_row_of_a_block_and_the_next_block_reads_no_word_again() {
    let bursts = bursts(TILES, [2, 128], false);
    assert_eq!(going(Direction::Input, &bursts), [(0, 72), (128, 72), (72, 56), (200, 56)]);
    assert_eq!(going(Direction::Output, &bursts), [(0, 64), (128, 64), (64, 64), (192, 64)]);
}

#[test]
fn rows_that_follow_one_another_join_though_they_share_a_word() {
    let bursts = bursts(TILES, [2, 61], false);
    assert_eq!(
        [Direction::Input, Direction::Output].map(|direction| going(direction, &bursts)),
        [[(0, 122_u64.next_multiple_of(8))], [(0, 122)]]
    );
}

#[test]
fn a_bus_error_names_its_burst_and_the_first_tile_in_it() {
    let simulator = cross(TILES);
    let device = Device::new(simulator.clone()).unwrap();
    let [src, dst] = [(); 2].map(|()| device.tensor::<u8>(&[2, 128]).unwrap());
    simulator.inject_fault(Some(MemoryFault::WriteError(3)));
    let Err(Error::Bus { operand, address, tile }) = submit(&device, &src, &dst).wait(TIMEOUT) else {
        panic!("the error went unnoticed")
    };
    assert_eq!((operand.as_str(), address - dst.bus_address(), tile), ("dst", 192, Some(4)));
}

#[test]
fn strips_read_each_word_once() {
    let reads = going(Direction::Input, &bursts("axes = ['x', 'y']", [300, 1000], false));
    assert!(reads.windows(2).all(|pair| pair[0].0 + pair[0].1 == pair[1].0), "{reads:?}");
    assert_eq!(reads.iter().map(|(_, bytes)| bytes).sum::<u64>(), 300 * 1000);
}

#[test]
fn turns_are_about_as_long_as_a_block_buffer() {
    let turns = |takes_turns| bursts("axes = ['x', 'y']", [300, 1000], takes_turns).chunk_by(|a, b| a.0 == b.0).count();
    let (free, in_turns) = (turns(false), turns(true));
    assert!(in_turns <= 2 * 300 * 1000 / 8192 && free > 3 * in_turns, "{in_turns} turns, and {free} without");
}
