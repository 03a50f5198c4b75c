"""The boards that need Vivado, as far as they can be checked without it."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from cocotb_tools.check_results import get_results
from cocotb_tools.runner import get_runner

from conftest import COMMAND, ROOT

HERE = Path(__file__).parent
DESIGN = ROOT / "examples/threshold/design.toml"
AWKWARD = "a b$c[exit 9]'\"{"
BOARDS = ["pynq-z2", "kv260", "alveo-u200"]


@pytest.fixture(scope="module")
def projects(tmp_path_factory):
    folders = {board: tmp_path_factory.mktemp(board) / AWKWARD for board in BOARDS}
    synth = [COMMAND, "--json", "synth", DESIGN, "--area-only", "--board"]
    return {
        board: (folder, json.loads(subprocess.check_output([*synth, board, "-o", folder])))
        for board, folder in folders.items()
    }


def calls(folder):
    command = ["tclsh", HERE / "vivado_stand_ins.tcl", folder / "project.tcl"]
    return [
        line.split("\t")
        for line in subprocess.check_output(command, text=True, env=os.environ | {"SLACK": "0.1"}).splitlines()
    ]


def ports(path):
    header = path.read_text().split("\n);")[0]
    return re.findall(r"^ +(?:input|output) .* (\w+),?$", header, re.MULTILINE)


@pytest.mark.parametrize("board", BOARDS)
def test_yosys_maps_the_design_for_the_family(projects, board):
    _, report = projects[board]
    assert 0 < report["kernel"]["lut"] < report["engine"]["lut"] < report["capacity"]["lut"]
    assert report["bram"] >= 4
    assert report["bitstream"] is None
    assert "vivado -mode batch" in report["commands"][1]


@pytest.mark.parametrize("board", BOARDS)
def test_the_script_connects_every_port_of_ours_and_no_other(projects, board):
    folder, _ = projects[board]
    made = calls(folder)
    modules = {call[-1]: call[-2] for call in made if call[:3] == ["create_bd_cell", "-type", "module"]}
    assert set(modules) == ({"engine", "msi"} if board == "alveo-u200" else {"engine"})
    for cell, module in modules.items():
        connected = {
            pin.split("/")[1]
            for call in made
            if call[0].startswith("connect_bd")
            for pin in call[1:]
            if pin.startswith(f"{cell}/")
        }
        assert connected == {re.sub(r"^([ms]_axil?)_.*", r"\1", port) for port in ports(folder / f"{module}.v")}
    sources = next(call[-1].split() for call in made if call[0] == "add_files")
    assert sorted(sources) == sorted(path.name for path in folder.glob("*.*v"))
    assert made[-1] == ["write_bitstream", "-force", "threshold.bit"]


def test_the_boards_limits_reach_the_verilog_and_the_bridge(projects):
    assert "MAX_BURST_LENGTH 16," in (projects["pynq-z2"][0] / "threshold.v").read_text()
    folder, _ = projects["alveo-u200"]
    verilog, made = (folder / "threshold.v").read_text(), calls(folder)
    assert "NUM_READ_OUTSTANDING 32," in verilog
    assert "[38:0] m_axi_araddr" in verilog
    assert any(call[:5] == ["assign_bd_address", "-offset", "0", "-range", hex(1 << 39)] for call in made)
    assert any("CONFIG.vendor_id 10EE CONFIG.pf0_device_id 711E" in word for call in made for word in call)


@pytest.mark.parametrize("board", BOARDS[:2])
def test_the_overlay_compiles_and_agrees_with_the_project(projects, board):
    folder, report = projects[board]
    result = subprocess.run(["sh", "-c", report["commands"][3]], cwd=folder, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    tree = subprocess.check_output(["dtc", "-q", "-O", "dts", folder / "overlay.dtbo"], text=True)
    address = next(call[2] for call in calls(folder) if call[0] == "assign_bd_address" and "engine/s_axil/reg0" in call)
    assert f"tilewright@{int(address, 16):x} " in tree
    assert f"{int(address, 16):#x}" in re.search(r"reg = <(.*) 0x4000>", tree)[1]
    assert f"assigned-clock-rates = <{int(1e6 * report['clock_mhz']):#x}>" in tree
    assert '"threshold.bit.bin"' in tree


@pytest.mark.parametrize("slack", ["0.1", "-0.2"])
def test_a_vivado_on_the_path_is_run_and_missed_timing_is_a_failure(tmp_path, slack):
    vivado = tmp_path / "vivado"
    vivado.write_text(f'#!/bin/sh\nexec tclsh "{HERE}/vivado_stand_ins.tcl" "$@"\n')
    vivado.chmod(0o755)
    environment = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}", "SLACK": slack}
    command = [COMMAND, "synth", DESIGN, "--board", "kv260", "-o", tmp_path / AWKWARD]
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    is_met = slack == "0.1"
    assert (result.returncode == 0, (tmp_path / AWKWARD / "threshold.bit").exists()) == (is_met, is_met)
    assert ("misses its setup time by 0.2 ns, from here to there" in result.stderr) != is_met


def test_a_board_of_the_users_stays_text(tilewright, tmp_path):
    (tmp_path / AWKWARD).mkdir()
    (tmp_path / AWKWARD / "board.toml").write_text(f'like = "kv260"\npart = {json.dumps(AWKWARD)}\n')
    (tmp_path / AWKWARD / f"{AWKWARD}.xdc").write_text("set_property FROM the_user [current_design]\n")
    tilewright("synth", DESIGN, "--board", tmp_path / AWKWARD, "-o", tmp_path / "build", "--area-only")
    made = calls(tmp_path / "build")
    assert made[0][-2:] == ["-part", AWKWARD]
    assert ["set_property", "FROM", "the_user", "current_design"] in made


def test_the_msi_adapter_keeps_the_bridges_rules(projects, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(HERE)
    (tmp_path / "msi.v").write_text((projects["alveo-u200"][0] / "threshold_msi.v").read_text())
    icarus = get_runner("icarus")
    icarus.build(
        sources=[tmp_path / "msi.v"], hdl_toplevel="threshold_msi", build_dir=tmp_path, timescale=("1ns", "1ps")
    )
    assert get_results(icarus.test(test_module="msi_bench", hdl_toplevel="threshold_msi", build_dir=tmp_path)) == (1, 0)
