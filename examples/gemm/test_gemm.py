import numpy as np
import pytest


def multiply(tilewright, rng, m, k, n):
    a, b = (rng.integers(-128, 128, shape, dtype=np.int8) for shape in [(m, k), (k, n)])
    product = tilewright.run("examples/gemm/design.toml", "c", a=a, b=b)
    np.testing.assert_array_equal(product, a.astype(np.int32) @ b, strict=True)
    return tilewright.report


@pytest.mark.parametrize(("m", "k", "n"), [(37, 101, 53), (1, 1, 1), (17, 5, 70)])
def test_sizes_that_no_tile_divides_equal_numpy(tilewright, rng, m, k, n):
    multiply(tilewright, rng, m, k, n)


def test_a_tile_that_stays_put_is_moved_once(tilewright, rng):
    # With one tile along k, `a` stays put while n runs. With more, each step needs new tiles of both.
    for k, reads_of_a in [(32, 1), (96, 4)]:
        report = multiply(tilewright, rng, 48, k, 64)
        assert 8 * report["read_beats"] == reads_of_a * 48 * k + 3 * k * 64
        assert 8 * report["write_beats"] == 4 * 48 * 64
