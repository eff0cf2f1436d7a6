# SPDX-License-Identifier: LGPL-2.1-or-later
# For "promtool test rules": each alert fires for the volume that deserves it, and for no other.
rule_files: [lvwc.rules.yml]
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      - {series: 'lvwc_caches', values: '1x70'}
      - {series: 'lvwc_collected_timestamp_seconds', values: '0x70'}
      - {series: 'lvwc_size_bytes{lv="well"}', values: '9x70'}
      - {series: 'lvwc_error{lv="well"}', values: '0x70'}
      - {series: 'lvwc_writer_waits_total{lv="well"}', values: '7x70'}
      - {series: 'lvwc_condition{lv="well",condition="bad_blocks"}', values: '0x70'}
      - {series: 'lvwc_condition{lv="well",condition="suspended"}', values: '0x64 1 0x5'}
      - {series: 'lvwc_size_bytes{lv="ill"}', values: '9x30 stale'}
      - {series: 'lvwc_error{lv="ill"}', values: '1x70'}
      - {series: 'lvwc_writer_waits_total{lv="ill"}', values: '0+5x70'}
      - {series: 'lvwc_condition{lv="ill",condition="pass_stalled"}', values: '1x70'}
      - {series: 'lvwc_condition{lv="ill",condition="runs_twice"}', values: '1x70'}
      - {series: 'lvwc_condition{lv="ill",condition="full"}', values: '1x70'}
      - {series: 'lvwc_condition{lv="ill",condition="bad_blocks"}', values: '1x70'}
      - {series: 'lvwc_condition{lv="ill",condition="volatile"}', values: '1x70'}
      - {series: 'lvwc_condition{lv="ill",condition="suspended"}', values: '1x70'}
      - {series: 'lvwc_condition{lv="ill",condition="table_loaded"}', values: '1x70'}
      - {series: 'lvwc_condition{lv="ill",condition="draining"}', values: '1x70'}
      - {series: 'lvwc_condition{lv="ill",condition="cache_on_origin_disk"}', values: '1x70'}
      - {series: 'lvwc_condition{lv="ill",condition="kernel_misreads"}', values: '1x70'}
      - {series: 'lvwc_condition{lv="md",condition="side_lost"}', values: '1x70'}
      - {series: 'lvwc_condition{lv="md",condition="side_uncached"}', values: '1x70'}
      - {series: 'lvwc_condition{lv="md",condition="flushes_dropped"}', values: '1x70'}
      - {series: 'lvwc_condition{lv="md",condition="array_degraded"}', values: '1x70'}
      - {series: 'lvwc_condition{lv="md",condition="kernel_loses_writes"}', values: '1x70'}
      - {series: 'lvwc_condition{lv="ill",condition="caching_off"}', values: '1x70'}
      - {series: 'lvwc_condition{lv="ill",condition="plaintext"}', values: '1x70'}
      - {series: 'lvwc_device_lost{lv="ill",device="/dev/sda",redundant="no"}', values: '1x70'}
      - {series: 'lvwc_device_lost{lv="md",device="/dev/sdb",redundant="yes"}', values: '1x70'}
      - {series: 'lvwc_other_condition{dm_name="hand",condition="cache_device_lost"}', values: '1x70'}
      - {series: 'lvwc_other_condition{dm_name="hand",condition="error"}', values: '1x70'}
      - {series: 'lvwc_other_condition{dm_name="well",condition="error"}', values: '0x70'}
    promql_expr_test:
      - expr: count by (alertname, lv) (ALERTS{alertstate="firing"})
        eval_time: 65m
        exp_samples:
          - {labels: '{alertname="WritecacheFailed",lv="ill"}', value: 1}
          - {labels: '{alertname="WritecacheRunsTwice",lv="ill"}', value: 1}
          - {labels: '{alertname="WritecachePassStalled",lv="ill"}', value: 1}
          - {labels: '{alertname="WritecacheMemoryFailing",lv="ill"}', value: 1}
          - {labels: '{alertname="WritecacheMemoryUnfit",lv="ill"}', value: 1}
          - {labels: '{alertname="WritecacheMemoryUnfit",lv="md"}', value: 1}
          - {labels: '{alertname="WritecacheKernelMisreads",lv="ill"}', value: 1}
          - {labels: '{alertname="WritecacheKernelMisreads",lv="md"}', value: 1}
          - {labels: '{alertname="WritecacheKernelUnfit",lv="ill"}', value: 1}
          - {labels: '{alertname="WritecacheUnsafeSetup",lv="ill"}', value: 1}
          - {labels: '{alertname="WritecacheSharesDevice",lv="ill"}', value: 1}
          - {labels: '{alertname="WritecacheOutsideLvmFailing"}', value: 2}
          - {labels: '{alertname="WritecacheDeviceLost",lv="ill"}', value: 1}
          - {labels: '{alertname="WritecacheSideLost",lv="md"}', value: 1}
          - {labels: '{alertname="WritecacheArrayUnfit",lv="md"}', value: 1}
          - {labels: '{alertname="WritecacheFlushesDropped",lv="md"}', value: 1}
          - {labels: '{alertname="WritecacheLegLost",lv="md"}', value: 1}
          - {labels: '{alertname="WritecacheSuspended",lv="ill"}', value: 1}
          - {labels: '{alertname="WritecacheTableLeftLoaded",lv="ill"}', value: 1}
          - {labels: '{alertname="WritecacheLeftDraining",lv="ill"}', value: 1}
          - {labels: '{alertname="WritecacheFull",lv="ill"}', value: 1}
          - {labels: '{alertname="WritecacheGone",lv="ill"}', value: 1}
          - {labels: '{alertname="WritecacheMetricsStale"}', value: 1}
