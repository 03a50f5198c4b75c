"""What the Python tests share: the built command, and arrays in and out of it."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

ROOT = Path(__file__).parent
COMMAND = ROOT / "target/debug/tilewright"
HOME = Path(subprocess.check_output(["bash", ROOT / "scripts/install-tools.sh", "--home"], text=True).strip())


class Tilewright:
    def __init__(self, folder):
        self.folder = folder
        self.report = None

    def __call__(self, *arguments):
        command = [COMMAND, "--json", *map(str, arguments)]
        self.report = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
        return self.report

    def run(self, design, output, *flags, **inputs):
        for name, array in inputs.items():
            np.save(self.folder / name, array)
            flags += ("--in", f"{name}={self.folder / name}.npy")
        self("run", ROOT / design, "--out", f"{output}={self.folder}/result.npy", *flags)
        return np.load(self.folder / "result.npy")


@pytest.fixture
def tilewright(tmp_path):
    return Tilewright(tmp_path)


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.fixture
def camera():
    return np.asarray(Image.open(ROOT / "examples/photos/camera.png"))


@pytest.fixture
def chelsea():
    return np.asarray(Image.open(ROOT / "examples/photos/chelsea.png"))
