"""What `tilewright new` makes works at once, and its test can fail."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.mark.parametrize("kernel", ["formulas", "window", "memory", "stream", "hls", "rust-hdl"])
def test_a_new_accelerator_passes_its_own_test(tilewright, tmp_path, kernel):
    folder = tmp_path / "My 1st accelerator"
    assert tilewright("new", folder, "--kernel", kernel)["name"] == "my_1st_accelerator"
    assert "python3 test.py" in (folder / ".github/workflows/ci.yml").read_text()
    path = f"{ROOT / 'target/debug'}{os.pathsep}{os.environ['PATH']}"
    # Keeps the template's dependencies built from run to run.
    environment = os.environ | {"PATH": path, "CARGO_TARGET_DIR": str(ROOT / "target/templates")}

    def test():
        return subprocess.run([sys.executable, "test.py"], cwd=folder, env=environment, capture_output=True, text=True)

    assert (passed := test()).returncode == 0, passed.stderr
    reference = folder / "reference.py"
    reference.write_text(reference.read_text().replace("BOOST = 40", "BOOST = 41").replace("y + 2", "y + 1"))
    assert "was expected" in test().stderr


def test_nothing_is_overwritten(tilewright, tmp_path):
    (tmp_path / "reference.py").write_text("precious")
    with pytest.raises(subprocess.CalledProcessError):
        tilewright("new", tmp_path)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("reference.py", "precious")]
