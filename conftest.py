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


class Project:
    """A user's folder, with a design whose kernel is the module `k` in `k.v`."""

    def __init__(self, folder):
        self.folder = folder

    def write(self, name, contents):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())

    def design(self, verilog=None, kernel="", rest="", interface="window", sources="'k.v'"):
        if verilog is not None:
            self.write("k.v", verilog)
        operands = "" if "input." in rest else "input.src.element = 'u8'\noutput.dst.element = 'u8'"
        tile = "" if "tiling.tile" in rest else "tiling.tile = { x = 16, y = 4 }"
        table = f"[kernel]\ninterface = '{interface}'\ntop = 'k'\nsources = [{sources}]\n{kernel}"
        self.write("design.toml", f"name = 'mine'\n{tile}\n{operands}\n{rest}\n{table}\n")

    def __call__(self, command, *flags, cwd=".", **options):
        words = [COMMAND, command, self.folder / "design.toml", *map(str, flags)]
        return subprocess.run(words, cwd=self.folder / cwd, capture_output=True, text=True, **options)

    def run(self, src, *flags, **options):
        np.save(self.folder / "in.npy", src)
        return self(
            "run", "--in", f"src={self.folder}/in.npy", "--out", f"dst={self.folder}/out.npy", *flags, **options
        )

    def result(self, src, *flags, **options):
        done = self.run(src, *flags, **options)
        assert done.returncode == 0, done.stderr
        return np.load(self.folder / "out.npy")

    def load(self):
        """Reads and checks the design, and builds no simulator."""
        return self("generate", "-o", "generated")


def refusal(done):
    assert (done.returncode, "panicked" in done.stderr) == (1, False), done
    return done.stderr


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture
def image(rng):
    """Ragged on both axes of a project's tile."""
    return rng.integers(0, 256, (11, 37), np.uint8)


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.fixture
def camera():
    return np.asarray(Image.open(ROOT / "examples/photos/camera.png"))


@pytest.fixture
def chelsea():
    return np.asarray(Image.open(ROOT / "examples/photos/chelsea.png"))
