# SPDX-License-Identifier: GPL-3.0-or-later
---
# It marks a PV that this role closed to allocation, so that the next run opens it after a kill.
pools_tag: lvwc_reserved
pools_left_reserved: >-
  {{ pools_host.groups.values() | map(attribute='pvs') | flatten | selectattr('path')
     | selectattr('tags', 'contains', pools_tag) | map(attribute='path') | list }}
pools_unplanned: "{{ pools_work.awaited if ansible_check_mode else [] }}"
