# SPDX-License-Identifier: GPL-3.0-or-later
---
- name: Install lvwc
  ansible.builtin.package:
    name: "{{ writecache_package_list + (['ndctl'] if writecache_namespace_list else []) }}"
    state: present
  when: writecache_install | bool
  register: writecache_installation

- name: Say what check mode cannot show
  ansible.builtin.debug:
    msg: The packages are not installed yet, so the rest of the role cannot be planned.
  when: writecache_awaits_packages

- name: Set namespaces to fsdax
  lvwc.storage.fsdax_namespace:
    name: "{{ writecache_namespace }}"
    safe_mode: "{{ writecache_safe_mode }}"
  loop: "{{ writecache_namespace_list }}"
  loop_control:
    loop_var: writecache_namespace
  when: not writecache_awaits_packages

- name: Manage the caches
  ansible.builtin.import_tasks: volumes.yml

- name: Turn on the metrics timer
  ansible.builtin.systemd:
    name: lvwc-metrics.timer
    enabled: true
    state: started
  when:
    - writecache_metrics | bool
    - not writecache_awaits_packages

- name: Turn on the writeback service
  ansible.builtin.systemd:
    name: lvwc-writeback.service
    enabled: true
    state: started
  when:
    - writecache_writeback | bool
    - not writecache_awaits_packages
