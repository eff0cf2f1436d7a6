/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a block device is made of, by sysfs and device-mapper's tables. */
#pragma once

#include "core/util.h"

#define LVWC_STACK_DEPTH 32 /* deeper layers are not looked at */

/* A visit that gives true ends the walk, which then gives true. */
typedef bool (*lvwc_stack_visit_fn)(dev_t device, void *data);

/* Visits a partition's disk, or the devices that a dm or md device sits on. */
bool lvwc_stack_each_lower(dev_t device, lvwc_stack_visit_fn visit, void *data);
/* Visits the device and all beneath it. */
bool lvwc_stack_walk(dev_t device, lvwc_stack_visit_fn visit, void *data);
/* Visits the dm, md and bcache devices that sit on a device. Its partitions are not among them. */
bool lvwc_stack_each_holder(dev_t device, lvwc_stack_visit_fn visit, void *data);
bool lvwc_stack_each_partition(dev_t disk, lvwc_stack_visit_fn visit, void *data);
/* Visits every block device. 1 when a visit ended that, else 0 or a negative errno. */
int lvwc_stack_each_device(lvwc_stack_visit_fn visit, void *data);
/* Whether it or a device beneath it is suspended, so that a read would wait. */
bool lvwc_stack_is_suspended(dev_t device);
/* "/dev/sda", by the kernel's name for it. */
bool lvwc_stack_node(dev_t device, char *path, size_t size);
/* False for what is no partition. */
bool lvwc_stack_partition_start(dev_t device, uint64_t *sector);
/* "8:16". */
bool lvwc_stack_parse_number(const char *text, dev_t *device);

struct lvwc_extent {
	dev_t device;
	uint64_t start; /* sectors */
	uint64_t length;
};

/*
 * Visits the extents one layer down that hold `extent`. False, perhaps after some visits, unless
 * it is on a partition or on a linear or striped mapping whose table we may read.
 */
bool lvwc_stack_map(struct lvwc_extent extent, void (*visit)(struct lvwc_extent lower, void *data),
		    void *data);
