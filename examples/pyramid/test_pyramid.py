import cv2
import numpy as np


def test_photographs_of_even_and_odd_sizes_equal_opencv(tilewright, camera, chelsea):
    for photo in camera, chelsea[:299, :, 1]:
        found = tilewright.run("examples/pyramid/design.toml", "dst", src=photo)
        np.testing.assert_array_equal(found, cv2.pyrDown(photo), strict=True)
