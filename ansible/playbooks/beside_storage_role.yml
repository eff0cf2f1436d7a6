# SPDX-License-Identifier: GPL-3.0-or-later
# linux-system-roles.storage makes the volume and its filesystem. By its source, that role detaches
# any cache from a listed volume unless told "cached: true", even in check mode, and makes a
# dm-cache if told so of a volume without one. So "cached" has to follow what is there.
---
- name: Cache a volume that the storage role manages
  hosts: storage
  become: true
  vars:
    data_vg: vg
    data_disk: /dev/sdb
    data_size: 500g
    data_cache_device: /dev/pmem0
    data_cache_size: 8g
  tasks:
    # Not writecache_info, which would miss the cache of an inactive volume.
    - name: List the cached volumes
      ansible.builtin.command:
        argv: [lvs, --noheadings, --options, lv_full_name, --select, segtype=writecache]
      register: cached_volumes
      changed_when: false
      check_mode: false

    - name: Make the volume and its filesystem
      ansible.builtin.include_role:
        name: linux-system-roles.storage
      vars:
        storage_pools:
          - name: "{{ data_vg }}"
            disks: "{{ [data_disk] + ([data_cache_device] if is_cached else []) }}"
            volumes:
              - name: data
                size: "{{ data_size }}"
                fs_type: xfs
                mount_point: /srv/data
                cached: "{{ is_cached }}"
        is_cached: "{{ data_vg ~ '/data' in cached_volumes.stdout.split() }}"

    # The pmem device joins the group only now, so the volume cannot have been put on it.
    - name: Cache it
      lvwc.storage.writecache:
        vg: "{{ data_vg }}"
        lv: data
        cache_devices: ["{{ data_cache_device }}"]
        cache_size: "{{ data_cache_size }}"
