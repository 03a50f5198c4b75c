import numpy as np
from scipy import ndimage


def test_photographs_equal_scipy(tilewright, camera, chelsea):
    for photo in camera, chelsea[:, :, 1]:
        gx, gy = (ndimage.sobel(photo.astype(np.int32), axis, mode="nearest") for axis in (1, 0))
        expected = np.minimum(abs(gx) + abs(gy), 255).astype(np.uint8)
        np.testing.assert_array_equal(
            tilewright.run("examples/sobel/design.toml", "dst", src=photo), expected, strict=True
        )
