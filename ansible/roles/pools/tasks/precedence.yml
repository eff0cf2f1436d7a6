# SPDX-License-Identifier: GPL-3.0-or-later
---
- name: Refuse storage_pools as an extra variable
  ansible.builtin.fail:
    msg: >-
      storage_pools was given with --extra-vars, so the storage role would read it unfiltered and
      mishandle the caches. Name it pools_description there, or set it in the play or the inventory.
  when: storage_pools != 'hidden'
