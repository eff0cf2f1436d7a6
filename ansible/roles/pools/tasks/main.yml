# SPDX-License-Identifier: GPL-3.0-or-later
---
- name: Prepare the host
  ansible.builtin.include_role:
    name: lvwc.storage.writecache
  vars:
    writecache_listed: []

- name: Bring the pools to their state
  ansible.builtin.include_tasks: pools.yml
  when: not (ansible_check_mode and writecache_installation is changed)
