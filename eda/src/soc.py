"""A LiteX system with no CPU around one engine: SDRAM, a serial bridge to the host, a PLL and pins.

It reads `soc.json`, and writes `soc.v` and `soc.lpf`. `tilewright-host` describes the table at address 0.
"""

import json
import re
from pathlib import Path
from typing import Any

from litedram import modules
from litedram.frontend.axi import LiteDRAMAXI2Native
from litedram.init import get_sdram_phy_init_sequence
from litedram.phy import GENSDRPHY
from litex.build.generic_platform import IOStandard, Misc, Pins, Subsignal
from litex.build.io import DDROutput
from litex.build.lattice import LatticeECP5Platform
from litex.gen import LiteXModule
from litex.soc.cores.clock import ECP5PLL
from litex.soc.cores.uart import RS232PHY, Stream2Wishbone
from litex.soc.integration.soc import SoCRegion
from litex.soc.integration.soc_core import SoCMini
from litex.soc.interconnect import axi, stream, wishbone
from migen import ClockDomain, ClockSignal, Instance, ResetSignal, Signal

Config = dict[str, Any]

MAGIC = int.from_bytes(b"TWB1", "little")
REGISTERS, REGISTER_BYTES, MEMORY, CSRS = 0x1000_0000, 0x4000, 0x4000_0000, 0xF000_0000
TABLE_WORDS = 128


class Clocks(LiteXModule):
    def __init__(self, platform: LatticeECP5Platform, config: Config) -> None:
        self.cd_sys, self.cd_sdram, self.pll = ClockDomain("sys"), ClockDomain("sdram"), ECP5PLL()
        oscillator, oscillator_hz = platform.request("oscillator"), 1e6 * config["oscillator_mhz"]
        platform.add_period_constraint(oscillator, 1e9 / oscillator_hz)
        self.pll.register_clkin(oscillator, oscillator_hz)
        self.pll.create_clkout(self.cd_sys, 1e6 * config["clock_mhz"])
        self.pll.create_clkout(self.cd_sdram, 1e6 * config["clock_mhz"], phase=90)
        self.specials += DDROutput(1, 0, platform.request("sdram_clock"), ClockSignal("sdram"))
        if "reset" in config["pins"]:
            self.comb += self.pll.reset.eq(platform.request("reset"))
        if "high" in config["pins"]:
            self.comb += platform.request("high").eq(-1)


class System(SoCMini):
    def __init__(self, platform: LatticeECP5Platform, config: Config, clocks: LiteXModule, phy: LiteXModule) -> None:
        clock_hz = 1e6 * config["clock_mhz"]
        self.crg, self.phy, self.mem_map = clocks, phy, {"csr": CSRS, "main_ram": MEMORY}
        super().__init__(platform, clock_hz, with_ctrl=False)
        chip = getattr(modules, config["sdram"])(clock_hz, "1:1")
        # A cache would hide the engine's writes from the host.
        self.add_sdram("sdram", phy=phy, module=chip, l2_cache_size=0)
        self.csr.add("sdram", 0)
        self.add_bridge(config["baud"])
        self.add_engine(config)

        steps = self.start_up_steps(get_sdram_phy_init_sequence(phy.settings, chip.timing_settings)[0])
        table = [MAGIC, REGISTERS, MEMORY, self.bus.regions["main_ram"].size, len(steps) // 3, *steps]
        self.table = wishbone.SRAM(4 * TABLE_WORDS, read_only=True, init=table)
        self.bus.add_slave("table", self.table.bus, SoCRegion(0, 4 * TABLE_WORDS))

    def add_bridge(self, baud: int) -> None:
        self.line = RS232PHY(self.platform.request("serial"), self.sys_clk_freq, baud)
        # The line has no flow control, and the engine can keep the bridge from the memory for a while.
        self.received = stream.SyncFIFO([("data", 8)], 1024, buffered=True)
        self.bridge = Stream2Wishbone(clk_freq=self.sys_clk_freq)
        self.comb += [
            self.line.source.connect(self.received.sink),
            self.received.source.connect(self.bridge.sink),
            self.bridge.source.connect(self.line.sink),
        ]
        self.bus.add_master("bridge", self.bridge.wishbone)

    def add_engine(self, config: Config) -> None:
        memory = axi.AXIInterface(data_width=config["data_width"], address_width=32, id_width=1)
        port = self.sdram.crossbar.get_port(data_width=config["data_width"])
        self.engine_port = LiteDRAMAXI2Native(memory, port, base_address=MEMORY)
        registers = axi.AXILiteInterface(data_width=32, address_width=32)
        self.bus.add_slave("engine", registers, SoCRegion(REGISTERS, REGISTER_BYTES))

        def wire(name: str, bits: int) -> Signal:
            if name in ["aclk", "aresetn", "irq"]:
                return {"aclk": ClockSignal(), "aresetn": ~ResetSignal(), "irq": Signal()}[name]
            bus, channel, field = re.findall(r"(m_axi|s_axil)_(aw|ar|w|r|b)(\w+)", name)[0]
            signal = getattr(getattr(memory if bus == "m_axi" else registers, channel), field, Signal(bits))
            return signal[:bits] if len(signal) > bits else signal

        ports = {f"{'i' if is_input else 'o'}_{name}": wire(name, bits) for name, bits, is_input in config["ports"]}
        self.specials += Instance(config["top"], name="engine", **ports)

    def start_up_steps(self, sequence: list[tuple[str, int, int, str, int]]) -> list[int]:
        """LiteDRAM's sequence as addresses, values and microseconds. Its pauses count turns of a CPU's loop."""
        dfii = self.sdram.dfii
        address = {csr.name: CSRS + 4 * index for index, csr in enumerate(dfii.get_csrs())}
        fields = [*dfii._control.fields.fields, *dfii.pi0._command.fields.fields]
        masks = {field.name.upper(): 1 << field.offset for field in fields}
        steps = []
        for _, row, bank, flags, turns in sequence:
            value = sum(masks[flag.split("_", 2)[2]] for flag in flags.split("|"))
            if flags.startswith("DFII_CONTROL"):
                steps += [address["control"], value, turns]
            else:
                steps += [address["pi0_address"], row, 0, address["pi0_baddress"], bank, 0]
                steps += [address["pi0_command"], value, 0, address["pi0_command_issue"], 1, turns]
        return [*steps, address["control"], masks["SEL"], 0]


def platform_of(config: Config) -> LatticeECP5Platform:
    standard, pins, sdram = IOStandard(config["io_standard"]), dict(config["pins"]), dict(config["sdram_pins"])
    ports = [
        ("serial", 0, Subsignal("tx", Pins(pins.pop("tx"))), Subsignal("rx", Pins(pins.pop("rx"))), standard),
        ("sdram_clock", 0, Pins(sdram.pop("clock")), standard),
        ("sdram", 0, *(Subsignal(name, Pins(at)) for name, at in sdram.items()), standard, Misc("SLEWRATE=FAST")),
        *((name, 0, Pins(at), standard) for name, at in pins.items()),
    ]
    return LatticeECP5Platform(config["part"], ports, toolchain="trellis")


def main() -> None:
    config = json.loads(Path("soc.json").read_text())
    platform = platform_of(config)
    phy = GENSDRPHY(platform.request("sdram"), 1e6 * config["clock_mhz"])
    platform.build(System(platform, config, Clocks(platform, config), phy), build_dir=".", build_name="soc", run=False)


if __name__ == "__main__":
    main()
