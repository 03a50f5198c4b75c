"""Padding in hardware equals numpy.pad, also where the halo is wider than the tile."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

HALO = [(2, 1), (3, 2), (2, 5)]
WINDOW = [before + 1 + after for before, after in HALO]


@pytest.mark.parametrize("mode", ["constant", "edge", "reflect", "none"])
def test_every_window_equals_numpy(tilewright, rng, tmp_path, request, mode):
    design = tmp_path / "design.toml"
    design.write_text(f"""
        name = "padded"
        tiling.tile = {{ x = 3, y = 2, z = 1 }}
        [kernel]
        interface = "window"
        sources = ['{request.path.parent}/kernels/expose.v']
        top = "expose"
        parameters.BITS = {16 * np.prod(WINDOW)}
        latency = 0
        [input.src]
        element = "i16"
        halo = {{ z = {list(HALO[0])}, y = {list(HALO[1])}, x = {list(HALO[2])} }}
        padding = "{mode}"
        value = -1234
        [output.dst]
        element = "i16"
        channels = {np.prod(WINDOW)}
    """)
    smallest = {"reflect": (3, 4, 6), "none": WINDOW}.get(mode, (1, 1, 1))
    for shape, tile in [(smallest, "x=3"), ((5, 7, 13), "x=3"), ((4, 6, 10), "x=1,y=1")]:
        src = rng.integers(-30_000, 30_000, shape, dtype=np.int16)
        values = {"constant_values": -1234} if mode == "constant" else {}
        padded = src if mode == "none" else np.pad(src, HALO, mode, **values)
        windows = sliding_window_view(padded, WINDOW)
        result = tilewright.run(design, "dst", "--tile", tile, "--memory", "hostile", src=src)
        np.testing.assert_array_equal(result, windows.reshape(*windows.shape[:3], -1), strict=True)
