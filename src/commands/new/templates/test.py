"""Checks the accelerator against reference.py, and then on random jobs."""

import random
import subprocess
import sys
import tempfile
from pathlib import Path

from reference import reference

# No tile divides these, so the last tiles are ragged.
WIDTH, HEIGHT = 150, 70


def verify(*arguments: str) -> bool:
    design = Path(__file__).with_name("design.toml")
    return subprocess.run(["tilewright", "verify", str(design), *arguments], check=False).returncode == 0


def matches_reference() -> bool:
    noise = random.Random(1)
    image = [[noise.randrange(256) for _ in range(WIDTH)] for _ in range(HEIGHT)]
    with tempfile.TemporaryDirectory() as folder:
        src, dst = Path(folder, "src.raw"), Path(folder, "dst.raw")
        src.write_bytes(b"".join(map(bytes, image)))
        dst.write_bytes(b"".join(map(bytes, reference(image))))
        return verify("--shape", f"x={WIDTH},y={HEIGHT}", "--in", f"src={src}", "--expect", f"dst={dst}")


if __name__ == "__main__":
    sys.exit(0 if matches_reference() and verify() else 1)
