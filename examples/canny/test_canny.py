import numpy as np
from scipy import ndimage


def test_a_photograph_equals_scipy(tilewright, camera):
    blur = (ndimage.correlate(camera.astype(int), np.outer([1, 2, 1], [1, 2, 1]), mode="nearest") + 8) >> 4
    gx, gy = (ndimage.sobel(blur, axis, mode="nearest") for axis in [1, 0])
    strength = abs(gx) + abs(gy)
    direction = np.select(
        [128 * abs(gy) < 53 * abs(gx), 128 * abs(gx) < 53 * abs(gy), (gx < 0) == (gy < 0)], range(3), 3
    )
    peaks = [
        (ndimage.shift(strength, step, order=0) < strength) & (strength >= ndimage.shift(strength, -step, order=0))
        for step in np.array([(0, 1), (1, 0), (1, 1), (1, -1)])
    ]
    expected = np.select([strength > 150, strength > 60], [255, 128]) * np.choose(direction, peaks)
    assert set(expected.flat) == {0, 128, 255}
    found = tilewright.run("examples/canny/design.toml", "dst", src=camera)
    np.testing.assert_array_equal(found, expected.astype(np.uint8), strict=True)
