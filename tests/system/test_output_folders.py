"""What a second build for a board does to the folder of the first."""

import os
import subprocess
from pathlib import Path

from conftest import COMMAND, ROOT

HERE = Path(__file__).parent
COPY = ROOT / "examples/copy/design.toml"


def synth(folder, board, *flags, **variables):
    command = [COMMAND, "synth", COPY, "--board", board, "-o", folder / "build", *flags]
    environment = os.environ | {"PATH": f"{folder}:{os.environ['PATH']}"} | variables
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def stand_in_for_vivado(folder):
    script = f'mkdir -p vivado; echo $$ >vivado/copy.xpr; exec tclsh "{HERE}/vivado_stand_ins.tcl" "$@"'
    (folder / "vivado").write_text(f"#!/bin/sh\n{script}\n")
    (folder / "vivado").chmod(0o755)


def test_vivados_files_are_ours_until_they_are_edited(tmp_path):
    stand_in_for_vivado(tmp_path)
    bitstream = tmp_path / "build/copy.bit"
    for flags in [[], [], ["--area-only"]]:
        assert (synth(tmp_path, "kv260", *flags, SLACK="0.1").returncode, bitstream.exists()) == (0, True)
    assert "misses its setup time" in synth(tmp_path, "kv260", SLACK="-0.2").stderr
    assert not bitstream.exists()

    (tmp_path / "build/vivado/copy.xpr").write_text("changed in the GUI")
    assert "build/vivado; move or delete" in synth(tmp_path, "kv260", SLACK="0.1").stderr
    assert (tmp_path / "build/vivado/copy.xpr").read_text() == "changed in the GUI"


def test_missed_timing_with_open_tools_deletes_only_our_own_bitstream(tmp_path):
    stand_in_for_vivado(tmp_path)
    (tmp_path / "board.toml").write_text('like = "ulx3s-25f"\nbus.clock_mhz = 125\n')
    bitstream = tmp_path / "build/copy.bit"
    assert (synth(tmp_path, "kv260", SLACK="0.1").returncode, bitstream.exists()) == (0, True)
    assert "so no bitstream was made" in synth(tmp_path, tmp_path).stderr
    assert not bitstream.exists()

    bitstream.write_text("the one that works")
    assert "copy.bit; move or delete" in synth(tmp_path, tmp_path).stderr
    assert bitstream.read_text() == "the one that works"
