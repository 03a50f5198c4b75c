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


@pytest.mark.parametrize(("halo", "bus"), [(0, 32), (1, 64)])
def test_reflect_with_a_scale_equals_numpy_however_often_it_turns(project, rng, halo, bus):
    """The kernel passes on each step's tile, so the result shows all that it was given."""
    scale, spans = [2, 5, 7], [size + 2 * halo for size in [2, 5, 7]]
    project.design(
        """module k(input [47:0] src_tdata, input src_tvalid, dst_tready,
                output [47:0] dst_tdata, output dst_tvalid, src_tready);
            assign {dst_tdata, dst_tvalid, src_tready} = {src_tdata, src_tvalid, dst_tready};
        endmodule""",
        rest=f"""bus.data_width = {bus}
        tiling.tile = {{ x = 1, y = 1, z = 1 }}
        [input.src]
        element = 'u16'
        channels = 3
        scale = {{ x = 7, y = 5, z = 2 }}
        halo = {halo}
        padding = 'reflect'
        [output.dst]
        element = 'u16'
        channels = 3
        scale = {{ x = {spans[2]}, y = {spans[1]}, z = {spans[0]} }}""",
        interface="stream",
    )
    shapes = [(1, 1, 1), (2, 2, 2), (3, 3, 3), (1, 2, 4), (2, 6, 8), (5, 4, 15), (4, 10, 14)]
    for shape in [shape for shape in shapes if min(shape) > halo]:
        src = rng.integers(0, 60_000, (*shape, 3), np.uint16)
        expected = np.pad(
            src, [(halo, halo + -size % by) for size, by in zip(shape, scale, strict=True)] + [(0, 0)], "reflect"
        )
        for axis, (size, by, span) in enumerate(zip(shape, scale, spans, strict=True)):
            expected = expected.take(np.add.outer(np.arange(0, size, by), np.arange(span)).ravel(), axis)
        np.testing.assert_array_equal(project.result(src, "--memory", "hostile"), expected, str(shape), strict=True)
