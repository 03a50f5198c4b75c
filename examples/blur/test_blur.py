import numpy as np
from scipy import ndimage


def test_a_photograph_equals_scipy(tilewright, chelsea):
    weights = np.outer([1, 4, 6, 4, 1], [1, 4, 6, 4, 1])[:, :, None]
    # What numpy.pad calls reflect, scipy.ndimage calls mirror.
    expected = ((ndimage.correlate(chelsea.astype(np.int32), weights, mode="mirror") + 128) >> 8).astype(np.uint8)
    np.testing.assert_array_equal(
        tilewright.run("examples/blur/design.toml", "dst", src=chelsea), expected, strict=True
    )
