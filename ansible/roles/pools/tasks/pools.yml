# SPDX-License-Identifier: GPL-3.0-or-later
---
- name: Plan
  ansible.builtin.import_tasks: plan.yml

- name: Check that the storage role will get the filtered pools
  ansible.builtin.include_role:
    name: lvwc.storage.pools
    tasks_from: hand_over.yml
  vars:
    pools_call: {role: lvwc.storage.pools, tasks: precedence.yml, pools: hidden}

- name: Open the cache devices that an interrupted run left closed
  ansible.builtin.command:
    argv: "{{ ['lvm', 'pvchange', '--allocatable=y', '--deltag', pools_tag] + pools_left_reserved }}"
  when: pools_left_reserved | length > 0
  changed_when: true

- name: Mark the devices that may lose their last cache, so that no volume gets them later
  ansible.builtin.command:
    argv: "{{ ['lvm', 'pvchange', '--addtag', 'lvwc_cache'] + pools_work.tag }}"
  when: pools_work.tag | length > 0
  changed_when: true

- name: Remove the caches of volumes that are to go
  ansible.builtin.include_role:
    name: lvwc.storage.writecache
    tasks_from: volumes.yml
  vars:
    writecache_listed: "{{ pools_work.before }}"
  when: pools_work.before | length > 0

- name: Plan from what is there now
  ansible.builtin.include_tasks: plan.yml
  when: pools_left_reserved | length > 0 or pools_work.before | length > 0

- name: Make the pools, volumes and filesystems
  vars:
    pools_reserves: "{{ pools_work.reserve | length > 0 and not ansible_check_mode }}"
  block:
    # The storage role cannot be told which PVs a volume may use.
    - name: Close the cache devices to allocation
      ansible.builtin.command:
        argv: "{{ ['lvm', 'pvchange', '--allocatable=n', '--addtag', pools_tag] + pools_work.reserve }}"
      when: pools_reserves
      changed_when: false

    - name: Run the storage role
      ansible.builtin.include_role:
        name: lvwc.storage.pools
        tasks_from: hand_over.yml
      vars:
        pools_call: {role: "{{ pools_storage_role }}", tasks: main.yml, pools: "{{ pools_work.pools }}"}
  always:
    - name: Open the cache devices again
      ansible.builtin.command:
        argv: [lvm, pvchange, --allocatable=y, --deltag, "{{ pools_tag }}", "@{{ pools_tag }}"]
      when: pools_reserves
      changed_when: false

- name: Bring the caches to their state
  ansible.builtin.include_role:
    name: lvwc.storage.writecache
    tasks_from: volumes.yml
  vars:
    writecache_listed: "{{ pools_work.after | reject('in', pools_unplanned) | list }}"

- name: Say which caches check mode cannot plan
  ansible.builtin.debug:
    msg: "{{ pools_cache.vg }}/{{ pools_cache.lv }} would be cached, once it exists."
  loop: "{{ pools_unplanned }}"
  loop_control:
    loop_var: pools_cache
    label: "{{ pools_cache.vg }}/{{ pools_cache.lv }}"
  changed_when: true
