"""Other people's tools accept the files that `generate` writes."""

import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
DESIGNS = ["examples/cross/design.toml", "examples/blur/design.toml", "examples/saxpy/design.toml"]


def run(folder, *command):
    return subprocess.run(command, cwd=folder, check=True, text=True, stdout=subprocess.PIPE).stdout


@pytest.fixture
def names(tilewright, tmp_path):
    """Several designs, generated into one folder."""
    reports = [tilewright("generate", ROOT / design, "-o", tmp_path) for design in DESIGNS]
    files = [file for report in reports for file in report["files"]]
    assert len(files) == len(set(files))
    return [report["top"] for report in reports]


def test_c_headers_compile_together(names, tmp_path):
    includes = "".join(f'#include "{name}.h"\n' for name in names)
    checks = "SAXPY_PARAM_A == 0x200 && BLUR_COMMAND_ABORT_MASK == 2 && CROSS_SUM_STATUS_FAULT_SHIFT == 16"
    (tmp_path / "main.c").write_text(f'{includes}_Static_assert({checks}, "the map has moved");\n')
    run(tmp_path, "cc", "-std=c11", "-Wall", "-Wextra", "-pedantic", "-Werror", "-c", "main.c")


def test_peakrdl_finds_the_registers_of_the_c_header(names, tmp_path):
    for name in names:
        header = (tmp_path / f"{name}.h").read_text()
        registers = [line.split(": ") for line in run(tmp_path, "peakrdl", "dump", f"{name}.rdl").splitlines()]
        assert len(registers) > 40
        for addresses, path in registers:
            assert f"#define {path.replace('.', '_').upper()} {int(addresses.split('-')[0], 16):#06x}u\n" in header


def test_fusesoc_lints_each_core(names, tmp_path):
    for name in names:
        run(tmp_path, "fusesoc", "--cores-root", ".", "run", "--target", "lint", f"::{name}:0")


def test_designs_share_a_project_without_a_clash(names, tmp_path):
    files = [file.name for file in tmp_path.glob("*.*v")]
    run(tmp_path, "verilator", "--lint-only", "-Wno-lint", "-Wno-MULTITOP", "-Werror-MODDUP", *files)


def test_vivado_is_told_every_port(names, tmp_path):
    top = (tmp_path / "blur.v").read_text().split("endmodule")[0].splitlines()
    ports = [index for index, line in enumerate(top) if line.split()[:1] in (["input"], ["output"])]
    assert len(ports) == 57
    assert all("X_INTERFACE_INFO" in top[index - 1] for index in ports)


def test_a_kernel_with_data_files_needs_nothing_outside_the_folder(tilewright, tmp_path):
    tilewright("generate", ROOT / "tests/kernels/look up/design.toml", "-o", tmp_path)
    verilog = (tmp_path / "look_up.v").read_text() + (tmp_path / "look_up_sources.sv").read_text()
    assert "module vendor_adder" not in verilog
    assert [f'"{file.name}"' in verilog for file in tmp_path.glob("*.mem")] == [True, True]


def test_an_hls_design_gets_its_function_before_it_has_sources(tilewright, tmp_path):
    design = (ROOT / "examples/conv2d/design.toml").read_text()
    design = design.replace('sources = ["conv2d.v"]', "").replace("value = 0", "partition.f = 2")
    (tmp_path / "design.toml").write_text(design)
    [skeleton] = tilewright("generate", tmp_path / "design.toml", "-o", tmp_path)["files"]
    run(tmp_path, "c++", "-c", skeleton)
    text = Path(skeleton).read_text()
    assert "const uint8_t src[17][17][8],\n    const int8_t weights[8][3][3][8]," in text
    assert "#pragma HLS ARRAY_PARTITION variable=weights type=cyclic factor=2 dim=1" in text
