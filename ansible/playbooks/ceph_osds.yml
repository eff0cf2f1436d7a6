# SPDX-License-Identifier: GPL-3.0-or-later
# A cache under each Ceph OSD. A cache must be in its volume's group and a device can be in only
# one, so the disks share a group with the pmem device and each volume is pinned to its disk.
# Afterwards: ceph-volume lvm create --data osds/osd0, and so on.
#
# All these OSDs lose their newest writes if the pmem device fails: replicate across hosts.
---
- name: Put a write cache under each OSD
  hosts: osds
  become: true
  gather_facts: false
  vars:
    osd_vg: osds
    osd_disks:
      osd0: /dev/sdb
      osd1: /dev/sdc
    osd_size: 7t
    osd_cache_device: /dev/pmem0
    osd_cache_size: 16g
  tasks:
    - name: Make the volume group
      community.general.lvg:
        vg: "{{ osd_vg }}"
        pvs: "{{ osd_disks.values() | list + [osd_cache_device] }}"

    - name: Make a volume on each disk
      community.general.lvol:
        vg: "{{ osd_vg }}"
        lv: "{{ item.key }}"
        size: "{{ osd_size }}"
        pvs: "{{ item.value }}"
        shrink: false
      loop: "{{ osd_disks | dict2items }}"

    - name: Cache each volume
      lvwc.storage.writecache:
        vg: "{{ osd_vg }}"
        lv: "{{ item }}"
        cache_devices: ["{{ osd_cache_device }}"]
        cache_size: "{{ osd_cache_size }}"
        preset: ceph-osd
        settings:
          block_size: auto
      loop: "{{ osd_disks | list }}"
