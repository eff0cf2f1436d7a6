# SPDX-License-Identifier: GPL-3.0-or-later
# The parameters of a role outrank the vars of an include_role in it. So the role includes itself,
# without parameters, to get here.
---
- name: Hand the pools over
  ansible.builtin.include_role:
    name: "{{ pools_call.role }}"
    tasks_from: "{{ pools_call.tasks }}"
  vars:
    storage_pools: "{{ pools_call.pools }}"
