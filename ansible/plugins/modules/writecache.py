#!/usr/bin/python
# SPDX-License-Identifier: GPL-3.0-or-later
# It is under the GNU General Public License, version 3 or later.

from __future__ import annotations

DOCUMENTATION = r"""
module: writecache
short_description: Attach, tune, resize or remove the write cache of an LVM volume
version_added: 1.0.0
author: The lvwc authors (!UNKNOWN)
description:
  - Brings the dm-writecache of one logical volume to the state described, while it is in use.
  - A missing cache is attached, other settings are applied live, and a cache of another size or
    on another device is replaced. Cached data is written back before a cache is let go.
  - Without I(cachevol), I(cache_devices), I(cache_size) and I(cache_mirrors), the volume must have
    a cache, and only its settings are managed.
requirements:
  - lvwc 1.4 or later
  - Python 3.9 or later
attributes:
  check_mode:
    description: Reports lvwc's plan and writes nothing. The volume must exist already.
    support: full
  diff_mode:
    description: Shows the cachevol, its size, devices, mode and settings, before and after.
    support: full
options:
  vg:
    description: The volume group.
    type: str
    required: true
  lv:
    description: The volume to cache, which must exist. A thin pool goes by its own name.
    type: str
    required: true
  state:
    description:
      - Whether the volume has a cache. The volume itself is never made or removed.
      - C(absent) ignores I(cache_devices), I(cache_size), I(cache_stripes), I(cache_mirrors),
        I(cache_partition), I(settings) and I(preset).
    type: str
    choices: [present, absent]
    default: present
  cachevol:
    description:
      - An existing volume of the same group, to be erased and used as the cache.
      - LVM renames it to C(NAME_cvol) while it is attached. Go on giving C(NAME) here.
    type: str
  cache_devices:
    description:
      - Make the cachevol on these physical volumes, or on those with a C(@tag).
      - A blank device that is in no volume group is added to I(vg).
    type: list
    elements: str
  cache_size:
    description:
      - The size of that cachevol, such as C(8g) or C(8 GiB). Units are powers of 1024, a bare
        number is in MiB, and the size is rounded down to whole extents.
      - If left out, a new cache takes I(cache_devices) whole, and one that is already on them
        keeps its size.
    type: str
  cache_stripes:
    description: Stripe that cachevol over this many of I(cache_devices).
    type: int
  cache_mirrors:
    description:
      - Keep this many more copies of the cache, each on another of I(cache_devices), so that it
        outlives a device. A mirrored cache runs in ssd mode, even on persistent memory.
      - C(0) makes a mirrored cache plain. If left out, a cache keeps the copies that it has.
      - To mend a mirror that has lost a device, put its successor in I(cache_devices). The lost
        PV then leaves the volume group.
    type: int
  cache_partition:
    description:
      - Cut a partition of I(cache_size) from the one device in I(cache_devices), or from each for
        a mirror, so that other volume groups can have the rest.
      - The device must be blank, or have free space in a GPT. The first partition in a table
        that lvwc did not make needs I(safe_mode=false).
      - The partition is given back when its cachevol is removed.
    type: bool
    default: false
  settings:
    description:
      - All of the cache's settings. One that is neither here nor in I(preset) goes back to the
        kernel's default, also when this option is left out.
      - C(lvwc lvchange --cachesettings help) lists the keys. Watermarks take C(%), times take
        C(ms), C(s), C(min) or C(h) and are otherwise in milliseconds, and flags take booleans.
      - A null value counts as left out. C(default) undoes a value of I(preset).
      - C(block_size) and C(start_sector) are fixed when the cache is attached. Left out, they
        stay as they are, and another value fails the task.
    type: dict
  preset:
    description:
      - Settings for a workload, such as C(redo-log), under those in I(settings).
      - C(lvwc lvchange --preset help) lists them.
    type: str
  timeout:
    description:
      - The longest wait for writeback, such as C(30s) or C(10min). A bare number is in seconds.
      - Past it the task fails, and the cache stays attached with its data. By default there is
        no limit.
    type: str
  max_pause:
    description: Fail rather than hold the volume's I/O for longer than this, by lvwc's estimate.
    type: str
  keep_cachevol:
    description:
      - Whether a cachevol that is detached or replaced stays as an ordinary volume.
      - By default it stays if the task names a I(cachevol), and is removed otherwise.
      - A cachevol that is replaced by another I(cachevol) always stays.
    type: bool
  safe_mode:
    description:
      - Refuse a I(cachevol) that holds a signature, such as that of a filesystem, a first
        partition in a table that lvwc did not make, and I(force) with C(state=absent).
      - Even without it, cached data that can be read is never discarded.
    type: bool
    default: true
  force:
    description:
      - With C(state=present), accept volatile memory as the cache.
      - With C(state=absent), detach a cache whose device is gone, losing the writes on it.
    type: bool
    default: false
  devices:
    description:
      - Look at these devices alone, as LVM's C(--devices) does. They may be image files.
    type: list
    elements: path
seealso:
  - module: lvwc.storage.writecache_info
"""

EXAMPLES = r"""
- name: Cache the WAL volume on 8 GiB of persistent memory
  lvwc.storage.writecache:
    vg: db
    lv: wal
    cache_devices: [/dev/pmem0]
    cache_size: 8 GiB
    preset: redo-log

- name: Share one NVDIMM among the volume groups of four disks
  lvwc.storage.writecache:
    vg: "{{ item }}"
    lv: block
    cache_devices: [/dev/pmem0]
    cache_size: 16 GiB
    cache_partition: true
  loop: [osd0, osd1, osd2, osd3]

- name: Use an existing volume as the cache
  lvwc.storage.writecache:
    vg: db
    lv: data
    cachevol: fast
    settings:
      high_watermark: 30%
      low_watermark: 20%
      max_age: 30s

- name: Write back and remove the cache
  lvwc.storage.writecache:
    vg: db
    lv: wal
    state: absent
    timeout: 10min
"""

RETURN = r"""
cache:
  description: The volume after the task, or in check mode as it would be.
  returned: success
  type: dict
  contains:
    cached:
      description: Whether it has a cache. Without one, only I(active) comes with this.
      type: bool
    active:
      description: Whether it is active.
      type: bool
    cachevol:
      description: The name of the cachevol, without C(_cvol).
      type: str
    cache_size:
      description: The size of the cachevol, in bytes.
      type: int
    cache_devices:
      description: The physical volumes under the cachevol.
      type: list
      elements: str
    cache_mirrors:
      description: The copies of the cache beyond the first.
      type: int
    mode:
      description: C(pmem) or C(ssd); null on image files.
      type: str
    block_size:
      description: Bytes in a cache block.
      type: int
    settings:
      description: The stored settings, with times in milliseconds.
      type: dict
steps:
  description: What lvwc did or would do, each with an C(action) word and a C(text).
  returned: when lvwc made a plan
  type: list
  elements: dict
table:
  description: The kernel table line that the plan leads to, or null.
  returned: success
  type: str
stderr:
  description: lvwc's notices, warnings and errors.
  returned: when lvwc ran
  type: str
"""

import re
from typing import Any

from ansible.module_utils.basic import AnsibleModule
from ansible_collections.lvwc.storage.plugins.module_utils import program

ARGUMENTS = {
    "vg": {"type": "str", "required": True},
    "lv": {"type": "str", "required": True},
    "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
    "cachevol": {"type": "str"},
    "cache_devices": {"type": "list", "elements": "str"},
    "cache_size": {"type": "str"},
    "cache_stripes": {"type": "int"},
    "cache_mirrors": {"type": "int"},
    "cache_partition": {"type": "bool", "default": False},
    "settings": {"type": "dict"},
    "preset": {"type": "str"},
    "timeout": {"type": "str"},
    "max_pause": {"type": "str"},
    "keep_cachevol": {"type": "bool"},
    "safe_mode": {"type": "bool", "default": True},
    "force": {"type": "bool", "default": False},
    "devices": {"type": "list", "elements": "path"},
}
BLANK_BEFORE_UNIT = re.compile(r"(?<=\d)\s+(?=[A-Za-z%])")
# A comma between digits is left for lvwc to explain.
STARTS_ANOTHER_SETTING = re.compile(r"[\s;=]|,(?!\d)")


def options(flag: str, value: object) -> list[str]:
    """`flag` with each of the values; nothing for None."""
    values = value if isinstance(value, list) else [value]
    return [f"{flag}={str(each).strip()}" for each in values if each is not None]


class Task:
    def __init__(self, module: AnsibleModule) -> None:
        self.module = module
        self.params = module.params
        self.vg = self.name("vg")
        self.lv = self.name("lv")
        self.names_cachevol = self.params["cachevol"] is not None

    def name(self, option: str) -> str:
        """To lvchange, "vg/", "/dev/vg" and "@tag" would each mean many volumes."""
        name = str(self.params[option]).strip()
        if not name or "/" in name or name.startswith("@"):
            self.module.fail_json(msg=f'{option} takes one plain name, not "{name}"')
        return name

    def setting(self, key: str, value: object) -> str:
        words = [key.strip(), BLANK_BEFORE_UNIT.sub("", str(value).strip())]
        if isinstance(value, (list, dict)) or any(map(STARTS_ANOTHER_SETTING.search, words)):
            self.module.fail_json(
                msg=f'settings takes one value for each key, not "{key}: {value}"'
            )
        return "=".join(words)

    def settings_options(self) -> list[str]:
        given = (self.params["settings"] or {}).items()
        text = " ".join(self.setting(key, value) for key, value in given if value is not None)
        # The empty value clears what is stored, so that the rest is all there is.
        texts = ["", text] if text else [""]
        return options("--preset", self.params["preset"]) + options("--cachesettings", texts)

    def cache_options(self) -> list[str]:
        return [
            *options("--cachevol", self.params["cachevol"]),
            *options("--cachedevice", self.params["cache_devices"]),
            *options("--cachesize", self.params["cache_size"]),
            *options("--cachestripes", self.params["cache_stripes"]),
            *options("--cachemirrors", self.params["cache_mirrors"]),
            *(["--partition"] if self.params["cache_partition"] else []),
        ]

    def lvwc(self, *arguments: str) -> program.Outcome:
        devices = options("--devices", self.params["devices"])
        return program.run(self.module, "lvwc", arguments[0], *devices, *arguments[1:])

    def change(self, command: list[str], *, test: bool) -> program.Outcome:
        return self.lvwc(
            *command,
            *options("--timeout", self.params["timeout"]),
            *options("--max-pause", self.params["max_pause"]),
            *(["--force"] if self.params["force"] else []),
            *(["--test"] if test else []),
            *("--yes", "--json", "--", f"{self.vg}/{self.lv}"),
        )

    def refuse_wipe(self, plan: dict[str, Any]) -> None:
        for erasure in plan["erases"] if self.params["safe_mode"] else []:
            if "whose partition table is not" in erasure:
                self.module.fail_json(
                    msg=f"safe mode refuses to erase {erasure}. If that is the right device, "
                    "turn safe mode off for its first cache",
                    steps=plan["steps"],
                )
        # What lies on the free extents that lvwc takes for a new cachevol is nobody's data.
        if not self.params["safe_mode"] or not self.names_cachevol:
            return
        for step in plan["steps"]:
            if step["action"] == "wipe":
                self.module.fail_json(
                    msg=f"safe mode refuses to {step['text']}. If that data may go, erase it "
                    "with wipefs, or turn safe mode off",
                    steps=plan["steps"],
                )

    def make_present(self) -> program.Outcome:
        cache, settings = self.cache_options(), self.settings_options()
        if not cache:
            return self.change(["lvchange", *settings], test=self.module.check_mode)

        keep = ["--keep-cachevol"] if self.params["keep_cachevol"] else []
        command = ["replace", "--or-attach", *cache, *settings, *keep]
        preview = self.change(command, test=True)
        if preview.code != 0 or not preview.document.get("changed"):
            return preview
        self.refuse_wipe(preview.document)
        return preview if self.module.check_mode else self.change(command, test=False)

    def group_lacks_volume(self) -> bool:
        listing = self.lvwc(
            "lvs", "-a", "--reportformat=json", "-o", "lv_name,writecache_mode", "--", self.vg
        )
        if listing.code != 0 or not listing.document:
            return False
        rows = listing.document["report"][0]["lv"]
        return all(row["lv_name"].strip("[]") != self.lv for row in rows)

    def make_absent(self) -> program.Outcome:
        if self.params["force"] and self.params["safe_mode"]:
            self.module.fail_json(
                msg="safe mode refuses force with state=absent, which loses the writes in a "
                "cache whose device is gone; turn safe mode off to accept that"
            )
        keep = self.params["keep_cachevol"]
        keep = self.names_cachevol if keep is None else keep
        command = ["lvconvert", "--splitcache" if keep else "--uncache"]
        outcome = self.change(command, test=self.module.check_mode)
        # A play that goes on to remove the volume must be able to run twice.
        if outcome.document.get("before", {}) is None and self.group_lacks_volume():
            self.module.warn(outcome.error)
            self.module.exit_json(
                changed=False,
                msg=f"{self.vg}/{self.lv} does not exist",
                cache={"cached": False, "active": False},
                steps=[],
                table=None,
                stderr=outcome.stderr,
            )
        return outcome


def main() -> None:
    module = AnsibleModule(argument_spec=ARGUMENTS, supports_check_mode=True)
    task = Task(module)
    outcome = task.make_present() if module.params["state"] == "present" else task.make_absent()
    plan = program.need_document(module, outcome)
    module.exit_json(
        changed=plan["changed"],
        msg=plan["summary"],
        cache=plan["after"],
        steps=plan["steps"],
        table=plan["table"],
        stderr=outcome.stderr,
        diff={
            "before_header": plan["volume"],
            "after_header": plan["volume"],
            "before": plan["before"],
            "after": plan["after"],
        },
    )


if __name__ == "__main__":
    main()
