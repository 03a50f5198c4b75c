"""Writes `simulated.v`: the system of `soc.py` beside it, with LiteDRAM's model for the SDRAM and a plain clock.

It also writes `sequence.json`, the start-up sequence that LiteDRAM gives for the board's real PHY.
"""

import json
from pathlib import Path

import soc
from litedram import init, modules
from litedram.phy import GENSDRPHY
from litedram.phy.model import SDRAMPHYModel
from litex.build.generic_platform import Pins
from litex.build.io import CRG
from migen import Cat

config = json.loads(Path("soc.json").read_text())
platform, clock_hz = soc.platform_of(config), 1e6 * config["clock_mhz"]
chip = getattr(modules, config["sdram"])(clock_hz, "1:1")
settings = GENSDRPHY(soc.platform_of(config).request("sdram"), clock_hz).settings
phy = SDRAMPHYModel(chip, settings, clk_freq=clock_hz)
system = soc.System(platform, config, CRG(platform.request("oscillator")), phy)

platform.add_extension([("probe", 0, Pins(32))])
pins, control = phy.dfi.p0, system.sdram.dfii._control.fields
seen = Cat(~pins.cs_n, ~pins.we_n, ~pins.cas_n, ~pins.ras_n, pins.cke, control.sel, pins.bank, pins.address)
system.comb += platform.request("probe").eq(seen)
platform.build(system, build_dir=".", build_name="simulated", run=False)

header = {}
exec(init.get_sdram_phy_py_header(settings, chip.timing_settings), header)
Path("sequence.json").write_text(json.dumps(header["init_sequence"]))
