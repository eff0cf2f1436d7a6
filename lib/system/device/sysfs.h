/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A block device's attributes in sysfs. */
#pragma once

#include "core/files.h"

/* Returns the device's link in /sys/dev/block, which leads to its folder. */
struct lvwc_path lvwc_sysfs_folder(dev_t device);
struct lvwc_path lvwc_sysfs_path(dev_t device, const char *attribute);
/* Returns the target of that link, which ends with the kernel's name for the device, or "". */
struct lvwc_path lvwc_sysfs_target(dev_t device);

/* These return a negative errno. A partition falls back on the attribute of its disk. */
int lvwc_sysfs_text(dev_t device, const char *attribute, char *buffer, size_t size);
int lvwc_sysfs_u64(dev_t device, const char *attribute, uint64_t *value);

struct lvwc_attribute {
	char text[256];
};

/* These return "" or 0 for an attribute that cannot be read. */
struct lvwc_attribute lvwc_sysfs_string(dev_t device, const char *attribute);
uint64_t lvwc_sysfs_number(dev_t device, const char *attribute);
/* This does the same in any folder of sysfs. */
struct lvwc_attribute lvwc_attribute_in(const char *folder, const char *attribute);

/* A block device's I/O counters since it was created. */
struct lvwc_io_counters {
	uint64_t reads, read_sectors, read_ms;
	uint64_t writes, write_sectors, write_ms;
	uint64_t in_flight, busy_ms;
};

int lvwc_sysfs_io_counters(dev_t device, struct lvwc_io_counters *counters);
/* This gives 0 for each counter that cannot be read. */
struct lvwc_io_counters lvwc_io_counters_of(dev_t device);

/* Whether stock LVM would take the device for persistent memory. */
bool lvwc_device_is_dax(dev_t device);
/* Gives false if the device is on no known NUMA node. */
bool lvwc_sysfs_numa_node(dev_t device, uint64_t *node);
