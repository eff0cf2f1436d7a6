# SPDX-License-Identifier: LGPL-2.1-or-later
"""What device-mapper says in a guest, through dmsetup. Devices go by their dm names."""

import re
from dataclasses import dataclass

from .guest import Guest

FLAG_OPTIONS = ("cleaner", "fua", "nofua", "metadata_only")


@dataclass(frozen=True)
class Device:
    name: str
    uuid: str
    number: str
    """major:minor"""
    suspended: bool
    has_inactive_table: bool
    read_only: bool
    open_count: int

    @property
    def uuid_suffix(self) -> str:
        return self.uuid[len("LVM-") + 64 :]


@dataclass(frozen=True)
class CacheTable:
    sectors: int
    mode: str
    origin: str
    cache: str
    block_size: int
    options: dict[str, int]
    """A flag that is present has the value 1."""


@dataclass(frozen=True)
class CacheStatus:
    error: int
    total: int
    free: int
    writeback: int
    counters: tuple[int, ...]

    @property
    def used(self) -> int:
        return self.total - self.free


def name(volume: str) -> str:
    """The dm name of "vg/lv"; a dm name stays as it is."""
    if "/" not in volume:
        return volume
    return "-".join(part.replace("-", "--") for part in volume.split("/"))


def devices(guest: Guest) -> dict[str, Device]:
    columns = "name,uuid,major,minor,attr,open"
    listing = guest.run(["dmsetup", "info", "-c", "--noheadings", "--separator=|", "-o", columns])
    found = {}
    for line in listing.stdout.splitlines():
        if "|" in line:
            device, uuid, major, minor, attr, opened = line.split("|")
            flags = ("s" in attr, "I" in attr, "r" in attr)
            found[device] = Device(device, uuid, f"{major}:{minor}", *flags, int(opened))
    return found


def table(guest: Guest, volume: str) -> str:
    return guest.run(["dmsetup", "table", name(volume)]).stdout.strip()


def tables(guest: Guest) -> dict[str, list[str]]:
    """Every table, with mapped devices named in place of their numbers, which vary."""
    names = {device.number: device.name for device in devices(guest).values()}
    found: dict[str, list[str]] = {}
    for line in guest.run(["dmsetup", "table"]).stdout.splitlines() if names else ():
        device, _, words = line.partition(": ")
        named = re.sub(r"\b\d+:\d+\b", lambda number: names.get(number[0], number[0]), words)
        found.setdefault(device, []).append(" ".join(named.split()))
    return found


def is_cached(guest: Guest, volume: str) -> bool:
    return table(guest, volume).split()[2:3] == ["writecache"]


def cache_table(guest: Guest, volume: str) -> CacheTable:
    line = table(guest, volume)
    assert " writecache " in line, f"{volume} has no cache: {line}"
    _, sectors, _, mode, origin, cache, block_size, _, *rest = line.split()
    words = iter(rest)
    options = {word: 1 if word in FLAG_OPTIONS else int(next(words)) for word in words}
    return CacheTable(int(sectors), mode, origin, cache, int(block_size), options)


def cache_status(guest: Guest, volume: str) -> CacheStatus:
    line = guest.run(["dmsetup", "status", "--noflush", name(volume)]).stdout
    assert " writecache " in line, f"{volume} has no cache: {line}"
    error, total, free, writeback, *counters = map(int, line.split()[3:])
    return CacheStatus(error, total, free, writeback, tuple(counters))


def assert_settled(guest: Guest, *volumes: str) -> None:
    """Nothing is suspended or half loaded. If volumes are named, only they are mapped."""
    found = devices(guest)
    unsettled = [each for each in found.values() if each.suspended or each.has_inactive_table]
    assert not unsettled, f"left suspended, or with a table loaded: {unsettled}"
    mapped = sorted(each.name for each in found.values() if each.uuid.startswith("LVM-"))
    wanted = sorted(map(name, volumes))
    assert not volumes or mapped == wanted, f"mapped: {mapped}, expected: {wanted}"


def assert_none_mapped(guest: Guest) -> None:
    mapped = [each.name for each in devices(guest).values() if each.uuid.startswith("LVM-")]
    assert not mapped, f"still mapped: {mapped}"
