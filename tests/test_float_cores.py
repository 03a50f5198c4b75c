"""The models of AMD's floating-point cores equal numpy, but for subnormals, which are zeros."""

import numpy as np
import pytest

# Name, operation_type, add_sub_value, latency, and what is sent as the operation.
CORES = [
    ("add", "Add_Subtract", "Add", 3, None),
    ("sub", "Add_Subtract", "Subtract", 7, None),
    ("either", "Add_Subtract", "Both", 1, 1),
    ("mul", "Multiply", "Both", 2, None),
    *((f"cmp{code}", "Compare", "Both", code % 2, 8 * code + 4) for code in range(7)),
]
LATENCY = 8


def write_design(folder, precision, bits):
    body = ""
    for index, (name, operation, add_sub, latency, code) in enumerate(CORES):
        (folder / f"{name}_ip.tcl").write_text(
            f"create_ip -name floating_point -module_name {name}_ip\nset_property -dict [list "
            f"CONFIG.a_precision_type {precision} CONFIG.add_sub_value {add_sub} CONFIG.c_latency {latency} "
            f"CONFIG.c_compare_operation Programmable CONFIG.operation_type {operation} ] [get_ips {name}_ip]"
        )
        clock = ".aclk(clk), .aclken(1'b1)," if latency else ""
        opcode = f".s_axis_operation_tvalid(1'b1), .s_axis_operation_tdata(8'd{code})," if code else ""
        body += f"""
            wire [{7 if operation == "Compare" else bits - 1}:0] {name}_result;
            reg [{(LATENCY - latency) * bits - 1}:0] {name}_delays;
            {name}_ip {name} ({clock} {opcode} .s_axis_a_tvalid(1'b1), .s_axis_a_tdata(a_window),
                .s_axis_b_tvalid(1'b1), .s_axis_b_tdata(b_window), .m_axis_result_tdata({name}_result));
            always @(posedge clk) {name}_delays <= {name}_delays << {bits} | {name}_result;
            assign all_result[{index * bits}+:{bits}] = {name}_delays >> {(LATENCY - latency - 1) * bits};"""
    ports = f"input clk, input [{bits - 1}:0] a_window, b_window, output [{len(CORES) * bits - 1}:0] all_result"
    (folder / "kernel.v").write_text(f"module kernel({ports});{body}\nendmodule")
    (folder / "design.toml").write_text(f"""
        name = "floats"
        tiling.tile.i = 256
        kernel = {{ interface = "window", sources = ["."], top = "kernel", latency = {LATENCY} }}
        input = {{ a.element = "f{bits}", b.element = "f{bits}" }}
        output.all = {{ element = "u{bits}", channels = {len(CORES)} }}
    """)
    return folder / "design.toml"


@pytest.mark.parametrize(("precision", "bits"), [("Half", 16), ("Single", 32), ("Double", 64)])
def test_every_operation(tilewright, rng, tmp_path, precision, bits):
    real, whole = np.dtype(f"f{bits // 8}"), np.dtype(f"u{bits // 8}")
    limits = np.finfo(real)
    corners = np.array([0, 1, 1 + limits.eps, 1.5, limits.max, limits.tiny, limits.tiny / 2, np.inf, np.nan], real)
    pairs = np.stack(np.meshgrid(*[np.concatenate([corners, -corners])] * 2)).reshape(2, -1)
    anything = rng.integers(0, 2**bits, (2, 8000), dtype=whole)
    # Close exponents are where cancellation and ties are.
    close = anything[0] ^ (anything[1] >> rng.integers(limits.nexp - 5, bits, 8000, dtype=whole))
    neighbours = [np.stack([anything[0], close ^ whole.type(sign << (bits - 1))]) for sign in (0, 1)]
    a, b = np.concatenate([pairs.view(whole), anything, *neighbours], axis=1).view(real)
    results = tilewright.run(write_design(tmp_path, precision, bits), "all", a=a, b=b).T

    def flushed(values):
        return np.where(abs(values) < limits.tiny, np.copysign(real.type(0), values), values)

    with np.errstate(all="ignore"):
        a, b = flushed(a), flushed(b)
        for result, expected in zip(results[:4], [a + b, a - b, a - b, a * b], strict=True):
            # IEEE 754 rounds a product just under the smallest normal number with one bit fewer than the core does.
            is_sure = (abs(expected) != limits.tiny) | (result.view(real) != 0)
            expected = np.where(np.isnan(expected), real.type(np.nan), flushed(expected)).view(whole)
            assert is_sure.mean() > 0.999
            np.testing.assert_array_equal(result[is_sure], expected[is_sure])
        comparisons = [np.isnan(a) | np.isnan(b), a < b, a == b, a <= b, a > b, a != b, a >= b]
    np.testing.assert_array_equal(results[4:], np.stack(comparisons))
