"""The MSI adapter between a random interrupt line and a bridge that behaves as PG194 says."""

import random

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, FallingEdge
from cocotbext.axi import AxiLiteBus, AxiLiteRam


@cocotb.test()
async def a_message_follows_every_rise(dut):
    rng = random.Random(1)
    Clock(dut.aclk, 8, "ns").start()
    dut.aresetn.value = dut.irq.value = dut.msi_enable.value = dut.usr_irq_ack.value = 0
    await ClockCycles(dut.aclk, 8)
    bridge = AxiLiteRam(AxiLiteBus.from_prefix(dut, "m_axil"), dut.aclk, size=1 << 29)
    dut.aresetn.value = 1
    await ClockCycles(dut.aclk, 8)
    dut.msi_enable.value = 1

    line, requested, delay, last_rise, last_request = False, False, None, -1, -1
    for cycle in range(5000):
        await FallingEdge(dut.aclk)
        requests = bool(dut.usr_irq_req.value)
        assert requests or delay is None, "a request was dropped before it was sent"
        if requests and not requested:
            assert bridge.read_dword(0x1000_2004) == 1
            assert last_rise > last_request - 2, "a message had no cause"
            delay, last_request = rng.randrange(20), cycle
        dut.usr_irq_ack.value = delay == 0
        delay, requested = delay - 1 if delay else None, requests
        assert last_request > last_rise or cycle - last_rise < 40, "an interrupt was lost"
        if rng.random() < (0.5 if cycle % 200 < 30 else 0.01):
            line = not line
            last_rise = cycle if line else last_rise
        dut.irq.value = line
    assert last_request > 4500
