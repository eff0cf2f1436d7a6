# SPDX-License-Identifier: GPL-3.0-or-later
---
pools_description: "{{ storage_pools | default([]) }}"
pools_storage_role: linux-system-roles.storage
