#!/usr/bin/python
# SPDX-License-Identifier: GPL-3.0-or-later
# It is under the GNU General Public License, version 3 or later.

from __future__ import annotations

DOCUMENTATION = r"""
module: writecache_info
short_description: Report the running write caches and the persistent memory of a host
version_added: 1.0.0
author: The lvwc authors (!UNKNOWN)
description:
  - Returns what C(lvwc status --json) and C(lvwc devices --json) report.
  - Numbers and booleans are real ones. What is unknown is null, never 0.
requirements:
  - lvwc
  - Python 3.9 or later
attributes:
  check_mode:
    description: Changes nothing in any mode.
    support: full
options:
  vg:
    description: List only the caches in this volume group.
    type: str
  lv:
    description: List only the caches of volumes with this name.
    type: str
seealso:
  - module: lvwc.storage.writecache
"""

EXAMPLES = r"""
- name: Read the caches
  lvwc.storage.writecache_info:
  register: storage

- name: Stop before maintenance if a cache has failed
  ansible.builtin.assert:
    that: storage.caches | selectattr('error') | list == []
"""

RETURN = r"""
caches:
  description:
    - The cache of each active volume. An inactive volume is not listed.
    - These are the main keys; lvwc-status(8) has all settings and counters.
  returned: success
  type: list
  elements: dict
  contains:
    vg:
      description: The volume group.
      type: str
    lv:
      description: The cached volume.
      type: str
    mode:
      description: C(pmem) or C(ssd).
      type: str
    block_size:
      description: Bytes in a cache block.
      type: int
    total_blocks:
      description: The capacity of the cache.
      type: int
    used_blocks:
      description: Blocks that hold data.
      type: int
    writeback_blocks:
      description: Blocks on their way to the origin.
      type: int
    high_watermark:
      description: The percentage at which writeback starts.
      type: int
    low_watermark:
      description: The percentage at which writeback stops.
      type: int
    error:
      description: Whether the cache has failed and refuses writes.
      type: bool
    findings:
      description: What is wrong, each with C(code), C(severity), C(text) and C(remedy).
      type: list
      elements: dict
other_caches:
  description:
    - Each running cache that LVM did not make, whatever I(vg) and I(lv) are.
    - They have C(dm_name), C(cache_device) and C(origin_device) in place of C(vg) and C(lv).
  returned: success
  type: list
  elements: dict
devices:
  description:
    - Each persistent memory namespace, and each region without one.
    - These are the main keys; lvwc-devices(8) has all.
  returned: success
  type: list
  elements: dict
  contains:
    name:
      description: Such as C(namespace0.0).
      type: str
    device:
      description: Its block device, or null.
      type: str
    mode:
      description: C(fsdax), C(raw), C(sector) or C(devdax).
      type: str
    size_bytes:
      description: Its size.
      type: int
    numa_node:
      description: The NUMA node that it is attached to.
      type: int
    health:
      description: C(ok), C(unknown), C(non-critical), C(critical) or C(fatal).
      type: str
    caches:
      description: The volumes that are cached on it, as C(vg/lv).
      type: list
      elements: str
    problems:
      description: What to fix, each with C(kind), C(text), C(command) and C(erases_data).
      type: list
      elements: dict
ssds:
  description:
    - Each SSD that holds a cache or has room for one, and any other disk that holds one.
    - They have C(device), C(size_bytes), C(caches), C(room) and more; see lvwc-devices(8).
  returned: success
  type: list
  elements: dict
"""

from ansible.module_utils.basic import AnsibleModule
from ansible_collections.lvwc.storage.plugins.module_utils import program

ARGUMENTS = {"vg": {"type": "str"}, "lv": {"type": "str"}}


def main() -> None:
    module = AnsibleModule(argument_spec=ARGUMENTS, supports_check_mode=True)
    wanted = {key: module.params[key].strip() for key in ARGUMENTS if module.params[key]}
    status = program.report(module, "status")
    devices = program.report(module, "devices")
    module.exit_json(
        changed=False,
        caches=[cache for cache in status["caches"] if wanted.items() <= cache.items()],
        other_caches=status.get("other_caches", []),
        devices=devices["devices"],
        ssds=devices.get("ssds", []),
    )


if __name__ == "__main__":
    main()
