import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view


def convolve(tilewright, rng, height, width, filters):
    src = rng.integers(0, 256, (height, width, 8), dtype=np.uint8)
    weights = rng.integers(-128, 128, (filters, 3, 3, 8), dtype=np.int8)
    bias = rng.integers(-20_000, 60_000, filters, dtype=np.int32)
    flags = "--param", "zero_point=119", "--param", "shift=9"
    result = tilewright.run("examples/conv2d/design.toml", "dst", *flags, src=src, weights=weights, bias=bias)

    real = np.pad(src.astype(np.int32) - 119, [(1, 1), (1, 1), (0, 0)])
    windows = sliding_window_view(real, (3, 3), axis=(0, 1))[::2, ::2]
    expected = np.clip((np.einsum("yxcij,fijc->yxf", windows, weights) + bias) >> 9, 0, 255).astype(np.uint8)
    np.testing.assert_array_equal(result, expected, strict=True)
    return tilewright.report


@pytest.mark.parametrize(("height", "width", "filters"), [(37, 42, 11), (1, 1, 1)])
def test_a_layer_equals_numpy(tilewright, rng, height, width, filters):
    convolve(tilewright, rng, height, width, filters)


def test_weights_are_read_once(tilewright, rng):
    # A pixel is a word. Each of two groups of filters reads the image, and one row again for the second band of tiles.
    assert convolve(tilewright, rng, 32, 48, 16)["read_beats"] == 2 * 33 * 48 + 16 * 9 + 16 // 2
