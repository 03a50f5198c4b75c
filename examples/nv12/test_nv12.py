import cv2
import numpy as np


def test_a_frame_equals_opencv_and_so_does_one_of_an_odd_size(tilewright, rng):
    luma, chroma = rng.integers(0, 256, (90, 700), np.uint8), rng.integers(0, 256, (45, 350, 2), np.uint8)
    expected = cv2.cvtColorTwoPlane(luma, chroma, cv2.COLOR_YUV2RGB_NV12)
    for part in np.s_[:, :], np.s_[:-1, :-1]:
        found = tilewright.run("examples/nv12/design.toml", "rgb", luma=luma[part], chroma=chroma)
        np.testing.assert_array_equal(found, expected[part], strict=True)
