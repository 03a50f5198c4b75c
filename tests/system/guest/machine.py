"""A QEMU guest with Debian's kernel, whose PCI cards are served by `tilewright serve`."""

import re
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path

HERE = Path(__file__).parent
INIT = """#!/bin/busybox sh
/bin/busybox --install -s /bin
mount -t proc proc /proc; mount -t sysfs sys /sys; mount -t devtmpfs dev /dev
step() { name=$1; shift; echo "<step $name>"; "$@" 2>&1; echo "</step $?>"; }
. /script
poweroff -f
"""


class Machine:
    def __init__(self, packages: Path, folder: Path) -> None:
        """`packages` is what `scripts/install-guest.sh` has unpacked."""
        self.qemu, self.kernel, self.folder = packages / "qemu", packages / "kernel", folder
        self.root = folder / "root"
        for name in ["bin", "dev", "etc", "proc", "sys", "tmp"]:
            (self.root / name).mkdir(parents=True)
        (self.root / "tmp").chmod(0o777)
        shutil.copy(self.kernel / "bin/busybox", self.root / "bin")
        (self.root / "etc/passwd").write_text("root:x:0:0::/:/bin/sh\nuser:x:1000:1000::/tmp:/bin/sh\n")
        (self.root / "init").write_text(INIT)
        (self.root / "init").chmod(0o755)

    def add_program(self, name: str, path: Path) -> None:
        subprocess.run(["strip", "-o", self.root / "bin" / name, path], check=True)
        for library in re.findall(r"/\S+", subprocess.check_output(["ldd", path], text=True)):
            copy = self.root / library.lstrip("/")
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(library, copy)

    def add_modules(self, *names: str) -> None:
        for name in names:
            shutil.copy(next(self.kernel.rglob(f"{name}.ko")), self.root)

    def build_modules(self) -> None:
        """Adds `uio_pdrv_genirq`, which Debian leaves out on PCs, and `soc_card`."""
        build = self.folder / "modules"
        build.mkdir()
        for source in [self.kernel / "uio_pdrv_genirq.c", HERE / "soc_card.c"]:
            shutil.copy(source, build)
        (build / "Kbuild").write_text("obj-m := uio_pdrv_genirq.o soc_card.o\n")
        headers = next(self.kernel.glob("usr/src/linux-headers-*-amd64"))
        subprocess.run(
            ["make", "-s", "-C", headers, f"M={build}", "CONFIG_DEBUG_INFO_BTF_MODULES=", "modules"], check=True
        )
        for module in build.glob("*.ko"):
            shutil.copy(module, self.root)

    def run(
        self, script: str, servers: list[list[str | Path]], has_iommu: bool, flags: str
    ) -> dict[str, tuple[int, str]]:
        """Boots, with a card from slot 5 up for each server. Returns the status and output of each `step`."""
        (self.root / "script").write_text(script)
        with (self.folder / "initramfs").open("wb") as archive:
            names = "\n".join(str(path.relative_to(self.root)) for path in self.root.rglob("*"))
            cpio = [self.kernel / "bin/busybox", "cpio", "-o", "-H", "newc"]
            subprocess.run(cpio, input=names.encode(), cwd=self.root, stdout=archive, check=True)

        libraries = self.qemu / "usr/lib/x86_64-linux-gnu"
        command: list[str | Path] = [libraries / "ld-linux-x86-64.so.2", "--library-path", libraries]
        command += [
            self.qemu / "usr/bin/qemu-system-x86_64",
            "-L",
            self.qemu / "usr/share/qemu",
            "-L",
            self.qemu / "usr/share/seabios",
        ]
        command += (
            "-accel tcg -M q35,memory-backend=ram -m 512 -object memory-backend-memfd,id=ram,size=512M,share=on".split()
        )
        command += "-nodefaults -nic none -display none -serial stdio -no-reboot -initrd initramfs".split()
        command += [
            "-kernel",
            next(self.kernel.glob("boot/vmlinuz-*")),
            "-append",
            f"console=ttyS0 loglevel=1 panic=-1 {flags}",
        ]
        if has_iommu:
            command += ["-device", "intel-iommu,intremap=on,caching-mode=on"]

        with ExitStack() as stack:
            started = []
            for slot, server in enumerate(servers, 5):
                process = stack.enter_context(
                    subprocess.Popen(
                        [*server, "--socket", f"{slot}.sock"], cwd=self.folder, stderr=subprocess.PIPE, text=True
                    )
                )
                stack.callback(process.kill)
                assert process.stderr is not None
                assert any(line.startswith("Waiting") for line in process.stderr), "the server did not start"
                socket = f'{{"type":"unix","path":"{slot}.sock"}}'
                command += ["-device", f'{{"driver":"vfio-user-pci","addr":"0{slot}.0","socket":{socket}}}']
                started.append(process)
            console = subprocess.check_output(
                command, cwd=self.folder, stdin=subprocess.DEVNULL, text=True, errors="replace", timeout=1200
            )
            print(console)
            for process in started:
                assert process.wait(60) == 0, process.communicate()
        steps = re.findall(r"<step (\S+)>\n(.*?)</step (\d+)>", console, re.DOTALL)
        return {name: (int(status), output) for name, output, status in steps}
