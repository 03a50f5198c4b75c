import numpy as np
from scipy import ndimage


def test_four_fused_steps_equal_scipy(tilewright, rng):
    # It is more than one strip on x and on y.
    before = expected = rng.integers(0, 1 << 16, (6, 70, 250), np.uint16)
    weights = ndimage.generate_binary_structure(3, 1).astype(int)
    weights[1, 1, 1] = 2
    for _ in range(4):
        expected = (ndimage.correlate(expected.astype(int), weights, mode="nearest") + 4) >> 3
    found = tilewright.run("examples/heat3d/fused.toml", "after", before=before)
    np.testing.assert_array_equal(found, expected.astype(np.uint16), strict=True)
