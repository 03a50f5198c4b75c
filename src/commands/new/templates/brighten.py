"""What the kernel should compute."""

# The default of [param.boost] in design.toml.
BOOST = 40


def reference(image: list[list[int]]) -> list[list[int]]:
    """Each pixel plus the boost, up to white."""
    return [[min(pixel + BOOST, 255) for pixel in row] for row in image]
