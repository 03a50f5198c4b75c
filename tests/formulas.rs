//! Formulas through the driver. `test_formulas.py` holds their results against Python's.

mod common;

use common::{TIMEOUT, design, open};
use tilewright_host::ndarray::{Array2, s};
use tilewright_sim::Profile;

fn pixel(y: usize, x: usize) -> u8 {
    (37 * y + 11 * x + x * y) as u8
}

#[test]
fn regions_count_steps_and_join_without_seams_where_sizes_differ() {
    for tiling in ["axes = ['x', 'y']", "tile = { x = 5, y = 3 }"] {
        let design = design(&format!(
            "tiling.{tiling}\ninput.fine = {{ element = 'u8', padding = 'edge' }}\ninput.coarse.element = 'u8'
            output.dst.element = 'u8'\nkernel.formulas = 'dst[y, x] = fine[y + 1, x - 1] ^ coarse[y // 2, x // 2]'"
        ));
        let device = open(&design, Profile::Hostile, 1);
        let [fine, coarse] = [(15, 23), (8, 12)]
            .map(|shape| device.tensor_from(&Array2::from_shape_fn(shape, |(y, x)| pixel(y, x))).unwrap());
        let dst = device.tensor::<u8>(&[15, 23]).unwrap();
        let job = || device.job().input("fine", &fine).input("coarse", &coarse).output("dst", &dst);
        let expected =
            Array2::from_shape_fn((15, 23), |(y, x)| pixel((y + 1).min(14), x.saturating_sub(1)) ^ pixel(y / 2, x / 2));

        job().region([7, 3], [5, 5]).submit().unwrap().wait(TIMEOUT).unwrap();
        let mut corner = Array2::zeros((15, 23));
        corner.slice_mut(s![6.., 14..]).assign(&expected.slice(s![6.., 14..]));
        assert_eq!(dst.read().unwrap().view(), corner.into_dyn(), "{tiling}");
        for (offset, shape) in [([0, 0], [7, 8]), ([7, 0], [5, 3])] {
            job().region(offset, shape).submit().unwrap().wait(TIMEOUT).unwrap();
        }
        assert_eq!(dst.read().unwrap().view(), expected.into_dyn(), "{tiling}");

        let wider = device.tensor::<u8>(&[15, 24]).unwrap();
        let refusal = device.job().input("fine", &fine).input("coarse", &coarse).output("dst", &wider).submit();
        let message = "`dst` has 24 elements on x, and the formulas and the tensors before it make that 23";
        assert_eq!(refusal.err().map(|error| error.to_string()), Some(message.into()));
    }
}
