# SPDX-License-Identifier: GPL-3.0-or-later
---
writecache_volumes: []
writecache_safe_mode: true
writecache_install: false
writecache_packages:
  - lvwc
writecache_fsdax_namespaces: []
writecache_metrics: false
writecache_writeback: false
