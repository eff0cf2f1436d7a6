# SPDX-License-Identifier: LGPL-2.1-or-later
"""One QEMU process, with its channels to the agent and to the monitor."""

import json
import marshal
import os
import re
import socket
import struct
import subprocess
from pathlib import Path
from typing import Any

from .cache import HarnessError
from .machine import MIB, Boot, Machine
from .spindle import Spindle

LEDGER_SIZE = 32 * MIB
LEDGER_IN_GUEST = "/sys/bus/pci/devices/0000:00:1f.0/resource2"
CMDLINE = (
    "console=ttyS0 loglevel=5 panic=-1 no_timer_check tsc=reliable "
    "mitigations=off nokaslr norandmaps init_on_alloc=0 audit=0"
)


def uses_kvm() -> bool:
    # /dev/kvm alone proves nothing: it also exists where no guest can run on it.
    return (
        os.environ.get("LVWC_GUEST_ACCEL", "kvm") == "kvm"
        and os.access("/dev/kvm", os.R_OK | os.W_OK)
        and bool(re.search(r"\b(vmx|svm)\b", Path("/proc/cpuinfo").read_text()))
    )


def _drive(name: str, options: str, sector: int = 512, queue: str = "") -> list[str]:
    sizes = f"logical_block_size={sector},physical_block_size={sector}"
    return [
        *("-drive", f"if=none,id={name},cache=unsafe,{options}"),
        *("-device", f"virtio-blk-pci,drive={name},serial={name},werror=report,{sizes}{queue}"),
    ]


def _shared_memory(name: str, size: int, device: str) -> list[str]:
    return [
        *("-object", f"memory-backend-file,id={name},share=on,mem-path={name},size={size}"),
        *("-device", f"{device},memdev={name}"),
    ]


def _arguments(machine: Machine, boot: Boot, modules: Path, nbd_fds: dict[int, int]) -> list[str]:
    # A plain CPU emulates faster than "max": no five-level paging and no byte-wise copies.
    accel, cpu = ("kvm", "host") if uses_kvm() else ("tcg", "Westmere,+rdrand")
    most = (machine.memory + sum(machine.nvdimms)) // MIB + 8192
    ledger_slot = "1f.0" if machine.board == "pc" else "1e.0"
    arguments = [
        *("-machine", f"{machine.board},nvdimm=on,nvdimm-persistence=mem-ctrl"),
        *("-accel", accel, "-cpu", cpu),
        # With room for one CPU only, QEMU 7.2 drops memory barriers, and disk requests get lost.
        *("-smp", f"{machine.cpus},maxcpus={max(machine.cpus, 2)}"),
        *("-m", f"{machine.memory // MIB}M,slots=4,maxmem={most}M"),
        *("-nodefaults", "-display", "none", "-no-reboot", "-serial", "file:console.log"),
        *("-kernel", str(boot.kernel), "-initrd", str(boot.initrd)),
        *("-append", f"{CMDLINE} {machine.kernel_options} {boot.cmdline}"),
        *_shared_memory("ledger", LEDGER_SIZE, f"ivshmem-plain,addr={ledger_slot}"),
    ]
    for index, size in enumerate(machine.nvdimms):
        # QEMU lists them to the guest in falling order of id.
        device = f"nvdimm,id=dimm{len(machine.nvdimms) - index - 1}"
        arguments += _shared_memory(f"nvdimm{index}", size, device)
    for index, disk in enumerate(machine.disks):
        options = f"file=disk{index},format=raw,discard=unmap,throttling.iops-total={disk.iops}"
        if index in nbd_fds:
            server = f"file.server.type=fd,file.server.str={nbd_fds[index]}"
            options = f"format=raw,file.driver=nbd,{server}"
        # A SATA disk takes 32 requests, and leaves the rest to the guest's scheduler.
        queue = ",queue-size=32,request-merging=off" if disk.rotating else ""
        arguments += _drive(f"disk{index}", options, disk.sector, queue)
    arguments += _drive("root", "file=root.qcow2,format=qcow2")
    arguments += _drive("modules", f"file={modules},format=raw,readonly=on")
    return [*arguments, *machine.qemu_args]


class Qemu:
    """Runs in `scratch`, where the files behind the guest's devices are."""

    def __init__(self, machine: Machine, boot: Boot, modules: Path, scratch: Path) -> None:
        self._scratch = scratch
        self._agent, agent_end = socket.socketpair()
        self._monitor, monitor_end = socket.socketpair()
        self.spindles = {
            index: Spindle(scratch / f"disk{index}", disk.slowdown)
            for index, disk in enumerate(machine.disks)
            if disk.rotating
        }
        nbd_fds = {index: each.client_end.fileno() for index, each in self.spindles.items()}
        argv = [
            *("setpriv", "--pdeathsig", "KILL", "qemu-system-x86_64"),
            *("-chardev", f"socket,id=agent,fd={agent_end.fileno()}"),
            *("-device", "virtio-serial", "-device", "virtserialport,chardev=agent"),
            *("-chardev", f"socket,id=qmp,fd={monitor_end.fileno()}", "-mon", "qmp,mode=control"),
            *_arguments(machine, boot, modules, nbd_fds),
        ]
        with agent_end, monitor_end, (scratch / "qemu.log").open("w") as log:
            self._process = subprocess.Popen(
                argv,
                cwd=scratch,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=(agent_end.fileno(), monitor_end.fileno(), *nbd_fds.values()),
                process_group=0,
            )
        for spindle in self.spindles.values():
            spindle.client_end.close()
        self._replies = self._agent.makefile("rb")
        self._events = self._monitor.makefile("r")
        self._monitor.settimeout(60)
        self._negotiated = False

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()
        self._replies.close()
        self._events.close()
        for channel in (self._agent, self._monitor):
            channel.close()

    def console(self) -> str:
        logs = (self._scratch / name for name in ("console.log", "qemu.log"))
        return "".join(log.read_text(errors="replace") for log in logs if log.exists())

    def receive(self, timeout: float) -> Any:
        try:
            self._agent.settimeout(timeout)
            (size,) = struct.unpack("<I", self._replies.read(4))
            succeeded, value = marshal.loads(self._replies.read(size))
        except (OSError, EOFError, struct.error) as error:
            self.kill()
            what = f"gave no answer in {timeout:.0f} s" if type(error) is TimeoutError else "died"
            raise HarnessError(f"the guest {what}:\n{self.console()[-6000:]}") from None
        except BaseException:
            self.kill()  # The reply that is still to come would answer the next request.
            raise
        if not succeeded:
            raise HarnessError(f"in the guest: {value}")
        return value

    def call(self, method: str, arguments: tuple[Any, ...], timeout: float) -> Any:
        if not self.running:
            raise HarnessError(f"the guest is off:\n{self.console()[-6000:]}")
        body = marshal.dumps((method, arguments), 4)
        self._agent.settimeout(timeout)
        self._agent.sendall(struct.pack("<I", len(body)) + body)
        return self.receive(timeout)

    def qmp(self, command: str, **arguments: object) -> Any:
        if not self._negotiated:
            self._negotiated = True
            self.qmp("qmp_capabilities")
        self._monitor.sendall(json.dumps({"execute": command, "arguments": arguments}).encode())
        for line in self._events:
            reply = json.loads(line)
            if "error" in reply:
                raise HarnessError(f"QMP {command}: {reply['error']['desc']}")
            if "return" in reply:
                return reply["return"]
        raise HarnessError(f"QEMU died:\n{self.console()[-6000:]}")
