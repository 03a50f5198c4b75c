import numpy as np
from scipy import ndimage


def test_a_mosaic_equals_scipy_with_each_job_s_own_tables(tilewright, chelsea):
    rows, columns = np.indices(chelsea.shape[:2])
    colour = rows % 2 + columns % 2
    raw = 16 * np.choose(colour, chelsea.transpose(2, 0, 1)).astype(np.uint16)
    square, diamond = np.outer([1, 2, 1], [1, 2, 1]), [[0, 1, 0], [1, 4, 1], [0, 1, 0]]
    planes = [
        (ndimage.correlate(raw.astype(int) * (colour == own), weights, mode="mirror") + 2) >> 2
        for own, weights in enumerate([square, diamond, square])
    ]
    for matrix, exponent in [(256 * np.eye(3), 1), ([[420, -130, -34], [-60, 380, -64], [5, -170, 421]], 1 / 2.2)]:
        matrix, gamma = np.int16(matrix), np.uint8(255 * np.linspace(0, 1, 1024) ** exponent)
        expected = gamma[np.clip((np.dstack(planes) @ matrix.T) >> 8, 0, 4095) >> 2]
        found = tilewright.run("examples/camera/design.toml", "rgb", raw=raw, matrix=matrix, gamma=gamma)
        np.testing.assert_array_equal(found, expected, strict=True)
