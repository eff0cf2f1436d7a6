# SPDX-License-Identifier: GPL-3.0-or-later
# community.general.lvol makes the volume and, here, the cachevol too. That takes a guard, as an
# attached "fast" is called "fast_cvol" and lvol would make a second one. With cache_devices in
# place of cachevol, neither the guard nor the second lvol task is needed.
---
- name: Cache a volume that lvol manages
  hosts: storage
  become: true
  gather_facts: false
  vars:
    data_vg: vg
    data_disk: /dev/sdb
    data_size: 500g
    data_cache_device: /dev/pmem0
    data_cache_size: 8g
  tasks:
    - name: Make the volume
      community.general.lvol:
        vg: "{{ data_vg }}"
        lv: data
        size: "{{ data_size }}"
        pvs: "{{ data_disk }}"
        shrink: false

    - name: See whether it is cached
      lvwc.storage.writecache_info:
        vg: "{{ data_vg }}"
        lv: data
      register: data_cache

    - name: Make the cachevol
      community.general.lvol:
        vg: "{{ data_vg }}"
        lv: fast
        size: "{{ data_cache_size }}"
        pvs: "{{ data_cache_device }}"
      when: not data_cache.caches

    - name: Attach it
      ansible.builtin.import_role:
        name: lvwc.storage.writecache
      vars:
        writecache_volumes:
          - vg: "{{ data_vg }}"
            lv: data
            cachevol: fast
