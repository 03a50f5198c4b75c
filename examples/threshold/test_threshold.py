import numpy as np
import pytest


@pytest.mark.parametrize(("flags", "level"), [((), 127), (("--param", "level=90", "--tile", "x=21"), 90)])
def test_a_photograph_equals_numpy(tilewright, chelsea, flags, level):
    photo = chelsea[:, :, 1]
    expected = np.where(photo > level, 255, 0).astype(np.uint8)
    np.testing.assert_array_equal(
        tilewright.run("examples/threshold/design.toml", "dst", *flags, src=photo), expected, strict=True
    )
