import numpy as np


def test_a_photograph_equals_numpy(tilewright, chelsea):
    photo = chelsea[:, :, 2]
    np.testing.assert_array_equal(
        tilewright.run("examples/transpose/design.toml", "dst", src=photo), photo.T, strict=True
    )
