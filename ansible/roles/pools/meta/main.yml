# SPDX-License-Identifier: GPL-3.0-or-later
---
galaxy_info:
  author: The lvwc authors
  description: The storage role's pools, with write caches
  license: GPL-3.0-or-later
  min_ansible_version: "2.14"
  platforms:
    - name: Debian
      versions:
        - all
dependencies: []
