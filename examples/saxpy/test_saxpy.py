import numpy as np


def test_every_bit_equals_numpy(tilewright, rng):
    x, y = rng.standard_normal((2, 5000), dtype=np.float32)
    result = tilewright.run("examples/saxpy/design.toml", "sum", "--param", "a=-1.7", x=x, y=y)
    np.testing.assert_array_equal(result, np.float32(-1.7) * x + y, strict=True)
