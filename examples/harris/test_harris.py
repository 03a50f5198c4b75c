import numpy as np
from scipy import ndimage


def test_a_photograph_equals_scipy(tilewright, camera):
    gx, gy = (ndimage.sobel(camera.astype(np.int64), axis, mode="mirror") >> 2 for axis in [1, 0])
    xx, yy, xy = (
        ndimage.correlate(a * b >> 4, np.ones((3, 3)), mode="mirror") for a, b in [(gx, gx), (gy, gy), (gx, gy)]
    )
    response = np.maximum(xx * yy - xy**2 - 3 * ((xx + yy) >> 3) ** 2, 0) >> 8
    expected = 255 * ((response > 400) & (response == ndimage.maximum_filter(response, 3, mode="mirror")))
    assert 50 < np.count_nonzero(expected) < 2000
    found = tilewright.run("examples/harris/design.toml", "dst", src=camera)
    np.testing.assert_array_equal(found, expected.astype(np.uint8), strict=True)
