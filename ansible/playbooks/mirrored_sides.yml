# SPDX-License-Identifier: GPL-3.0-or-later
# md RAID1 over two cached volumes, each with its own volume group, disk and NVDIMM. It survives
# any one device, and both caches run in pmem mode. Afterwards, use /dev/md/data.
---
- name: Mirror two cached volumes with md
  hosts: mirrored
  become: true
  gather_facts: false
  vars:
    array_name: data
    array_size: 500g
    array_cache_size: 8g
    # This becomes the array's sector size. Take 512 for programs that use smaller direct I/O.
    array_block_size: 4096
    array_sides:
      - {vg: side0, disk: /dev/sdb, cache_device: /dev/pmem0}
      - {vg: side1, disk: /dev/sdc, cache_device: /dev/pmem1}
    array_conf: /etc/mdadm/mdadm.conf
    array_paths: >-
      {{ array_sides | map(attribute='vg') | map('regex_replace', '^(.+)$', '/dev/\1/' ~ array_name) }}
  tasks:
    - name: List the volume groups
      ansible.builtin.command: vgs --noheadings -o vg_name
      register: array_groups
      changed_when: false
      check_mode: false

    # LVM activates no group that lacks a PV at boot, so the sides must not share one.
    # On a later run, lvg would try to take the cache's device out of the group.
    - name: Make a volume group for each new side
      community.general.lvg:
        vg: "{{ item.vg }}"
        pvs: "{{ item.disk }}"
      loop: "{{ array_sides }}"
      when: item.vg not in array_groups.stdout.split()

    - name: Make a volume in each group
      community.general.lvol:
        vg: "{{ item.vg }}"
        lv: "{{ array_name }}"
        size: "{{ array_size }}"
        pvs: "{{ item.disk }}"
        shrink: false
      loop: "{{ array_sides }}"

    - name: Cache each volume
      lvwc.storage.writecache:
        vg: "{{ item.vg }}"
        lv: "{{ array_name }}"
        cache_devices: ["{{ item.cache_device }}"]
        cache_size: "{{ array_cache_size }}"
        settings:
          block_size: "{{ array_block_size }}"
      loop: "{{ array_sides }}"

    - name: See what the volumes hold
      ansible.builtin.command:
        argv: "{{ ['wipefs', '--no-act'] + array_paths }}"
      register: array_signatures
      changed_when: false
      check_mode: false

    # A bitmap halves the rate of synchronous writes. Blank sides need no first copy.
    - name: Make the array, if both are blank
      ansible.builtin.command: >-
        mdadm --create /dev/md/{{ array_name }} --run --level=1 --raid-devices={{ array_sides | length }}
        --metadata=1.2 --bitmap=none --assume-clean {{ array_paths | join(' ') }}
      when: not array_signatures.stdout
      changed_when: true
      notify: Write the superblocks to the disks

    - name: Describe the array
      ansible.builtin.command: mdadm --detail --export /dev/md/{{ array_name }}
      register: array_detail
      changed_when: false
      check_mode: false

    - name: Have it assembled under its name at boot
      ansible.builtin.lineinfile:
        path: "{{ array_conf }}"
        search_string: "ARRAY /dev/md/{{ array_name }} "
        line: ARRAY /dev/md/{{ array_name }} UUID={{ array_detail.stdout | regex_search('(?<=MD_UUID=).+') }}
        create: true
        mode: "0644"
      notify: Rebuild the initramfs

    # Two groups that are activated at once must not race to load the target.
    - name: Load the kernel's target early
      ansible.builtin.lineinfile:
        path: /etc/modules-load.d/dm-writecache.conf
        line: dm-writecache
        create: true
        mode: "0644"

  handlers:
    # lvwc then knows a side by its disk alone.
    - name: Write the superblocks to the disks
      ansible.builtin.command: lvwc flush {{ item }}
      loop: "{{ array_paths }}"
      changed_when: true

    # The one of initramfs-tools has a copy of mdadm.conf, and may be first to see the sides.
    - name: Rebuild the initramfs
      ansible.builtin.command:
        cmd: update-initramfs -u -k all
        removes: /usr/sbin/update-initramfs
