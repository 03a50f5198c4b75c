"""A cocotb testbench for `examples/cross`, with cocotbext-axi's memory and register master.

It uses nothing of Tilewright's but the generated Verilog: every offset and value follows `docs/registers.md`.
"""

import logging
import random
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import cocotb
import numpy as np
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, RisingEdge, with_timeout
from cocotbext.axi import AxiBus, AxiLiteBus, AxiLiteMaster, AxiRam

MAGIC, STATUS, COMMAND, INTERRUPT_ENABLE = 0x000, 0x00C, 0x020, 0x028
START, ABORT, RECOVER, ACKNOWLEDGE = 1 << 0, 1 << 1, 1 << 2, 1 << 3
FINISHED, RUNNING, FAULT = 0xFF, 1 << 8, 7 << 16
AXIS = {"last_tile": 0x100, "inner_axes": 0x104, "origin": 0x108, "size": 0x10C, "last_size": 0x110}
OPERAND = {"address": 0x400, "outside": 0x408, "skip": 0x40C, "last_row_span": 0x410, "reuse": 0x418, "overlap": 0x41C}
JUMP = 0x440
OWN_AXIS = {"pitch": 0x480, "span": 0x48C, "last_span": 0x490, "start": 0x494, "step": 0x498, "limit": 0x49C}
MEMORY_BYTES = 1 << 16


@dataclass
class Image:
    address: int
    pitch: int

    def rows(self, width: int, height: int) -> np.ndarray:
        """The address of each pixel."""
        return self.address + self.pitch * np.arange(height)[:, None] + np.arange(width)


def descriptor(src: Image, dst: Image, shape: tuple[int, int], tile: tuple[int, int]) -> dict[int, int]:
    """A job on whole images of bytes, along x and then y. The input has a halo of 1."""
    last_tile = [(size - 1) // step for size, step in zip(shape, tile, strict=True)]
    last_size = [size - last * step for size, last, step in zip(shape, last_tile, tile, strict=True)]
    registers = {}

    def put(table: dict[str, int], block: int, **values: int) -> None:
        registers.update({table[name] + block: value for name, value in values.items()})

    for axis in [0, 1]:
        put(
            AXIS,
            0x20 * axis,
            last_tile=last_tile[axis],
            inner_axes=axis,
            origin=0,
            size=tile[axis],
            last_size=last_size[axis],
        )
    for block, image, halo in [(0x000, src, 1), (0x200, dst, 0)]:
        put(OPERAND, block, address=image.address - halo * (image.pitch + 1), outside=0, skip=0)
        put(OPERAND, block, last_row_span=last_size[0] - 1, reuse=int(last_tile[0] > 0), overlap=2 * halo)
        registers[JUMP + block] = tile[0]
        registers[JUMP + block + 8] = tile[1] * image.pitch - last_tile[0] * tile[0]
        for own in [0, 1]:
            put(OWN_AXIS, block + 0x40 * own, span=tile[own] + 2 * halo - 1, last_span=last_size[own] + 2 * halo - 1)
            put(OWN_AXIS, block + 0x40 * own, pitch=image.pitch, start=-halo, step=tile[own], limit=shape[own] - 1)
    return registers


def pauses(rng: random.Random) -> Iterator[bool]:
    while True:
        chance = rng.choice([0, 0, 0.3, 0.8])
        yield from (rng.random() < chance for _ in range(rng.randrange(1, 200)))


class Bench:
    def __init__(self, dut: Any, seed: int) -> None:  # noqa: ANN401
        self.dut, self.rng, self.finished = dut, random.Random(seed), 0

    async def reset(self) -> None:
        logging.getLogger(f"cocotb.{self.dut._name}").setLevel(logging.WARNING)
        Clock(self.dut.aclk, 10, "ns").start()
        self.dut.aresetn.value = 0
        await ClockCycles(self.dut.aclk, 5)
        self.memory = AxiRam(AxiBus.from_prefix(self.dut, "m_axi"), self.dut.aclk, size=MEMORY_BYTES)
        self.registers = AxiLiteMaster(AxiLiteBus.from_prefix(self.dut, "s_axil"), self.dut.aclk)
        for port in [self.memory, self.registers]:
            writes, reads = port.write_if, port.read_if
            for channel in [writes.aw_channel, writes.w_channel, writes.b_channel, reads.ar_channel, reads.r_channel]:
                channel.set_pause_generator(pauses(self.rng))
        cocotb.start_soon(self.watch_for_unknowns())
        await ClockCycles(self.dut.aclk, 3)
        self.dut.aresetn.value = 1
        assert await self.registers.read_dword(MAGIC) == int.from_bytes(b"TILE", "little")
        await self.registers.write_dword(INTERRUPT_ENABLE, 1)

    async def watch_for_unknowns(self) -> None:
        """The models would take an X in a handshake for a 0. They do refuse one in a payload."""
        names = "irq m_axi_arvalid m_axi_awvalid m_axi_wvalid s_axil_awready s_axil_arready s_axil_bvalid s_axil_rvalid"
        while True:
            await RisingEdge(self.dut.aclk)
            for name in names.split():
                assert getattr(self.dut, name).value.is_resolvable, name

    async def start_random_job(self) -> np.ndarray:
        """Returns all that the memory must hold once the job has ended."""
        width, height = shape = self.rng.randint(1, 90), self.rng.randint(1, 40)
        tile = self.rng.choice([3, 17, 64]), self.rng.choice([2, 9, 32])
        src, dst = (Image(base + self.rng.randrange(4096), width + self.rng.randrange(20)) for base in [0x1000, 0x8000])
        memory = np.frombuffer(self.rng.randbytes(MEMORY_BYTES), np.uint8).copy()
        self.memory.write(0, memory.tobytes())
        padded = np.pad(memory[src.rows(width, height)], 1)
        neighbours = [
            padded[1 + dy :][:height, 1 + dx :][:, :width] for dx, dy in [(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)]
        ]
        memory[dst.rows(width, height)] = np.sum(neighbours, axis=0, dtype=np.uint8)

        for offset, value in descriptor(src, dst, shape, tile).items():
            await self.registers.write_dword(offset, value % 2**32)
        await self.registers.write_dword(COMMAND, START)
        return memory

    async def run_random_job(self) -> None:
        expected = await self.start_random_job()
        if not self.dut.irq.value:
            await with_timeout(RisingEdge(self.dut.irq), 2, "ms")
        await self.registers.write_dword(COMMAND, ACKNOWLEDGE)
        self.finished += 1
        assert await self.registers.read_dword(STATUS) & (FINISHED | RUNNING | FAULT) == self.finished
        assert self.memory.read(0, MEMORY_BYTES) == expected.tobytes()


@cocotb.test()
async def random_jobs_change_only_their_outputs(dut: Any) -> None:  # noqa: ANN401
    bench = Bench(dut, seed=1)
    await bench.reset()
    for _ in range(10):
        await bench.run_random_job()


@cocotb.test()
async def an_abort_leaves_the_engine_ready(dut: Any) -> None:  # noqa: ANN401
    bench = Bench(dut, seed=2)
    await bench.reset()
    for _ in range(3):
        await bench.start_random_job()
        await ClockCycles(dut.aclk, bench.rng.randrange(150))
        await bench.registers.write_dword(COMMAND, ABORT)
        while (status := await bench.registers.read_dword(STATUS)) & RUNNING:
            pass
        assert status & FAULT == 3 << 16
        bench.finished = status & FINISHED
        await bench.registers.write_dword(COMMAND, RECOVER | ACKNOWLEDGE)
        await bench.run_random_job()
