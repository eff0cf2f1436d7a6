# SPDX-License-Identifier: LGPL-2.1-or-later
"""A running guest: commands, files, devices and power."""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from . import image, initrd
from .cache import HarnessError, host
from .machine import Boot, Machine
from .media import Contents, Medium
from .process import Check, Job, Result
from .qemu import LEDGER_SIZE, Qemu
from .slots import Slot

Argv = str | Sequence[object]
"""A string is a bash script, run with -e and pipefail."""
Snapshot = dict[str, Contents]

PATIENCE = 60
BOOT_TIMEOUT = 300
FORGET_FILES = (
    "rm -rf /etc/lvm /run/lvm /run/lock/lvm /run/lvwc /var/lib/lvwc /tmp/* /mnt/*; "
    "cp -a /opt/harness/etc-lvm /etc/lvm; dmesg -C; "
    "[ ! -d /opt/harness/lvwc ] || cp -a /opt/harness/lvwc /var/lib"
)
PROBE_KERNEL = 'lvwc guard --probe "$@"; cp -a /var/lib/lvwc /opt/harness; sync'
SATA_QUEUE = "echo mq-deadline >scheduler; echo 64 >nr_requests; echo 1 >rotational"

_templates: dict[tuple[str, Machine], Snapshot] = {}


def _argv(argv: Argv) -> list[str]:
    if isinstance(argv, str):
        return ["bash", "-eo", "pipefail", "-c", argv]
    return [str(word) for word in argv]


def _bytes(data: str | bytes) -> bytes:
    return data.encode() if isinstance(data, str) else data


class Guest:
    """Waits for a slot and boots. Use it in a `with` statement, from one thread.

    `time_limit` is in seconds, from the moment that the slot is granted.
    """

    def __init__(self, machine: Machine | None = None, time_limit: float = 600) -> None:
        self.machine = machine = machine or Machine()
        self.disks = [f"/dev/vd{chr(ord('a') + index)}" for index in range(len(machine.disks))]
        self.pmem = [f"/dev/pmem{index}" for index in range(len(machine.nvdimms))]
        self.transcript: list[Result] = []
        self.era = 0
        """Goes up whenever all jobs are ended."""
        self._kernel = image.kernel(machine.kernel)
        root = image.root_image(machine.debian, machine.packages)
        initramfs = initrd.contents(self._kernel, install=machine.install)
        self._qemu: Qemu | None = None
        self._media: dict[str, Medium] = {}
        self._pmem_modes = ["raw"] * len(self.pmem)
        self._own_boot = False
        self.slot = Slot()
        self.ledger = Medium(self.slot.scratch / "ledger")
        try:
            self._create_files(root, initramfs)
            self.set_time_limit(time_limit)
            self.boot()
            self._renew_pmem()
            self._probe_kernel()
        except BaseException:
            self.close()
            raise

    def _create_files(self, root: Path, initramfs: bytes) -> None:
        scratch = self.slot.scratch
        sizes = {"ledger": LEDGER_SIZE}
        sizes |= {f"nvdimm{index}": size for index, size in enumerate(self.machine.nvdimms)}
        for index, disk in enumerate(self.machine.disks):
            sizes[f"disk{index}"] = disk.size
            self._media[self.disks[index]] = Medium(scratch / f"disk{index}")
        for name, size in sizes.items():
            (scratch / name).touch()
            os.truncate(scratch / name, size)
        host("qemu-img", "create", "-f", "qcow2", "-F", "raw", "-b", root, scratch / "root.qcow2")
        (scratch / "initrd").write_bytes(initramfs)

    def _probe_kernel(self) -> None:
        """The first command to need the answer probes, which would upset a count of its calls."""
        if self.machine.install:
            self.run(["sh", "-c", PROBE_KERNEL, "-", *self.pmem[:1]])

    def __enter__(self) -> "Guest":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.power_cut()
        self.slot.release()

    def set_time_limit(self, seconds: float) -> None:
        """Any request later than this from now fails, and turns the guest off."""
        self._deadline = time.monotonic() + seconds

    # Power

    @property
    def running(self) -> bool:
        return self._qemu is not None and self._qemu.running

    @property
    def qemu(self) -> Qemu:
        if not self._qemu:
            raise HarnessError("the guest was never booted")
        return self._qemu

    def power_cut(self) -> None:
        """Kill QEMU. Disks, NVDIMMs and the root image keep what had reached them."""
        self.era += 1
        if self._qemu:
            self._qemu.kill()

    def boot(self, boot: Boot | None = None, timeout: float = BOOT_TIMEOUT) -> None:
        """Cut the power if it is on, and boot. No volume is activated."""
        self.power_cut()
        self._own_boot = boot is not None
        usual = Boot(self._kernel.vmlinuz, self.slot.scratch / "initrd", "cryptomgr.notests")
        modules = self._kernel.modules_image
        self._qemu = Qemu(self.machine, boot or usual, modules, self.slot.scratch)
        self._qemu.receive(self._allowance(timeout))
        # Debian 13's udevd, when it has just started, now and then hangs up on a caller.
        if self.run(["udevadm", "settle"], check=False).returncode != 0:
            self.run(["udevadm", "settle"])
        for index in self._qemu.spindles:
            self.run(f"cd /sys/block/{Path(self.disks[index]).name}/queue; {SATA_QUEUE}")

    def reboot(self, boot: Boot | None = None, timeout: float = BOOT_TIMEOUT) -> None:
        self.run(["sync"])
        self.boot(boot, timeout)

    def kernel_log(self) -> str:
        if self.running:
            self.set_time_limit(PATIENCE)
            return self.run(["dmesg"]).stdout
        return self.qemu.console()

    # Commands and files

    def _allowance(self, wanted: float) -> float:
        left = self._deadline - time.monotonic()
        if left <= 0:
            self.power_cut()
            raise HarnessError("the guest's time limit has passed")
        return min(left, wanted)

    def _call(self, method: str, *arguments: object, takes: float = 0) -> Any:
        return self.qemu.call(method, arguments, self._allowance(takes + PATIENCE))

    def run(
        self,
        argv: Argv,
        *,
        check: Check = True,
        timeout: float = 120,
        stdin: str | bytes = b"",
        env: Mapping[str, str] | None = None,
        pty: bool = False,
        columns: int = 80,
    ) -> Result:
        """Run a command in /tmp. With `pty`, `stdin` is typed and all output is in `stdout`."""
        words = _argv(argv)
        request = (words, dict(env or {}), _bytes(stdin), columns if pty else 0, timeout)
        result = Result.of(words, self._call("run", *request, takes=timeout))
        self.transcript.append(result)
        return result.expect(check)

    def start(
        self,
        argv: Argv,
        *,
        stdin: str | bytes = b"",
        env: Mapping[str, str] | None = None,
        pty: bool = False,
        columns: int = 80,
    ) -> Job:
        words = _argv(argv)
        pid = self._call("start", words, dict(env or {}), _bytes(stdin), columns if pty else 0)
        return Job(self._call, self.transcript.append, words, pid)

    def lvwc(self, *arguments: object, **options: Any) -> Result:
        return self.run(["lvwc", *arguments], **options)

    def stock(self, *arguments: object, **options: Any) -> Result:
        """Run a command of stock LVM, such as stock("lvs", "-a")."""
        return self.run(["/usr/sbin/lvm", *arguments], **options)

    def put(self, path: str, data: str | bytes | Path, mode: int = 0o644) -> None:
        """Write a file in the guest. A `Path` is a file, or a whole folder, of the host."""
        if not isinstance(data, Path):
            self._call("put", path, _bytes(data), mode)
        elif data.is_dir():
            for child in data.iterdir():
                self.put(f"{path}/{child.name}", child)
        else:
            self.put(path, data.read_bytes(), data.stat().st_mode & 0o777)

    def get(self, path: str) -> bytes:
        return bytes(self._call("get", path))

    def read(self, path: str) -> str:
        return self.get(path).decode()

    def exists(self, path: str) -> bool:
        return bool(self._call("exists", path))

    def listdir(self, path: str) -> list[str]:
        return list(self._call("listdir", path))

    # Devices

    def throttle(self, disk: str, iops: int) -> None:
        """Limit a disk until the next reset or boot; 0 lifts the limit."""
        others = dict.fromkeys(("bps", "bps_rd", "bps_wr", "iops_rd", "iops_wr"), 0)
        name = f"disk{self.disks.index(disk)}"
        self.qemu.qmp("block_set_io_throttle", device=name, iops=iops, **others)

    def pmem_mode(self, index: int, mode: str) -> str:
        """Make an NVDIMM raw, sector or fsdax, losing its data. Returns its block device."""
        self._pmem_modes[index] = mode
        self.run(["ndctl", "create-namespace", "-f", "-e", f"namespace{index}.0", "-m", mode])
        return f"/dev/pmem{index}{'s' if mode == 'sector' else ''}"

    def _renew_pmem(self) -> None:
        for index, device in enumerate(self.pmem):
            if self._pmem_modes[index] != "fsdax" and device in self._media:
                # The other modes also reach the bytes before an fsdax device's start.
                self.pmem_mode(index, "raw")
                Medium(self._media[device].file).erase(0, self._media[device].start)
            if self._pmem_modes[index] != "fsdax" or not self.exists(device):
                self.pmem_mode(index, "fsdax")
                self._media[device] = self._find_pmem(index)

    def _find_pmem(self, index: int) -> Medium:
        # The kernel's numbering need not follow QEMU's, so go by physical address.
        address = int(self.read(f"/sys/block/pmem{index}/device/resource"), 16)
        for dimm in self.qemu.qmp("query-memory-devices"):
            start = address - dimm["data"]["addr"]
            if 0 <= start < dimm["data"]["size"]:
                return Medium(self.slot.scratch / Path(dimm["data"]["memdev"]).name, start)
        raise HarnessError(f"pmem{index} is on none of the NVDIMMs")

    def medium(self, device: str) -> Medium:
        """A disk or fsdax device as the host sees it, also while the power is off."""
        return self._media[device]

    def snapshot(self) -> Snapshot:
        """The contents of every test device. Two are equal if no byte differs."""
        return {device: medium.save() for device, medium in self._media.items()}

    def restore(self, snapshot: Snapshot) -> None:
        """Put the contents back. Nothing may be using the devices."""
        for device, medium in self._media.items():
            medium.restore(snapshot.get(device, {}))

    def template(self, name: str, build: Callable[[], object]) -> None:
        """Give blank devices the contents that `build` leaves, calling it once per process.

        Only the devices' contents are kept, so `build` must leave nothing active or mounted.
        """
        # A stand-in such as /dev/mapper/faulty lies on another disk from one test to the next.
        mappings = self.run(["dmsetup", "table"]).stdout if "/dev/mapper/" in name else ""
        key = (name + mappings, self.machine)
        if key in _templates:
            self.restore(_templates[key])
        else:
            build()
            _templates[key] = self.snapshot()

    def take_down(self, then: str = ":") -> None:
        """End every job, and remove all mounts and mappings. The devices keep their contents."""
        self.era += 1
        self._call("kill_jobs")
        self.run(["sh", "-ec", f"/opt/harness/reset; {then}"], timeout=60)
        if not self._call("reap_jobs", 10, takes=PATIENCE):
            raise HarnessError("a job outlived SIGKILL")

    def reset(self) -> None:
        """Return to the state after the first boot, with blank devices; reboot if need be."""
        try:
            if self._own_boot:
                self.power_cut()
            for path in self.disks if self.running else ():
                self.throttle(path, 0)
            self.take_down(FORGET_FILES)
        except (HarnessError, AssertionError):
            self.power_cut()
            self.restore({})
            self.boot()
            self.run(FORGET_FILES)
        self._renew_pmem()
        self.restore({})
        self.ledger.erase()
        for path, disk in zip(self.disks, self.machine.disks, strict=True):
            self.throttle(path, disk.iops)
        self.transcript.clear()
