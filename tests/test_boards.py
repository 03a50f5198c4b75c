"""`--board` and `--memory`: what a design takes from them, and how its block shrinks to fit."""

import json
import subprocess

import numpy as np
import pytest

from conftest import COMMAND, ROOT, refusal

CROSS = ROOT / "examples/cross/design.toml"
JOB = ["--shape", "x=640,y=480"]
TILES = "tile = { x = 64, y = 32 }"


@pytest.fixture
def cross(tmp_path):
    def write(tiling):
        (tmp_path / "cross.toml").write_text(CROSS.read_text().replace('axes = ["x", "y"]', tiling))
        return tmp_path / "cross.toml"

    return write


@pytest.fixture
def board(tmp_path):
    def write(keys, like="kv260"):
        (tmp_path / "board.toml").write_text(f"like = '{like}'\n{keys}")
        return tmp_path

    return write


def command(*words):
    return subprocess.run([COMMAND, *words], capture_output=True, text=True)


@pytest.mark.parametrize(
    ("flags", "memory", "clock_mhz"),
    [
        ("", "ddr", 100),
        ("--memory litedram", "litedram", 100),
        ("--board ulx3s-85f", "litedram", 50),
        ("--board ulx3s-85f --memory pcie", "pcie", 50),
        ("--board kv260", "ddr", 200),
        ("--board alveo-u200", "pcie", 125),
    ],
)
def test_the_memory_that_is_named_or_the_boards_decides_on_turns(tilewright, flags, memory, clock_mhz):
    predicted = tilewright("predict", CROSS, *JOB, *flags.split())
    assert (predicted["memory"], predicted["takes_turns"]) == (memory, memory == "litedram")
    assert predicted["cycles"] * predicted["jobs_per_second"] == pytest.approx(1e6 * clock_mhz)


@pytest.mark.parametrize(("like", "memory"), [("ulx3s-85f", "litedram"), ("kv260", "ddr"), ("alveo-u200", "pcie")])
def test_a_board_that_names_no_memory_has_that_of_its_kind(tilewright, tmp_path, like, memory):
    lines = (ROOT / "constraints" / like / "board.toml").read_text().splitlines()
    (tmp_path / "board.toml").write_text("\n".join(line for line in lines if not line.startswith("memory")))
    assert tilewright("predict", CROSS, *JOB, "--board", tmp_path)["memory"] == memory


def test_a_board_may_describe_its_memory(tilewright, board):
    assert "latency=77," in tilewright("predict", CROSS, *JOB, "--board", board("memory = 'latency=77'"))["memory"]
    assert "memory: expected near" in refusal(command("predict", CROSS, *JOB, "--board", board("memory = 'dram'")))


def test_generate_and_descriptor_suit_the_memory(tilewright, tmp_path):
    def start_and_verilog(memory):
        writes = tilewright("descriptor", CROSS, *JOB, "--at", "src=0", "--at", "dst=0x80000", "--memory", memory)
        tilewright("generate", CROSS, "-o", tmp_path, "--memory", memory)
        return writes[-1]["value"], (tmp_path / "cross_sum.v").read_text()

    ddr, pcie, litedram = map(start_and_verilog, ["ddr", "pcie", "litedram"])
    assert ddr == pcie
    assert (litedram[0] - ddr[0]).bit_count() == 1
    assert litedram[1] != ddr[1]


@pytest.mark.parametrize("tiling", [TILES, 'axes = ["x", "y"]'])
def test_a_chosen_block_shrinks_to_fit_down_to_none(tilewright, cross, board, tiling):
    design = cross(tiling)
    free = tilewright("predict", design, *JOB, "--board", board(""))
    assert not free["block_is_shrunk"]
    blocks, budget = [free["block"]], free["bram"] - 1
    while blocks[-1]:
        flags = ["predict", design, *JOB, "--board", board(f"capacity.bram = {budget}")]
        fitted = tilewright(*flags)
        assert fitted["block_is_shrunk"]
        assert fitted["bram"] <= budget
        assert "The block was shrunk to fit the board" in command(*flags).stdout
        blocks, budget = [*blocks, fitted["block"]], fitted["bram"] - 1
    assert blocks[0]["x"] > blocks[1]["x"]


def test_a_stated_block_stays_and_gets_a_warning(cross, board):
    design = cross(f"{TILES}\nblock.x = 448")
    done = command("--json", "predict", design, *JOB, "--board", board("capacity.bram = 20"))
    assert json.loads(done.stdout)["block"] == {"x": 448}
    assert "has 20 for it" in done.stderr


def test_a_job_runs_on_a_board_as_predicted(tilewright, board):
    flags = ["--board", board("capacity.bram = 16\nmemory = 'pcie'", like="pynq-z2")]
    predicted = tilewright("predict", CROSS, "--shape", "x=1200,y=40", *flags)
    assert predicted["block_is_shrunk"]
    tilewright.run(CROSS, "dst", *flags, src=np.zeros((40, 1200), np.uint8))
    assert tilewright.report["cycles"] == pytest.approx(predicted["cycles"], rel=0.01)
    assert all(tilewright.report[figure] == predicted[figure] for figure in ["read_beats", "write_beats", "tiles"])
