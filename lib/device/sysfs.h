/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A block device's attributes in sysfs. */
#pragma once

#include "core/util.h"

/* Like lvwc_read_text(). A partition falls back on the attribute of its disk. */
int lvwc_sysfs_text(dev_t device, const char *attribute, char *buffer, size_t size);

int lvwc_sysfs_u64(dev_t device, const char *attribute, uint64_t *value);

/* A block device's I/O counters since it was created. */
struct lvwc_io_counters {
	uint64_t reads, read_sectors, read_ms;
	uint64_t writes, write_sectors, write_ms;
	uint64_t in_flight, busy_ms;
};

int lvwc_sysfs_io_counters(dev_t device, struct lvwc_io_counters *counters);

/* Whether stock LVM would take the device for persistent memory. */
bool lvwc_device_is_dax(dev_t device);
