# SPDX-License-Identifier: GPL-3.0-or-later
# A new PostgreSQL cluster on Debian, with its WAL on a cached volume of the existing group "db".
---
- name: Put PostgreSQL's WAL behind a write cache
  hosts: postgresql
  become: true
  gather_facts: false
  vars:
    wal_vg: db
    wal_disk: /dev/sdb
    wal_size: 64g
    wal_cache_device: /dev/pmem0
    wal_cache_size: 8g
    wal_mount: /srv/wal
    postgresql_version: "15"
    postgresql_cluster: cached
  tasks:
    # Naming the disk keeps the volume off the pmem device, once that is in the group.
    - name: Make the WAL volume
      community.general.lvol:
        vg: "{{ wal_vg }}"
        lv: wal
        size: "{{ wal_size }}"
        pvs: "{{ wal_disk }}"
        shrink: false

    # Unless something needs small sectors, auto takes 4096-byte blocks, which need the least RAM.
    - name: Cache it
      lvwc.storage.writecache:
        vg: "{{ wal_vg }}"
        lv: wal
        cache_devices: ["{{ wal_cache_device }}"]
        cache_size: "{{ wal_cache_size }}"
        preset: redo-log
        settings:
          block_size: auto

    - name: Make its filesystem
      community.general.filesystem:
        dev: /dev/{{ wal_vg }}/wal
        fstype: xfs

    - name: Mount it
      ansible.posix.mount:
        src: /dev/{{ wal_vg }}/wal
        path: "{{ wal_mount }}"
        fstype: xfs
        state: mounted

    - name: Make the WAL folder
      ansible.builtin.file:
        path: "{{ wal_mount }}/{{ postgresql_cluster }}"
        state: directory
        owner: postgres
        group: postgres
        mode: "0700"

    - name: Make and start the cluster
      ansible.builtin.command:
        argv:
          - pg_createcluster
          - --start
          - "{{ postgresql_version }}"
          - "{{ postgresql_cluster }}"
          - --
          - --waldir={{ wal_mount }}/{{ postgresql_cluster }}
        creates: /etc/postgresql/{{ postgresql_version }}/{{ postgresql_cluster }}
