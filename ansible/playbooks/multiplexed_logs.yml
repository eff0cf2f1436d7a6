# SPDX-License-Identifier: GPL-3.0-or-later
# Two members of an Oracle-style redo log, each on its own disk and cached on its own socket, so
# that no one disk or DIMM holds both copies. The database is then given /dev/redo_a/log and
# /dev/redo_b/log.
---
- name: Cache each member of a multiplexed log on its own socket
  hosts: oracle
  become: true
  gather_facts: false
  vars:
    log_size: 32g
    log_cache_size: 8g
    log_members:
      - {vg: redo_a, disk: /dev/sdb, numa_node: 0}
      - {vg: redo_b, disk: /dev/sdc, numa_node: 1}
  tasks:
    - name: Find the persistent memory
      lvwc.storage.writecache_info:
      register: storage

    - name: Choose a namespace on each socket
      ansible.builtin.set_fact:
        log_pmem: "{{ log_pmem | default({}) | combine({item.vg: candidates | first}) }}"
      vars:
        candidates: >-
          {{ storage.devices | selectattr('mode', 'eq', 'fsdax')
             | selectattr('numa_node', 'eq', item.numa_node) | map(attribute='device') | sort }}
      loop: "{{ log_members }}"

    # lvg removes from a group any device that it was not given, so the pmem device is listed.
    - name: Make a volume group for each member
      community.general.lvg:
        vg: "{{ item.vg }}"
        pvs: ["{{ item.disk }}", "{{ log_pmem[item.vg] }}"]
      loop: "{{ log_members }}"

    - name: Make the log volumes
      community.general.lvol:
        vg: "{{ item.vg }}"
        lv: log
        size: "{{ log_size }}"
        pvs: "{{ item.disk }}"
        shrink: false
      loop: "{{ log_members }}"

    # Redo logs have 512-byte blocks unless they were made otherwise, and use direct I/O.
    - name: Cache them
      lvwc.storage.writecache:
        vg: "{{ item.vg }}"
        lv: log
        cache_devices: ["{{ log_pmem[item.vg] }}"]
        cache_size: "{{ log_cache_size }}"
        preset: redo-log-multiplexed
        settings:
          block_size: 512
      loop: "{{ log_members }}"
