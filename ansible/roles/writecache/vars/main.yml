# SPDX-License-Identifier: GPL-3.0-or-later
---
# An argument spec lets "a,b" pass for a list, but does not convert it.
writecache_package_list: >-
  {{ writecache_packages.split(',') | map('trim') | select | list
     if writecache_packages is string else writecache_packages }}
writecache_namespace_list: >-
  {{ writecache_fsdax_namespaces.split(',') | map('trim') | select | list
     if writecache_fsdax_namespaces is string else writecache_fsdax_namespaces }}
writecache_awaits_packages: "{{ ansible_check_mode and writecache_installation is changed }}"
