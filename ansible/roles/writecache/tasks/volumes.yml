# SPDX-License-Identifier: GPL-3.0-or-later
---
- name: Bring each cache to its state
  lvwc.storage.writecache:
    vg: "{{ writecache_volume.vg }}"
    lv: "{{ writecache_volume.lv }}"
    state: "{{ writecache_given.state | default(omit) }}"
    cachevol: "{{ writecache_given.cachevol | default(omit) }}"
    cache_devices: "{{ writecache_given.cache_devices | default(omit) }}"
    cache_size: "{{ writecache_given.cache_size | default(omit) }}"
    cache_stripes: "{{ writecache_given.cache_stripes | default(omit) }}"
    cache_mirrors: "{{ writecache_given.cache_mirrors | default(omit) }}"
    cache_partition: "{{ writecache_given.cache_partition | default(omit) }}"
    settings: "{{ writecache_given.settings | default(omit) }}"
    preset: "{{ writecache_given.preset | default(omit) }}"
    timeout: "{{ writecache_given.timeout | default(omit) }}"
    max_pause: "{{ writecache_given.max_pause | default(omit) }}"
    keep_cachevol: "{{ writecache_given.keep_cachevol | default(omit) }}"
    force: "{{ writecache_given.force | default(omit) }}"
    devices: "{{ writecache_given.devices | default(omit) }}"
    safe_mode: "{{ writecache_safe_mode }}"
  vars:
    # A template would turn a null into an empty string.
    writecache_given: "{{ writecache_volume | dict2items | rejectattr('value', 'none') | items2dict }}"
  # The role pools has a list of its own, which no variable of the user's may replace.
  loop: "{{ writecache_listed | default(writecache_volumes) }}"
  loop_control:
    loop_var: writecache_volume
    label: "{{ writecache_volume.vg }}/{{ writecache_volume.lv }}"
  when: not writecache_awaits_packages
