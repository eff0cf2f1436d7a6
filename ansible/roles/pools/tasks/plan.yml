# SPDX-License-Identifier: GPL-3.0-or-later
---
- name: Look at the host
  lvwc.storage.pool_info:
  register: pools_host

- name: Divide the work
  ansible.builtin.set_fact:
    pools_work: >-
      {{ pools_description | lvwc.storage.split_pools(pools_host,
           storage_pool_defaults | default({}), storage_volume_defaults | default({})) }}
  # The description may hold passwords.
  no_log: true

- name: Refuse a faulty description
  ansible.builtin.fail:
    msg: "{{ pools_work.problems | join('\n') }}"
  when: pools_work.problems | length > 0
