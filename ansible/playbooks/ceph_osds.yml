# SPDX-License-Identifier: GPL-3.0-or-later
# A cache under each Ceph OSD. Each disk has its own volume group, as ceph-volume would make it,
# and each cache gets a partition of the one pmem device.
# Afterwards: ceph-volume lvm create --data osd0/block, and so on.
#
# All these OSDs lose their newest writes if the pmem device fails: replicate across hosts.
---
- name: Put a write cache under each OSD
  hosts: osds
  become: true
  gather_facts: false
  vars:
    osd_disks:
      osd0: /dev/sdb
      osd1: /dev/sdc
    osd_size: 7t
    osd_cache_device: /dev/pmem0
    osd_cache_size: 16g
  tasks:
    - name: List the volume groups
      ansible.builtin.command: vgs --noheadings -o vg_name
      register: osd_groups
      changed_when: false
      check_mode: false

    # On a later run, lvg would try to take the cache's partition out of the group.
    - name: Make a volume group on each new disk
      community.general.lvg:
        vg: "{{ item.key }}"
        pvs: "{{ item.value }}"
      loop: "{{ osd_disks | dict2items }}"
      when: item.key not in osd_groups.stdout.split()

    - name: Make a volume in each group
      community.general.lvol:
        vg: "{{ item.key }}"
        lv: block
        size: "{{ osd_size }}"
        pvs: "{{ item.value }}"
        shrink: false
      loop: "{{ osd_disks | dict2items }}"

    - name: Cache each volume
      lvwc.storage.writecache:
        vg: "{{ item }}"
        lv: block
        cache_devices: ["{{ osd_cache_device }}"]
        cache_size: "{{ osd_cache_size }}"
        cache_partition: true
        preset: ceph-osd
        settings:
          block_size: auto
      loop: "{{ osd_disks | list }}"
