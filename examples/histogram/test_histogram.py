import numpy as np


def test_ragged_tiles_add_nothing(tilewright, chelsea, rng):
    # Few values make neighbours share a word of counts, which is the hard case for the pipeline.
    for image in chelsea[:, :, 0], rng.integers(0, 6, (33, 65), dtype=np.uint8), np.full((1, 1), 255, np.uint8):
        expected = np.bincount(image.ravel(), minlength=256).astype(np.uint32)
        np.testing.assert_array_equal(
            tilewright.run("examples/histogram/design.toml", "counts", src=image), expected, strict=True
        )
        assert tilewright.report["write_beats"] == 256 // 2
