# SPDX-License-Identifier: GPL-3.0-or-later
---
argument_specs:
  main:
    short_description: Manage the write caches of LVM volumes
    description:
      - Installs lvwc, sets namespaces to fsdax, brings each listed cache to its state and turns
        on the metrics timer, in that order and as far as asked.
      - A cache that is not listed is left alone.
    options:
      writecache_volumes:
        description: The caches. M(lvwc.storage.writecache) describes each key in full.
        type: list
        elements: dict
        default: []
        options:
          vg:
            description: The volume group.
            type: str
            required: true
          lv:
            description: The volume to cache, which must exist.
            type: str
            required: true
          state:
            description: Whether the volume has a cache.
            type: str
            choices: [present, absent]
            default: present
          cachevol:
            description: An existing volume, to be erased and used as the cache.
            type: str
          cache_devices:
            description: Or the devices to make the cachevol on.
            type: list
            elements: str
          cache_size:
            description: The size of that cachevol, such as C(8g).
            type: str
          cache_stripes:
            description: Stripe it over this many of the devices.
            type: int
          cache_mirrors:
            description: Keep this many more copies, each on another of the devices.
            type: int
          cache_partition:
            description: Cut a partition of that size from the device, or from each for a mirror.
            type: bool
            default: false
          settings:
            description: All settings. One that is left out goes back to its default.
            type: dict
          preset:
            description: Settings for a workload, such as C(redo-log).
            type: str
          timeout:
            description: The longest wait for writeback, such as C(10min).
            type: str
          max_pause:
            description: The longest hold on the volume's I/O.
            type: str
          keep_cachevol:
            description: Whether a detached or replaced cachevol stays as an ordinary volume.
            type: bool
          force:
            description: Accept volatile memory, or detach a cache whose device is gone.
            type: bool
            default: false
          devices:
            description: Look at these devices alone, as LVM's C(--devices) does.
            type: list
            elements: path
      writecache_safe_mode:
        description:
          - Refuse a cachevol that holds a signature, a namespace that is not blank, and a forced
            detach.
        type: bool
        default: true
      writecache_install:
        description: Install I(writecache_packages) from the host's package sources.
        type: bool
        default: false
      writecache_packages:
        description: What to install. ndctl is added if there are namespaces to set.
        type: list
        elements: str
        default: [lvwc]
      writecache_fsdax_namespaces:
        description: Namespaces or regions to set to fsdax, such as C(namespace0.0) or C(region0).
        type: list
        elements: str
        default: []
      writecache_metrics:
        description: Enable and start C(lvwc-metrics.timer). False leaves the timer as it is.
        type: bool
        default: false
      writecache_writeback:
        description: Enable and start C(lvwc-writeback.service). False leaves the service as it is.
        type: bool
        default: false
