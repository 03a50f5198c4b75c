import numpy as np
from scipy import ndimage


def test_a_photograph_equals_scipy(tilewright, camera):
    src, taps = camera.astype(int), [1, 4, 6, 4, 1]
    blur = (ndimage.correlate(src, np.outer(taps, taps), mode="mirror") + 128) >> 8
    expected = np.clip(src + ((24 * (src - blur) + 8) >> 4), 0, 255)
    found = tilewright.run("examples/unsharp/design.toml", "dst", src=camera)
    np.testing.assert_array_equal(found, expected.astype(np.uint8), strict=True)
