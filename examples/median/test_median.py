import numpy as np
from scipy import ndimage


def test_a_photograph_equals_scipy(tilewright, camera):
    expected = ndimage.median_filter(camera, 3, mode="nearest")
    found = tilewright.run("examples/median/design.toml", "dst", src=camera)
    np.testing.assert_array_equal(found, expected.astype(np.uint8), strict=True)
