# SPDX-License-Identifier: LGPL-2.1-or-later
"""What a walk can do. A move is a function that runs one command and updates the model.

Sequences in which stock LVM alone loses data are kept out, each where it would arise.
docs/guarantees.md lists them.
"""

import signal
from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from .. import tripwire
from ..machine import MIB, PMEM
from ..process import Result, wait_until
from .foresight import assert_foretold
from .model import DISKS, SHARED, SMALLEST_MIB, SSD, Group, Volume

COMMAND_SECONDS = 90
SETTINGS = (
    "high_watermark=2 low_watermark=1",
    "high_watermark=90 low_watermark=80",
    "writeback_jobs=4",
    "writeback_jobs=1024",
    "max_age=500",
    "max_age=600000",
    "cleaner=0",
)


@dataclass
class Step:
    group: Group
    volume: Volume
    random: Random
    kill: tripwire.Call | None = None
    kills_guardian: bool = False
    result: Result | None = None

    def run(self, *argv: object) -> bool:
        """Run the move's command, which may be refused. Returns whether it succeeded."""
        foretold = None
        if argv[0] == "lvwc" and argv[1] != "check":
            argv = (*argv, "--json")
            foretold = self.group.guest.run([*argv, "--test"], check=False, timeout=COMMAND_SECONDS)
        traced = tripwire.ENVIRONMENT if argv[0] == "lvwc" else {}
        env = tripwire.armed(self.kill, alone=not self.kills_guardian) if self.kill else traced
        self.result = self.group.guest.run(argv, env=env, check=False, timeout=COMMAND_SECONDS)
        allowed = (0, 5, -signal.SIGKILL) if self.kill else (0, 5)
        assert self.result.returncode in allowed, self.result
        if foretold:
            assert_foretold(foretold, self.result)
        if self.kill:
            tripwire.wait_for_lock(self.group.guest)
        self.group.look()
        return self.result.returncode == 0


Condition = Callable[[Volume], bool]
Action = Callable[[Step, str], None]


@dataclass(frozen=True)
class Move:
    tool: str
    action: Action
    conditions: tuple[Condition, ...]
    weight: float

    def __str__(self) -> str:
        return f"{self.tool} {self.action.__name__}"

    def suits(self, volume: Volume) -> bool:
        # Stock would suspend the upper device, and wait for the I/O that the lower one holds.
        if self.tool == "lvm" and volume.suspended and volume.has_snapshot:
            return False
        return all(condition(volume) for condition in self.conditions)


MOVES: list[Move] = []


def move(tool: str, *conditions: Condition, weight: float = 1) -> Callable[[Action], Action]:
    def add(action: Action) -> Action:
        MOVES.append(Move(tool, action, conditions, weight))
        return action

    return add


def cached(volume: Volume) -> bool:
    return volume.cached


def uncached(volume: Volume) -> bool:
    return not volume.cached


def active(volume: Volume) -> bool:
    return volume.active


def inactive(volume: Volume) -> bool:
    return not volume.active


def answers(volume: Volume) -> bool:
    """Whoever reads a suspended device, or waits for its writer to end, waits for ever."""
    return not volume.suspended


def has_snapshot(volume: Volume) -> bool:
    return volume.has_snapshot


def no_snapshot(volume: Volume) -> bool:
    return not volume.has_snapshot


def _new_cache(step: Step) -> list[str]:
    if step.volume.spares:
        return ["--cachevol", step.volume.spares[0]]
    device = step.random.choice(step.volume.shape.cache_devices)
    return ["--cachedevice", device, "--cachesize", f"{step.random.randint(2, 5)}M"]


@move("lvwc", uncached, weight=8)
@move("lvm", uncached, answers, weight=3)
def attach(step: Step, tool: str) -> None:
    settings = step.random.choice(("block_size=512", "block_size=4096", *SETTINGS[:3]))
    options = ("--type", "writecache", *_new_cache(step), "--cachesettings", settings)
    if step.run(tool, "lvconvert", "-y", *options, step.volume.lv):
        assert step.volume.cached


@move("lvwc", cached, weight=2)
@move("lvm", cached, weight=0.5)
def tune(step: Step, tool: str) -> None:
    settings = step.random.choice(SETTINGS)
    step.run(tool, "lvchange", "-y", "--cachesettings", settings, step.volume.lv)


def _detach(step: Step, tool: str, how: str) -> None:
    # Otherwise stock drops what is written between its last look at the cache and its suspend.
    options = ["--cachesettings", "cleaner=0"] if tool == "lvm" else []
    if step.run(tool, "lvconvert", "-y", how, *options, step.volume.lv):
        assert not step.volume.cached


@move("lvwc", cached, weight=2)
@move("lvm", cached, weight=0.5)
def splitcache(step: Step, tool: str) -> None:
    _detach(step, tool, "--splitcache")


@move("lvwc", cached)
@move("lvm", cached, weight=0.5)
def uncache(step: Step, tool: str) -> None:
    _detach(step, tool, "--uncache")


@move("lvwc", cached, weight=2)
def replace(step: Step, tool: str) -> None:
    if step.run(tool, "replace", "-y", *_new_cache(step), step.volume.lv):
        assert step.volume.cached


def may_share(volume: Volume) -> bool:
    return SSD in volume.shape.cache_devices


@move("lvwc", may_share, weight=6)
def cache_on_partition(step: Step, tool: str) -> None:
    command = ("replace",) if step.volume.cached else ("lvconvert", "--type", "writecache")
    place = ("--cachedevice", SHARED, "--cachesize", f"{step.random.randint(2, 5)}M", "--partition")
    if step.run(tool, *command, "-y", *place, step.volume.lv):
        assert step.volume.cached
        assert step.volume.is_on_partition


@move("lvwc", cached, lambda volume: volume.is_on_partition, weight=12)
def resize_on_full_device(step: Step, tool: str) -> None:
    """Half the time, the group has no extent to offer for an interim cachevol."""
    group, others = step.group, (*DISKS, SSD, *PMEM)
    size, is_full = f"{step.random.randint(4, 7)}M", step.random.random() < 0.5
    if is_full:
        group.guest.stock("pvchange", "-xn", *others)
    if step.run(tool, "replace", "-y", "--cachesize", size, step.volume.lv):
        assert step.volume.cached
    if is_full:
        group.guest.stock("pvchange", "-xy", *others)
        group.look()


@move("lvwc", cached, lambda volume: volume.is_on_partition, weight=6)
def evacuate(step: Step, tool: str) -> None:
    if step.run(tool, "evacuate", "-y", SHARED, SSD):
        assert step.volume.cached
        assert step.volume.spares or not step.volume.is_on_partition


@move("lvwc", cached, active)
def flush(step: Step, tool: str) -> None:
    step.run(tool, "flush", step.volume.lv)


@move("lvwc", cached, active)
@move("lvm", active)
def refresh(step: Step, tool: str) -> None:
    step.run(tool, "lvchange", "--refresh", step.volume.lv)


@move("lvwc", cached, active, answers)
@move("lvm", active, answers, weight=0.5)
def deactivate(step: Step, tool: str) -> None:
    step.volume.writer.stop()
    step.volume.active = False
    step.run(tool, "lvchange", "-y", "-an", step.volume.lv)


@move("lvwc", cached, inactive, weight=4)
@move("lvm", inactive, weight=4)
def activate(step: Step, tool: str) -> None:
    step.volume.active = step.run(tool, "lvchange", "-y", "-ay", step.volume.lv)


@move("lvwc", cached, inactive, weight=2)
def check(step: Step, tool: str) -> None:
    step.run(tool, "check", step.volume.lv)


@move("lvwc", cached, inactive, weight=2)
def rescue(step: Step, tool: str) -> None:
    step.run(tool, "rescue", "-y", step.volume.lv)


@move("lvm", no_snapshot)
def lvextend(step: Step, tool: str) -> None:
    step.run(tool, "lvextend", "-L", "+2M", step.volume.lv, *step.volume.disks)


def can_shrink(volume: Volume) -> bool:
    return volume.size > SMALLEST_MIB * MIB


def lvreduce_would_end(volume: Volume) -> bool:
    """Debian 13's reads the volume even when it is told to ignore a filesystem."""
    return answers(volume) or volume.writer.guest.machine.debian == "12"


@move("lvm", no_snapshot, active, lvreduce_would_end, can_shrink)
def lvreduce(step: Step, tool: str) -> None:
    volume, guest = step.volume, step.group.guest
    if answers(volume):
        # This leaves a dirty block past the new end.
        last_block = ("bs=4k", "count=1", f"seek={volume.size // 4096 - 1}")
        guest.run(["dd", "if=/dev/zero", f"of={volume.path}", "oflag=direct", *last_block])
    options = [] if guest.machine.debian == "12" else ["--fs", "ignore"]
    step.run(tool, "lvreduce", "-fy", *options, "-L", "-2M", volume.lv)


@move("lvm")
def lvrename(step: Step, tool: str) -> None:
    volume = step.volume
    name = f"{volume.name}-b" if volume.name == volume.shape.name else volume.shape.name
    step.run(tool, "lvrename", volume.lv, name)
    if name in volume.lvs:
        volume.name = name
        volume.writer.path = volume.path


@move("lvm", lambda volume: len(volume.disks) < len(DISKS), weight=1.5)
def pvmove(step: Step, tool: str) -> None:
    used = step.volume.disks
    source = step.random.choice(used)
    target = step.random.choice([disk for disk in DISKS if disk not in used])
    step.run(tool, "pvmove", "-i0", "-n", step.volume.name, source, target)


@move("lvm", no_snapshot, active)
def snapshot(step: Step, tool: str) -> None:
    volume = step.volume
    before = volume.writer.generations
    step.run(tool, "lvcreate", "-s", "-n", volume.snapshot, "-L", "2M", volume.lv, *DISKS)
    # It was taken at some moment while the command ran.
    after = volume.writer.generations
    volume.frozen = [(tried, acked) for (tried, _), (_, acked) in zip(after, before, strict=True)]


@move("lvm", has_snapshot)
def remove_snapshot(step: Step, tool: str) -> None:
    volume, writer = step.volume, step.volume.writer
    if volume.active and answers(volume):
        writer.stop()
        current = writer.generations
        writer.expect(volume.frozen)
        writer.verify(f"/dev/vg/{volume.snapshot}")
        writer.expect(current)
        writer.start()
    step.run(tool, "lvremove", "-y", f"vg/{volume.snapshot}")


@move("lvm", has_snapshot, active, answers)
def merge(step: Step, tool: str) -> None:
    volume, group = step.volume, step.group
    volume.writer.stop()
    group.guest.run(["udevadm", "settle"])
    step.run(tool, "lvconvert", "--merge", "-i0", f"vg/{volume.snapshot}")
    if volume.merging:
        # Stock puts a merge off while a device is open.
        group.guest.stock("lvchange", "--refresh", volume.lv)

        def merged() -> bool:
            group.look()
            return not volume.merging

        wait_until(merged, "the merge")
    if not volume.has_snapshot:
        volume.writer.expect(volume.frozen)


@move("lvm")
def vgcfgrestore(step: Step, tool: str) -> None:
    guest = step.group.guest
    # Metadata with another layout would lead away from the data, whichever tool had changed it.
    if step.group.can_roll_back:
        file = f"/etc/lvm/archive/{guest.listdir('/etc/lvm/archive')[-1]}"
    else:
        file = "/tmp/backup"
        guest.stock("vgcfgbackup", "-f", file, "vg")
    step.run(tool, "vgcfgrestore", "-y", "-f", file, "vg")
    step.group.can_roll_back = False
