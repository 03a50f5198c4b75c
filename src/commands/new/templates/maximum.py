"""What the kernel should compute."""


def reference(image: list[list[int]]) -> list[list[int]]:
    """The brightest pixel of each 3 x 3 neighbourhood."""
    return [
        [max(max(row[max(x - 1, 0) : x + 2]) for row in image[max(y - 1, 0) : y + 2]) for x in range(len(image[0]))]
        for y in range(len(image))
    ]
