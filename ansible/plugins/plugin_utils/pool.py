# SPDX-License-Identifier: GPL-3.0-or-later
"""Divides one pool between the storage role and lvwc."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .description import Entry, entries, possible_paths, size_in_bytes
from .room import Room

MODE = "writecache"
CACHE_TAG = "lvwc_cache"
"""On a PV that has lost its cache, so that it does not become room for volumes."""
OUR_KEYS = {
    "cache_max_pause": "max_pause",
    "cache_mirrors": "cache_mirrors",
    "cache_partition": "cache_partition",
    "cache_preset": "preset",
    "cache_settings": "settings",
    "cache_stripes": "cache_stripes",
    "cache_timeout": "timeout",
}
"""Each key that the storage role lacks, and the module's option for it."""
SHARED_KEYS = ("cache_devices", "cache_mode", "cache_size")
DRAIN_KEYS = ("cache_max_pause", "cache_timeout")
UNCACHEABLE = {
    "thin": "a thin volume takes no writecache; cache its pool with the module writecache",
    "compression": "a VDO volume takes no writecache; turn compression or cached off",
    "deduplication": "a VDO volume takes no writecache; turn deduplication or cached off",
}


def is_ours(volume: Entry) -> bool:
    return bool(volume.word("cache_mode") == MODE)


class Pool:
    def __init__(self, pool: Entry, host: Mapping[str, Any], defaults: Mapping[str, Any]) -> None:
        self.devices = host["devices"]
        self.group = host["groups"].get(pool.name)
        self.pool = pool = pool.as_existing() if self.group else pool
        self.pvs = self.group["pvs"] if self.group else []
        self.existing = self.group["volumes"] if self.group else {}
        described = entries(
            pool.get("volumes") or [], defaults, f"the volumes of {pool.label}", f"{pool.label}/"
        )
        self.volumes = [
            each.as_existing() if each.name in self.existing else each for each in described
        ]
        self.paths = {
            name: path for path, device in self.devices.items() for name in (path, *device["links"])
        }
        self.disks = self.resolve(pool.names("disks"))
        self.members = {path for pv in self.pvs for path in self.stack(pv["path"])}
        self.named = self.resolve(
            [name for each in self.volumes if is_ours(each) for name in each.names("cache_devices")]
        )
        self.cache_pvs = [pv for pv in self.pvs if self.is_for_caches(pv)]
        self.data_pvs = [pv for pv in self.pvs if pv not in self.cache_pvs]
        self.every_cache_device = self.named | {
            pv["path"]
            for group in host["groups"].values()
            for pv in group["pvs"]
            if pv["holds_writecache"]
        }
        """Those of other pools count too, since the storage role would erase them."""

    def path(self, name: str) -> str | None:
        return next((self.paths[each] for each in possible_paths(name) if each in self.paths), None)

    def resolve(self, names: list[str]) -> set[str]:
        return set(filter(None, map(self.path, names)))

    def stack(self, path: str) -> set[str]:
        return set(self.devices[path]["stack"]) if path in self.devices else set()

    def is_for_caches(self, pv: Mapping[str, Any]) -> bool:
        stack = self.stack(pv["path"])
        if pv["holds_writecache"] or CACHE_TAG in pv["tags"] or stack & self.named:
            return True
        # Another tool may have detached the cache from it.
        return bool(self.disks) and not stack & self.disks and any("/pmem" in up for up in stack)

    def withheld(self) -> set[str]:
        """The disks that are not members yet, and are a cache device, on one or under one."""
        return {
            disk
            for disk in self.disks - self.members
            for cache in self.every_cache_device
            if cache in self.stack(disk) or disk in self.stack(cache)
        }

    def type_now(self, volume: Entry) -> str | None:
        return self.existing[volume.name]["type"] if volume.name in self.existing else None

    def is_encrypted(self, volume: Entry) -> bool:
        path = self.path(f"/dev/{self.pool.name}/{volume.name}")
        return bool(volume.flag("encryption")) or any(
            device["encrypted"] and path in device["stack"] for device in self.devices.values()
        )

    def stays(self, volume: Entry) -> bool:
        return bool(self.pool.present and volume.present)

    def wants_cache(self, volume: Entry) -> bool:
        return self.stays(volume) and is_ours(volume) and bool(volume.flag("cached"))

    def may_have_cache(self, volume: Entry) -> bool:
        """It has one, or an interrupted detach may have left its cachevol."""
        now = self.type_now(volume)
        return now == MODE or (is_ours(volume) and now is not None and not volume.flag("thin"))

    def check_pool(self) -> None:
        problem = self.pool.problem
        if (self.cache_pvs or any(map(is_ours, self.volumes))) and not all(
            pv["path"] for pv in self.pvs
        ):
            raise problem('a PV is missing; bring it back, or see "lvwc health" for the way on')
        if not any(map(self.wants_cache, self.volumes)):
            return
        if self.pool.word("type") not in ("", "lvm") or self.pool.flag("shared"):
            raise problem("only a pool of type lvm that is not shared can have a writecache")
        members = self.named | self.members
        if self.pool.flag("encryption") or any(self.devices[path]["encrypted"] for path in members):
            # The storage role rebuilds a pool of which only some members are encrypted.
            raise problem(
                "a writecache cannot join a pool of encrypted devices, nor be on one; set "
                "encryption on the volume instead, which covers its cache too"
            )
        if not self.data_pvs and self.disks <= self.withheld() | self.members:
            raise problem("each of its disks is a cache device; add one for the volumes to disks")

    def check_keys(self, volume: Entry) -> None:
        known = sorted([*OUR_KEYS, *SHARED_KEYS])
        for key in map(str, volume.given):
            if key.startswith("cache_") and key not in known:
                raise volume.problem(f"{key} is not known; choose from {', '.join(known)}")
            if key in OUR_KEYS and volume.flag("cached") and not is_ours(volume):
                raise volume.problem(f"{key} needs cache_mode: {MODE}")

    def check_active(self, volume: Entry) -> None:
        is_inactive = volume.name in self.existing and not self.existing[volume.name]["active"]
        if is_inactive and self.stays(volume) and (self.cache_pvs or self.named):
            raise volume.problem(
                "it is inactive, and the storage role may take it for blank and format it; "
                f'run "lvchange -ay {volume.label}" first'
            )

    def check_other_cache(self, volume: Entry) -> None:
        if self.type_now(volume) == MODE:
            raise volume.problem(
                f"it has a writecache; set cache_mode: {MODE} to keep that, or cached: false for "
                "one run to make way for a dm-cache"
            )
        ours = self.named.union(pv["path"] for pv in self.pvs if pv["holds_writecache"])
        if self.resolve(volume.names("cache_devices")) & ours:
            raise volume.problem(
                "its dm-cache cannot share a device with a writecache; use another"
            )

    def check_cache(self, volume: Entry) -> None:
        for key, reason in UNCACHEABLE.items():
            if volume.flag(key):
                raise volume.problem(reason)
        if self.type_now(volume) == "cache":
            raise volume.problem("it has a dm-cache; set cached: false for one run to remove that")
        if not volume.names("cache_devices"):
            raise volume.problem("cache_devices is empty; name the device for its cache there")
        for name in volume.names("cache_devices"):
            if not self.path(name):
                raise volume.problem(
                    f'the cache device {name} is not on this host; "lvwc devices" lists its '
                    "persistent memory"
                )
        if size_in_bytes(volume.word("cache_size")) is None:
            raise volume.problem(
                f'cache_size takes a size such as 8g or 8 GiB, not "{volume.get("cache_size")}"'
            )

    def check(self) -> None:
        self.check_pool()
        for volume in self.volumes:
            self.check_keys(volume)
            self.check_active(volume)
            if self.wants_cache(volume):
                self.check_cache(volume)
            elif self.stays(volume) and volume.flag("cached"):
                self.check_other_cache(volume)

    def room(self) -> Room | None:
        if not self.cache_pvs or not self.pool.present:
            return None
        unused = max((pv["device_size"] - pv["size"] for pv in self.data_pvs), default=0)
        grows = self.pool.flag("grow_to_fill") and unused > 2 * self.group["extent_size"]
        may_gain = grows or bool(self.disks - self.members - self.withheld())
        return Room(self.group, self.data_pvs, may_gain=may_gain)

    def volume_for_role(self, volume: Entry, room: Room | None) -> dict[str, Any]:
        filtered = {key: value for key, value in volume.given.items() if key not in OUR_KEYS}
        if is_ours(volume) or self.type_now(volume) == MODE:
            filtered = {key: value for key, value in filtered.items() if key not in SHARED_KEYS}
            # With anything else, the storage role makes a dm-cache or detaches our cache.
            filtered["cached"] = self.type_now(volume) == MODE
        filtered.update(room.fit(volume, encrypted=self.is_encrypted(volume)) if room else {})
        return filtered

    def for_role(self) -> tuple[dict[str, Any], list[str]]:
        """The pool for the storage role, and the PVs that it must not take extents from."""
        filtered, room = dict(self.pool.given), self.room()
        if self.volumes:
            filtered["volumes"] = [self.volume_for_role(each, room) for each in self.volumes]
        # Without disks, the storage role keeps the members that there are.
        if self.pool.names("disks") and self.pool.word("type") in ("", "lvm"):
            members = [pv["path"] for pv in self.cache_pvs]
            left_out = self.withheld().union(members)
            others = [name for name in self.pool.names("disks") if self.path(name) not in left_out]
            filtered |= {"disks": others + members} if left_out else {}
        open_pvs = [pv["path"] for pv in self.cache_pvs if pv["allocatable"]]
        return filtered, open_pvs if room and room.allocates else []

    def cache_device(self, volume: Entry, name: str) -> list[str]:
        """As in the storage role, a drive stands for the pool's PVs on it."""
        path = self.path(name)
        pvs = [pv["path"] for pv in self.cache_pvs if path in self.stack(pv["path"])]
        pvs = pvs or sorted(disk for disk in self.withheld() if path in self.stack(disk))
        return pvs if pvs and not volume.flag("cache_partition") else [str(path)]

    def task(self, volume: Entry) -> dict[str, Any]:
        """The options of the module writecache."""
        wanted = self.wants_cache(volume)
        task: dict[str, Any] = {
            "vg": self.pool.name,
            "lv": volume.name,
            "state": "present" if wanted else "absent",
        }
        keys = OUR_KEYS if wanted else DRAIN_KEYS
        task |= {OUR_KEYS[key]: volume.get(key) for key in keys if volume.get(key) is not None}
        if not wanted:
            return task
        names = volume.names("cache_devices")
        task["cache_devices"] = [path for name in names for path in self.cache_device(volume, name)]
        size = size_in_bytes(volume.word("cache_size"))
        return task | ({"cache_size": f"{size}b"} if size else {})

    def pvs_to_tag(self) -> list[str]:
        """Those that may lose their last cache in this run."""
        cached = [each for each in self.volumes if self.type_now(each) == MODE]
        all_stay = all(map(self.wants_cache, cached))
        return [
            pv["path"]
            for pv in self.pvs
            if cached and self.pool.present and pv["holds_writecache"]
            if CACHE_TAG not in pv["tags"]
            and not (all_stay and self.stack(pv["path"]) & self.named)
        ]

    def before_role(self) -> list[dict[str, Any]]:
        """A volume that is to go loses its cache first, which gives a partition back."""
        leaving = [each for each in self.volumes if not self.stays(each)]
        if not self.pool.present:
            unlisted = self.existing.keys() - {each.name for each in self.volumes}
            leaving += [Entry({"name": name}, {}, name) for name in sorted(unlisted)]
        return [self.task(each) for each in leaving if self.type_now(each) == MODE]

    def after_role(self) -> list[dict[str, Any]]:
        """Caches go before any comes, to leave it their room."""
        tasks = [
            self.task(each)
            for each in self.volumes
            if self.wants_cache(each) or (self.stays(each) and self.may_have_cache(each))
        ]
        return sorted(tasks, key=lambda task: bool(task["state"] == "present"))
