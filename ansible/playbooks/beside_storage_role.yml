# SPDX-License-Identifier: GPL-3.0-or-later
# linux-system-roles.storage makes the volume and its filesystem, and lvwc its cache.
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
    storage_pools:
      - name: "{{ data_vg }}"
        disks: ["{{ data_disk }}"]
        volumes:
          - name: data
            size: "{{ data_size }}"
            fs_type: xfs
            mount_point: /srv/data
            cached: true
            cache_mode: writecache
            cache_devices: ["{{ data_cache_device }}"]
            cache_size: "{{ data_cache_size }}"
  tasks:
    - name: Make the volume, its filesystem and its cache
      ansible.builtin.include_role:
        name: lvwc.storage.pools
