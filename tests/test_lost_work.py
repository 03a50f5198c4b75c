"""No command replaces a file that somebody would miss."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest

from conftest import COMMAND, ROOT

OPERANDS = "input.src.element = 'u8'\noutput.dst.element = 'u8'\n"
MINE = "// An afternoon of work.\n"
RUN = "run design.toml --in src=in.npy --out dst=out.npy"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """The current folder, with the design `threshold`, an input, and other names for some of its files."""
    for name in ["design.toml", "threshold.v"]:
        shutil.copyfile(ROOT / "examples/threshold" / name, tmp_path / name.replace("threshold", "kernel"))
    monkeypatch.chdir(tmp_path)
    edit("design.toml", "threshold.v", "kernel.v")
    Path("blur.toml").write_text(f"name = 'blur'\ntiling.tile.x = 64\nkernel.interface = 'hls'\n{OPERANDS}")
    for name in ["in.npy", "right.npy"]:
        np.save(name, np.zeros((3, 5), np.uint8))
    Path("sub").mkdir()
    for link, target in {"here": ".", "to_input": "in.npy", "to_output.npy": "out.npy"}.items():
        Path(link).symlink_to(target)


def edit(path, old, new):
    assert old in Path(path).read_text()
    Path(path).write_text(Path(path).read_text().replace(old, new))


def contents():
    paths = [Path(folder, name) for folder, _, names in os.walk(".") for name in names]
    return {path: path.readlink() if path.is_symlink() else path.read_bytes() for path in paths}


def succeeds(arguments):
    return subprocess.check_output([COMMAND, *arguments.split()], text=True)


def refuses(arguments, *words):
    before = contents()
    result = subprocess.run([COMMAND, *arguments.split()], capture_output=True, text=True)
    assert result.returncode == 1
    assert all(word in result.stderr for word in words), result.stderr
    assert contents() == before


def test_generate_replaces_its_own_files_until_they_are_edited():
    succeeds("generate design.toml -o rtl")
    first = Path("rtl/threshold.v").read_text()
    succeeds("generate design.toml -o rtl --scheme duplex")
    assert Path("rtl/threshold.v").read_text() != first
    Path("rtl/threshold.v").write_text(first + MINE)
    refuses("generate design.toml -o rtl", "rtl/threshold.v", "move or delete")
    Path("rtl/threshold.v").unlink()
    succeeds("generate design.toml -o rtl")
    assert Path("rtl/threshold.v").read_text() == first


def test_generate_names_every_file_that_is_not_its_own():
    names = ["threshold.v", "threshold.h", "threshold.written"]
    for name in names:
        Path(name).write_text(MINE)
    refuses("generate design.toml -o .", *names)


def test_identical_files_are_taken_over_without_a_record():
    succeeds("generate design.toml -o rtl")
    before = contents()
    Path("rtl/threshold.written").unlink()
    succeeds("generate design.toml -o rtl")
    assert contents() == before


def test_the_record_of_another_design_counts():
    succeeds("generate design.toml -o rtl")
    Path("rtl/threshold.written").rename("rtl/other.written")
    assert "rtl/threshold.v" in succeeds("generate design.toml -o rtl --scheme duplex")
    assert "threshold.v" in Path("rtl/threshold.written").read_text()


def test_generate_never_writes_through_a_link_or_over_the_design():
    succeeds("generate design.toml -o rtl")
    Path("rtl/threshold.v").rename("released.v")
    Path("rtl/threshold.v").symlink_to("../released.v")
    refuses("generate design.toml -o rtl --scheme duplex", "rtl/threshold.v")
    Path("released.v").unlink()
    refuses("generate design.toml -o rtl", "rtl/threshold.v")

    # It is on record and unedited, but it has become the kernel's source.
    Path("rtl/threshold.v").unlink()
    edit("design.toml", "kernel.v", "rtl/threshold_sources.sv")
    refuses("generate design.toml -o here/rtl", "the design's own rtl/threshold_sources.sv")


def test_an_edited_skeleton_is_kept_and_the_rest_is_written():
    succeeds("generate blur.toml -o hls")
    edit("blur.toml", "64", "96")
    succeeds("generate blur.toml -o hls")
    skeleton = Path("hls/blur_skeleton.cpp")
    assert "96" in skeleton.read_text()
    skeleton.write_text(MINE)
    assert f"kept {skeleton}" in succeeds("generate blur.toml -o hls")

    succeeds("new blur --kernel hls")
    assert f"kept {skeleton}" in succeeds("generate blur/design.toml -o hls")
    assert (skeleton.read_text(), Path("hls/blur.v").exists()) == (MINE, True)


def test_new_can_be_repeated_until_a_file_is_edited():
    assert succeeds("new fresh") == succeeds("new fresh")
    Path("fresh/design.toml").write_text(MINE)
    refuses("new fresh", "fresh/design.toml")


@pytest.mark.parametrize(
    "name", ["threshold.v", "project.tcl", "threshold.bit", "timing.txt", "vivado/threshold.srcs/mine.v"]
)
def test_synth_spares_what_it_or_vivado_would_replace(name):
    path = Path("build", name)
    path.parent.mkdir(parents=True)
    path.write_text(MINE)
    refuses("synth design.toml --board kv260", f"build/{Path(name).parts[0]}")


@pytest.mark.parametrize(
    ("arguments", "victim"),
    [
        (f"{RUN} --report in.npy", "--in src=in.npy"),
        (f"{RUN} --trace to_input", "--in src=in.npy"),
        (f"{RUN} --wave here/design.toml", "the design's own design.toml"),
        (f"{RUN} --report sub/../kernel.v", "the design's own kernel.v"),
        (f"{RUN} --trace sub/../out.npy", "--out out.npy"),
        (f"{RUN} --trace to_output.npy", "--out out.npy"),
        (f"{RUN} --trace log --wave here/here/log", "--trace log"),
        ("run pair.toml --shape x=4 --out a=out.npy --out b=to_output.npy", "--out out.npy"),
        ("verify design.toml --in src=in.npy --wave to_input", "--in src=in.npy"),
        ("verify design.toml --in src=in.npy --expect dst=right.npy --wave right.npy", "--expect dst=right.npy"),
        ("serve design.toml --socket socket --wave kernel.v", "the design's own kernel.v"),
    ],
)
def test_no_file_of_a_job_is_replaced_by_any_name(arguments, victim):
    outputs = "output.a.element = 'u8'\noutput.b.element = 'u8'"
    Path("pair.toml").write_text(f"name = 'pair'\ntiling.tile.x = 8\nkernel.builtin = 'instant'\n{outputs}")
    refuses(arguments, "would replace", victim)


def test_an_output_may_replace_its_input_and_keeps_its_mode():
    np.save("in.npy", np.full((3, 5), 9, np.uint8))
    Path("in.npy").chmod(0o640)
    Path("to_input.npy").symlink_to("in.npy")
    succeeds(f"run {ROOT}/examples/square/design.toml --in src=in.npy --out dst=to_input.npy")
    assert np.all(np.load("in.npy") == 81)
    assert Path("in.npy").stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        (RUN, "out.npy"),
        *[(f"{RUN} {flag} old", "old") for flag in ["--report", "--trace", "--wave"]],
        ("tune design.toml --shape x=64,y=64 --write", "design.toml"),
    ],
)
def test_a_read_only_file_stays(arguments, name):
    Path(name).touch()
    Path(name).chmod(0o444)
    refuses(arguments, f"{name}: it is read-only")


@pytest.mark.parametrize("kill", [signal.SIGINT, signal.SIGKILL])
def test_a_kill_leaves_no_draft(kill):
    before = contents()
    command = [COMMAND, "serve", ROOT / "examples/copy/design.toml", "--socket", "sub/socket", "--wave", "wave.vcd"]

    def heed_interrupts():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=heed_interrupts) as server:
        # By then the waveform has been opened.
        assert any("Waiting" in line for line in server.stderr)
        server.send_signal(kill)
    Path("sub/socket").unlink()
    assert (server.returncode, contents()) == (-kill, before)
