# SPDX-License-Identifier: LGPL-2.1-or-later
# Prometheus alerts on the metrics of lvwc-metrics(8).
groups:
  - name: lvwc
    rules:
      - alert: WritecacheDeviceLost
        expr: lvwc_device_lost{redundant="no"} == 1
        labels:
          severity: critical
        annotations:
          summary: >-
            {{ $labels.device }}, under the {{ $labels.side }} of
            {{ $labels.vg }}/{{ $labels.lv }}, is {{ $labels.state }}
          description: >-
            Bring it back, and run lvwc lvchange --refresh {{ $labels.vg }}/{{ $labels.lv }}.
            lvwc status says what to do if it is gone for good.

      - alert: WritecacheLegLost
        expr: lvwc_device_lost{redundant="yes"} == 1
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $labels.device }}, a leg or path of the {{ $labels.side }} of
            {{ $labels.vg }}/{{ $labels.lv }}, is {{ $labels.state }}
          description: No data is lost. Replace the device, or bring it back; see lvwc status.

      - alert: WritecacheSideLost
        expr: lvwc_condition{condition="side_lost"} == 1
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: "The md array above {{ $labels.vg }}/{{ $labels.lv }} lacks a side"
          description: lvwc status names it, and prints the commands that rebuild it.

      - alert: WritecacheArrayUnfit
        expr: lvwc_condition{condition=~"sides_not_apart|side_uncached"} == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "The md array above {{ $labels.vg }}/{{ $labels.lv }} needs a look"
          description: "{{ $labels.condition }}: see lvwc status."

      - alert: WritecacheFlushesDropped
        expr: lvwc_condition{condition="flushes_dropped"} == 1
        labels:
          severity: critical
        annotations:
          summary: "A power cut would lose synced writes to {{ $labels.vg }}/{{ $labels.lv }}"
          description: The md array above it passes no flush on; see lvwc status.

      - alert: WritecacheFailed
        expr: lvwc_error == 1
        labels:
          severity: critical
        annotations:
          summary: "The cache of {{ $labels.vg }}/{{ $labels.lv }} refuses all writes"
          description: >-
            The kernel log names the I/O error. Repair its cause, then do as lvwc status says,
            which is usually lvwc lvchange --refresh {{ $labels.vg }}/{{ $labels.lv }}.

      - alert: WritecacheRunsTwice
        expr: lvwc_condition{condition="runs_twice"} == 1
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "Two mappings run the cache of {{ $labels.vg }}/{{ $labels.lv }}"
          description: >-
            lvwc lvchange --refresh {{ $labels.vg }}/{{ $labels.lv }} names the one to remove.

      - alert: WritecachePassStalled
        expr: lvwc_condition{condition="pass_stalled"} == 1
        labels:
          severity: critical
        annotations:
          summary: "The origin of {{ $labels.vg }}/{{ $labels.lv }} completes no writes"
          description: Look at that disk, and change nothing with lvm until the sorted pass ends.

      - alert: WritecacheMemoryFailing
        expr: lvwc_condition{condition=~"dimm_failed|dimm_unarmed|bad_blocks"} == 1
        labels:
          severity: critical
        annotations:
          summary: "Data in the cache of {{ $labels.vg }}/{{ $labels.lv }} is at risk"
          description: >-
            {{ $labels.condition }}: see lvwc devices, and move the cache with lvwc replace.

      - alert: WritecacheMemoryUnfit
        expr: >-
          lvwc_condition{condition=~"mirror_degraded|array_degraded|dimm_degraded"} == 1
          or lvwc_condition{condition=~"volatile|pmem_in_ssd_mode"} == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "The memory under the cache of {{ $labels.vg }}/{{ $labels.lv }} needs a look"
          description: "{{ $labels.condition }}: see lvwc status and lvwc devices."

      - alert: WritecacheKernelMisreads
        expr: lvwc_condition{condition=~"kernel_misreads|kernel_loses_writes"} == 1
        labels:
          severity: critical
        annotations:
          summary: "The kernel can misread or lose data of {{ $labels.vg }}/{{ $labels.lv }}"
          description: "{{ $labels.condition }}: run lvwc guard, and update the kernel."

      - alert: WritecacheKernelUnfit
        expr: lvwc_condition{condition=~"caching_off|kernel_fault_accepted|kernel_unproven"} == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "The cache of {{ $labels.vg }}/{{ $labels.lv }} needs a kernel that is sound"
          description: "{{ $labels.condition }}: see lvwc status and lvwc-guard(8)."

      - alert: WritecacheUnsafeSetup
        expr: lvwc_condition{condition=~"holds_resume_device|hibernation_unguarded|plaintext"} == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: >-
            The cache of {{ $labels.vg }}/{{ $labels.lv }} does not suit this machine's
            hibernation or encryption
          description: "{{ $labels.condition }}: lvwc status says what to change."

      - alert: WritecacheSharesDevice
        expr: lvwc_condition{condition=~"origin_on_cache_device|cache_on_origin_disk"} == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "The cache of {{ $labels.vg }}/{{ $labels.lv }} shares a device with its origin"
          description: "{{ $labels.condition }}: lvwc status says what to move."

      - alert: WritecacheOutsideLvmFailing
        expr: >-
          lvwc_other_condition{condition=~"error|dimm_failed|dimm_unarmed|bad_blocks"} == 1
          or lvwc_other_condition{condition=~"cache_device_lost|origin_device_lost"} == 1
          or lvwc_other_condition{condition=~"kernel_misreads|kernel_loses_writes"} == 1
        labels:
          severity: critical
        annotations:
          summary: "Data in the cache of /dev/mapper/{{ $labels.dm_name }} is at risk"
          description: "{{ $labels.condition }}: see lvwc status. LVM did not make this cache."

      - alert: WritecacheSuspended
        expr: lvwc_condition{condition="suspended"} == 1
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.vg }}/{{ $labels.lv }} is suspended, and all its I/O waits"
          description: >-
            If no command is at work on it, run
            lvwc lvchange --refresh {{ $labels.vg }}/{{ $labels.lv }}.

      - alert: WritecacheTableLeftLoaded
        expr: lvwc_condition{condition="table_loaded"} == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.vg }}/{{ $labels.lv }} has a table that a killed command left loaded"
          description: >-
            Before stock LVM changes the volume, run
            lvwc lvchange --refresh {{ $labels.vg }}/{{ $labels.lv }}.

      - alert: WritecacheLeftDraining
        expr: lvwc_condition{condition="draining"} == 1
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: "The cache of {{ $labels.vg }}/{{ $labels.lv }} takes no new data"
          description: >-
            Finish the detach with lvwc lvconvert --splitcache, or cache again with
            lvwc lvchange --cachesettings cleaner=0.

      - alert: WritecacheFull
        expr: >-
          rate(lvwc_writer_waits_total[2m]) > 0
          or ignoring (condition) lvwc_condition{condition="full"} == 1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "Writers to {{ $labels.vg }}/{{ $labels.lv }} wait for room in the cache"
          description: "lvwc advise {{ $labels.vg }}/{{ $labels.lv }} tells what would help."

      - alert: WritecacheGone
        expr: >-
          (max_over_time(lvwc_size_bytes[1h]) unless lvwc_size_bytes)
          and ignoring (vg, lv) lvwc_caches
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "The cache of {{ $labels.vg }}/{{ $labels.lv }} no longer runs"
          description: It was detached, or the volume is not active. This alert ends by itself.

      - alert: WritecacheMetricsStale
        expr: time() - lvwc_collected_timestamp_seconds > 300
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "The writecache metrics of {{ $labels.instance }} are out of date"
          description: See systemctl status lvwc-metrics.service lvwc-metrics.timer.
