"""Prints LiteDRAM's DDR3 controller behind an AXI4 port of the given width, as the module `litedram`.

Only its timing is wanted, so it has no chip behind it and its data is left unconnected. The controller counts a read's
latency by itself, and never waits for the chip.
"""

import sys

from litedram.core.controller import ControllerSettings, LiteDRAMController
from litedram.core.crossbar import LiteDRAMCrossbar
from litedram.frontend.axi import LiteDRAMAXI2Native, LiteDRAMAXIPort
from litedram.modules import MT41K128M16
from litedram.phy.model import get_sdram_phy_settings
from migen import ClockDomain, Module, Signal
from migen.fhdl.verilog import convert

CLOCK_HZ = 100e6
# DDR3 at four times the controller's clock moves eight bits on each pin in one of its cycles.
BITS_A_PIN = 8
INPUTS = ["ar_valid", "ar_addr", "ar_len", "aw_valid", "aw_addr", "aw_len", "w_valid", "w_last"]
OUTPUTS = ["ar_ready", "aw_ready", "w_ready", "r_valid", "b_valid"]
INCR = 1


def describe(bus_bits: int) -> str:
    chip = MT41K128M16(CLOCK_HZ, "1:4")
    phy = get_sdram_phy_settings(chip.memtype, bus_bits // BITS_A_PIN, CLOCK_HZ)
    controller = LiteDRAMController(phy, chip.geom_settings, chip.timing_settings, CLOCK_HZ, ControllerSettings())
    crossbar = LiteDRAMCrossbar(controller.interface)
    axi = LiteDRAMAXIPort(data_width=bus_bits, address_width=32, id_width=1)

    top = Module()
    top.clock_domains.cd_sys = ClockDomain("sys")
    top.submodules += [controller, crossbar, LiteDRAMAXI2Native(axi, crossbar.get_port())]
    for requests in [axi.ar, axi.aw]:
        top.comb += [requests.size.eq((bus_bits // 8).bit_length() - 1), requests.burst.eq(INCR)]
    top.comb += [axi.r.ready.eq(1), axi.b.ready.eq(1)]

    ports = {top.cd_sys.clk, top.cd_sys.rst}
    for name in INPUTS + OUTPUTS:
        channel, field = name.split("_")
        inner = getattr(getattr(axi, channel), field)
        port = Signal(len(inner), name_override=f"port_{name}")
        ports.add(port)
        if name in INPUTS:
            top.comb += inner.eq(port)
        else:
            # After a cycle, the port shows what the output was in it, which may have depended on that cycle's inputs.
            top.sync += port.eq(inner)
    return str(convert(top, ports, name="litedram").main_source)


print(describe(int(sys.argv[1])))
