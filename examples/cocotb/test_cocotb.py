from pathlib import Path

from cocotb_tools.check_results import get_results
from cocotb_tools.runner import get_runner

HERE = Path(__file__).parent


def test_the_bench_passes_on_icarus(tilewright, tmp_path, monkeypatch):
    top = tilewright("generate", HERE.parent / "cross/design.toml", "-o", tmp_path)["top"]
    monkeypatch.syspath_prepend(HERE)
    icarus = get_runner("icarus")
    icarus.build(sources=[tmp_path / f"{top}.v"], hdl_toplevel=top, build_dir=tmp_path, timescale=("1ns", "1ps"))
    assert get_results(icarus.test(test_module="bench", hdl_toplevel=top, build_dir=tmp_path)) == (2, 0)
