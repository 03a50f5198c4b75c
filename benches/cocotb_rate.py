"""Prints the cycles a second of one job under cocotb, with cocotbext-axi's memory and register master.

Arguments: the simulator, the top module, its Verilog file, and the register offsets and values that start the job.
"""

import logging
import os
import random
import sys
import time
from pathlib import Path
from typing import Any

import cocotb
from cocotb.clock import Clock
from cocotb.simtime import get_sim_time
from cocotb.triggers import ClockCycles, RisingEdge
from cocotb_tools.runner import get_runner
from cocotbext.axi import AxiBus, AxiLiteBus, AxiLiteMaster, AxiRam

PERIOD_NS = 10
MEMORY_BYTES = 1 << 20


@cocotb.test()
async def one_job(dut: Any) -> None:  # noqa: ANN401
    # A line for every burst would cost cocotb more time than the burst.
    logging.getLogger("cocotb").setLevel(logging.WARNING)
    Clock(dut.aclk, PERIOD_NS, "ns").start()
    dut.aresetn.value = 0
    await ClockCycles(dut.aclk, 8)
    memory = AxiRam(AxiBus.from_prefix(dut, "m_axi"), dut.aclk, size=MEMORY_BYTES)
    memory.write(0, random.randbytes(MEMORY_BYTES))
    registers = AxiLiteMaster(AxiLiteBus.from_prefix(dut, "s_axil"), dut.aclk)
    dut.aresetn.value = 1
    numbers = [int(word) for word in os.environ["WRITES"].split()]
    for offset, value in zip(numbers[::2], numbers[1::2], strict=True):
        await registers.write_dword(offset, value)

    start, start_ns = time.perf_counter(), get_sim_time("ns")
    await RisingEdge(dut.irq)
    rate = (get_sim_time("ns") - start_ns) / PERIOD_NS / (time.perf_counter() - start)
    Path(os.environ["RATE_FILE"]).write_text(f"{rate:.0f}")


def main(simulator: str, top: str, verilog: str, *writes: str) -> None:
    folder = Path(verilog).with_name(simulator)
    runner = get_runner(simulator)
    # conda-forge's Verilator names the compiler that it was built with.
    os.environ["MAKEFLAGS"] = "CXX=c++ LINK=c++ AR=ar"
    flags = ["-O3", "-CFLAGS", "-O2"] if simulator == "verilator" else []
    runner.build(sources=[verilog], hdl_toplevel=top, build_dir=folder, build_args=flags, timescale=("1ns", "1ps"))
    environment = {"WRITES": " ".join(writes), "RATE_FILE": str(folder / "rate")}
    runner.test(test_module=Path(__file__).stem, hdl_toplevel=top, build_dir=folder, extra_env=environment)
    print((folder / "rate").read_text())


if __name__ == "__main__":
    main(*sys.argv[1:])
