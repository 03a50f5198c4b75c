"""The driver under a real Linux kernel, on cards that are the Verilated engine."""

import json
import re
import shutil
import subprocess

import pytest
from guest.machine import Machine

from conftest import COMMAND, HOME, ROOT

SERVER = [COMMAND, "serve", ROOT / "examples/cross/design.toml"]
INTERRUPTS = ["msix", "msi", "intx"]
VFIO_MODULES = ["irqbypass", "vfio", "vfio_iommu_type1", "vfio_virqfd", "vfio-pci-core", "vfio-pci"]
RUN = "tilewright run /design.toml --in src=/camera.png --out dst=/tmp/card.raw"

VFIO = f"""
for module in {" ".join(VFIO_MODULES)}; do insmod /$module.ko; done
step unbound tilewright doctor
for card in 0000:00:05.0 0000:00:06.0; do
    echo vfio-pci >/sys/bus/pci/devices/$card/driver_override
    echo $card >/sys/bus/pci/drivers_probe
done
chmod 666 /dev/vfio/vfio
step forbidden su user -c "tilewright doctor"
chown 1000 /dev/vfio/[0-9]*
ulimit -S -l 64
step limited su user -c "tilewright doctor; {RUN} --device vfio:00:05.0"
ulimit -l unlimited
step devices su user -c "tilewright devices --json"
step run su user -c "{RUN} --device vfio:00:05.0 --report /tmp/report.html && cmp /tmp/card.raw /simulated.raw"
step mismatch su user -c "{RUN} --device vfio:00:05.0 --scheme duplex"
step absent su user -c "{RUN} --device vfio:00:07.0"
for kind in {" ".join(INTERRUPTS)}; do
    export TILEWRIGHT_DEVICE=vfio:0000:00:05.0,interrupt=$kind
    step $kind-any su user -c "any_device --test-threads 1"
    step $kind-card su user -c "card_only --test-threads 1"
done
"""

UIO = f"""
step no-iommu tilewright doctor
insmod /uio.ko; insmod /uio_pdrv_genirq.ko; insmod /soc_card.ko memory=0x10000000 memory_bytes=0x2000000
step forbidden su user -c "tilewright doctor"
chown 1000 /dev/uio0
step devices su user -c "tilewright devices --json"
step run su user -c "{RUN} --device uio:tilewright && cmp /tmp/card.raw /simulated.raw"
step no-buffer su user -c "{RUN} --device uio:uio0,memory=udmabuf0"
export TILEWRIGHT_DEVICE=uio:tilewright
step uio-any su user -c "any_device --test-threads 1"
step uio-card su user -c "card_only --test-threads 1 --skip vfio"
"""


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    machine = Machine(HOME / "guest", tmp_path_factory.mktemp("guest"))
    cargo = "cargo test --locked --no-run --message-format json --test any_device --test guest".split()
    messages = map(json.loads, subprocess.check_output(cargo, cwd=ROOT).splitlines())
    built = {message["target"]["name"]: message["executable"] for message in messages if message.get("executable")}
    for name, path in [("any_device", built["any_device"]), ("card_only", built["guest"]), ("tilewright", COMMAND)]:
        machine.add_program(name, path)
    for path in ["examples/cross/design.toml", "examples/photos/camera.png"]:
        shutil.copy(ROOT / path, machine.root)
    simulate = [COMMAND, "run", "design.toml", "--in", "src=camera.png", "--out", "dst=simulated.raw"]
    subprocess.run(simulate, cwd=machine.root, check=True)
    machine.add_modules("uio", *VFIO_MODULES)
    machine.build_modules()
    return machine


@pytest.fixture(scope="module")
def vfio(machine):
    return machine.run(VFIO, [SERVER, SERVER], has_iommu=True, flags="intel_iommu=on")


@pytest.fixture(scope="module")
def uio(machine):
    return machine.run(UIO, [SERVER], has_iommu=False, flags="nokaslr memmap=32M$0x10000000")


def passed(step):
    status, output = step
    assert status == 0, output
    return int(re.search(r"test result: ok\. (\d+) passed; 0 failed; 0 ignored", output)[1])


@pytest.mark.parametrize("kind", INTERRUPTS)
def test_the_program_of_the_simulator_passes_through_vfio_without_root(vfio, kind):
    assert (passed(vfio[f"{kind}-any"]), passed(vfio[f"{kind}-card"])) == (5, 6)


def test_the_program_of_the_simulator_passes_through_uio_without_root(uio):
    assert (passed(uio["uio-any"]), passed(uio["uio-card"])) == (5, 4)


def test_the_command_finds_cards_and_gets_the_simulators_bytes(vfio, uio):
    found = [
        (card["device"], card["design"])
        for steps in [vfio, uio]
        for card in json.loads(steps["devices"][1])
        if "design" in card
    ]
    assert found == [(name, "cross_sum") for name in ["vfio:0000:00:05.0", "vfio:0000:00:06.0", "uio:tilewright"]]
    assert (vfio["run"][0], uio["run"][0]) == (0, 0)


def test_each_obstacle_is_explained(vfio, uio):
    assert "sudo driverctl set-override 0000:00:05.0 vfio-pci" in vfio["unbound"][1]
    assert "sudo chown $USER /dev/vfio/" in vfio["forbidden"][1]
    assert "vfio:0000:00:05.0: this user may lock 64 KiB" in vfio["limited"][1]
    assert "cannot map a tensor of 262144 bytes: this user may lock 64 KiB" in vfio["limited"][1]
    assert 'holds a design called "cross_sum", which is not that of /design.toml' in vfio["mismatch"][1]
    assert "there is no such PCI function" in vfio["absent"][1]
    assert "intel_iommu=on" in uio["no-iommu"][1]
    assert "sudo chown $USER /dev/uio0" in uio["forbidden"][1]
    assert 'no u-dma-buf called "udmabuf0"' in uio["no-buffer"][1]
