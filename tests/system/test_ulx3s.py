"""The board that open tools build: its bitstream, its failures, and the whole system behind the serial transport."""

import json
import os
import re
import shutil
import subprocess
import sys
import tty
from pathlib import Path

import numpy as np
import pytest
from scipy import ndimage

from conftest import COMMAND, ROOT, refusal

HERE = Path(__file__).parent
SOBEL = ROOT / "examples/sobel/design.toml"
COPY = ROOT / "examples/copy/design.toml"


def failure(*arguments):
    result = subprocess.run([COMMAND, "--json", "synth", *arguments], capture_output=True, text=True)
    assert result.returncode == 1, result
    return json.loads(result.stdout), result.stderr


def test_sobel_builds_to_a_bitstream_that_meets_timing(tilewright, tmp_path):
    folder = tmp_path / "a b$c['\""
    report = tilewright("synth", SOBEL, "--board", "ulx3s-85f", "-o", folder)
    assert report["fmax_mhz"] >= report["clock_mhz"] == 50
    assert b"Part: LFE5U-85F-6CABGA381" in (folder / "sobel.bit").read_bytes()[:64]
    assert 0 < report["kernel"]["lut"] < report["engine"]["lut"] < report["lut"] < report["capacity"]["lut"]
    assert report["critical_path"]
    assert "PASS at 50.00 MHz" in (folder / "nextpnr.log").read_text()
    assert subprocess.check_output(["sh", "-c", f"{report['commands'][0]}; pwd"], text=True) == f"{folder}\n"


def test_missed_timing_on_a_board_of_the_users_gives_advice_and_no_bitstream(tmp_path):
    (tmp_path / "board.toml").write_text('like = "ulx3s-25f"\nbus.clock_mhz = 125\n')
    report, message = failure(COPY, "--board", tmp_path, "-o", tmp_path / "build")
    assert 30 < report["fmax_mhz"] < 125
    assert "so no bitstream was made" in message
    assert sorted(path.name for path in tmp_path.glob("build/*.[lb][oi][gt]")) == ["nextpnr.log", "yosys.log"]


def test_a_design_that_does_not_fit_gives_advice_and_no_bitstream(tmp_path):
    design = "name = 'big'\ntiling.tile = { x = 256, y = 128 }\nkernel.builtin = 'copy'\n"
    (tmp_path / "big.toml").write_text(design + "input.src.element = 'u8'\noutput.dst.element = 'u8'")
    _, message = failure(tmp_path / "big.toml", "--board", "ulx3s-12f", "-o", tmp_path)
    assert "block RAMs, and the part has 32; take a smaller tile" in message
    assert not list(tmp_path.glob("*.bit"))


def test_a_chosen_block_shrinks_to_leave_room_for_the_kernel_and_the_system(tilewright, project):
    """The kernel's table takes 8 block RAMs, which only synthesis finds."""
    project.design(
        """module k(input clk, input [7:0] src_window, output reg [7:0] dst_result);
            reg [7:0] seen [0:16383];
            reg [13:0] at = 0;
            always @(posedge clk) begin at <= at + 1; seen[at] <= src_window; end
            reg [7:0] old;
            always @(posedge clk) begin old <= seen[at ^ 14'h2aaa]; dst_result <= src_window ^ old; end
        endmodule""",
        kernel="lanes = 1\nlatency = 1",
        rest="tiling.tile = { x = 64, y = 32 }\nbus.data_width = 32\nlimits.size_bits = 12",
    )
    project.write("board/board.toml", "like = 'ulx3s-25f'\ncapacity.bram = 26")
    flags = [project.folder / "design.toml", "--board", project.folder / "board"]
    predicted = tilewright("predict", *flags, "--shape", "x=640,y=480")
    report = tilewright("synth", *flags, "--area-only", "-o", project.folder / "build")
    assert (predicted["block_is_shrunk"], report["block_is_shrunk"], report["kernel"]["bram"]) == (True, True, 8)
    assert report["engine"]["bram"] < predicted["bram"] <= 24
    assert report["bram"] == report["engine"]["bram"] + 8 + 2 <= 26


def test_a_design_that_lacks_the_logic_for_block_buffers_does_without(tilewright, tmp_path):
    report = tilewright("synth", SOBEL, "--board", "ulx3s-12f", "--area-only", "-o", tmp_path)
    assert (report["block"], report["block_is_shrunk"]) == (False, True)


def test_tune_finds_a_block_for_the_boards_memory(tilewright, tmp_path):
    design, job = tmp_path / "design.toml", ["--shape", "x=1000,y=64", "--board", "ulx3s-25f"]
    design.write_text(COPY.read_text().replace("[tiling]", "[tiling]\nblock = false"))
    best = tilewright("tune", design, *job, "--tile", "x=32,y=16", "--brams", 40, "--confirm", 1, "--write")["best"]
    assert best["block"]["x"] > 32
    assert best["predicted_cycles"] == pytest.approx(best["cycles"], rel=0.05)
    predicted = tilewright("predict", design, *job)
    assert (predicted["block"], predicted["cycles"]) == (best["block"], best["predicted_cycles"])


@pytest.fixture
def simulated_board(tilewright, tmp_path):
    """The path of its terminal, and a function that returns what its SDRAM has been told."""
    tilewright("synth", SOBEL, "--board", "ulx3s-85f", "-o", tmp_path, "--area-only")
    folder = tmp_path / "system"
    shutil.copy(HERE / "soc/simulated.py", folder)
    subprocess.run([sys.executable, "simulated.py"], cwd=folder, check=True, capture_output=True)
    flags = "--cc --exe --build -j 2 -O3 -Wno-fatal -Wno-lint -Wno-style --no-timing --timescale 1ns/1ps"
    sources = ["simulated.v", "../sobel.v", "../sobel_sources.sv", HERE / "soc/board.cpp"]
    make = {"MAKEFLAGS": "CXX=c++ LINK=c++ AR=ar"}
    subprocess.run(
        ["verilator", *flags.split(), "--top-module", "simulated", *sources],
        cwd=folder,
        env=os.environ | make,
        check=True,
        capture_output=True,
    )

    config = json.loads((folder / "soc.json").read_text())
    board_end, host_end = os.openpty()
    tty.setraw(host_end)
    command = ["obj_dir/Vsimulated", str(int(1e6 * config["clock_mhz"] / config["baud"]))]
    with subprocess.Popen(command, cwd=folder, stdin=board_end, stdout=subprocess.PIPE) as board:

        def commands():
            board.kill()
            return [int(line) for line in board.stdout]

        yield os.ttyname(host_end), commands
        board.kill()
    os.close(board_end)
    os.close(host_end)


def test_the_card_tells_its_kernel_and_its_clock(tmp_path, simulated_board):
    """With the Verilog that `synth` wrote as the sources: as it is, edited, and absent."""
    folder, (terminal, _) = tmp_path, simulated_board
    sources = "sources = ['mine.v']\ntop = 'sobel_kernel'"
    (folder / "mine.toml").write_text(re.sub(r"(?m)^crate = .*", sources, SOBEL.read_text()))
    verilog = (folder / "sobel_sources.sv").read_text()
    np.save(folder / "dot.npy", np.zeros((1, 1), np.uint8))

    def run():
        flags = ["--in", "src=dot.npy", "--out", "dst=out.npy", "--device", f"serial:{terminal}"]
        return subprocess.run([COMMAND, "run", "mine.toml", *flags], cwd=folder, capture_output=True, text=True)

    absent = run()
    assert (absent.returncode, "was not compared" in absent.stderr, "at 50 MHz" in absent.stdout) == (0, True, True)
    (folder / "mine.v").write_text(verilog)
    same = run()
    assert (same.returncode, same.stderr) == (0, "")
    (folder / "mine.v").write_text(verilog.replace(" - ", " + ", 1))
    assert "its kernel was built from other sources" in refusal(run())


def test_the_whole_system_processes_an_image_over_a_serial_line(tilewright, tmp_path, camera, simulated_board):
    terminal, commands = simulated_board
    image = camera[100:135, 200:270]
    result = tilewright.run(SOBEL, "dst", "--device", f"serial:{terminal}", "--tile", "x=32,y=16", src=image)
    gradients = sum(abs(ndimage.sobel(image.astype(int), axis, mode="nearest")) for axis in [0, 1])
    np.testing.assert_array_equal(result, np.minimum(gradients, 255))
    assert tilewright.report["tiles"] == 9

    # The probe has the command's flags, the clock enable, the owner, the bank and the address.
    (_, _, _, control, _), *sequence = json.loads((tmp_path / "system/sequence.json").read_text())
    enabled = 0x10 * (control >> 1 & 1)
    first, *rest = commands()
    assert first & 0x3F == enabled == 0x10
    assert rest == [command | enabled | bank << 6 | address << 8 for _, address, bank, command, _ in sequence] + [0x20]
