# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
name: split_pools
short_description: Divide storage_pools between the storage role and lvwc
version_added: 1.0.0
author: The lvwc authors
description:
  - Takes pools in the form of linux-system-roles.storage, whose volumes may have
    C(cache_mode=writecache), and returns the work of that role and the work of lvwc.
  - The role C(lvwc.storage.pools) carries both out.
positional: host
options:
  _input:
    description: The pools.
    type: list
    elements: dict
    required: true
  host:
    description: What M(lvwc.storage.pool_info) returned.
    type: dict
    required: true
  pool_defaults:
    description: The storage role's C(storage_pool_defaults).
    type: dict
  volume_defaults:
    description: The storage role's C(storage_volume_defaults).
    type: dict
"""

EXAMPLES = r"""
- name: Show what the storage role would be given
  ansible.builtin.debug:
    msg: "{{ (storage_pools | lvwc.storage.split_pools(host)).pools }}"
"""

RETURN = r"""
_value:
  description: The work. If there are I(problems), the other lists are empty.
  type: dict
  contains:
    problems:
      description: The first fault in each pool, with the way out.
      type: list
      elements: str
    tag:
      description: The PVs to tag C(lvwc_cache) first, because they may lose their last cache.
      type: list
      elements: str
    before:
      description: Options for the module C(writecache), to run before the storage role.
      type: list
      elements: dict
    reserve:
      description: The cache PVs on which the storage role might otherwise put a volume.
      type: list
      elements: str
    pools:
      description: The pools for the storage role.
      type: list
      elements: dict
    after:
      description: Options for the module C(writecache), to run after the storage role.
      type: list
      elements: dict
    awaited:
      description: Those of I(after) whose volumes the storage role has yet to make.
      type: list
      elements: dict
"""

from collections.abc import Callable, Mapping
from typing import Any

from ansible_collections.lvwc.storage.plugins.plugin_utils.description import Problem, entries
from ansible_collections.lvwc.storage.plugins.plugin_utils.pool import Pool

Work = dict[str, list[Any]]
PARTS = ("problems", "tag", "before", "reserve", "pools", "after", "awaited")


def add_pool(work: Work, pool: Pool) -> None:
    pool.check()
    filtered, reserve = pool.for_role()
    work["tag"] += pool.pvs_to_tag()
    work["before"] += pool.before_role()
    work["reserve"] += reserve
    work["pools"].append(filtered)
    work["after"] += pool.after_role()
    work["awaited"] += [task for task in pool.after_role() if task["lv"] not in pool.existing]


def split_pools(
    pools: object,
    host: Mapping[str, Any],
    pool_defaults: Mapping[str, Any] | None = None,
    volume_defaults: Mapping[str, Any] | None = None,
) -> Work:
    work: Work = {part: [] for part in PARTS}
    try:
        described = [
            Pool(pool, host, volume_defaults or {})
            for pool in entries(pools or [], pool_defaults or {}, "the pools")
        ]
    except Problem as problem:
        return work | {"problems": [str(problem)]}
    for pool in described:
        try:
            pool.every_cache_device.update(*(other.named for other in described))
            add_pool(work, pool)
        except Problem as problem:
            work["problems"].append(str(problem))
    if work["problems"]:
        return {part: work[part] if part == "problems" else [] for part in PARTS}
    return work


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Work]]:
        return {"split_pools": split_pools}
