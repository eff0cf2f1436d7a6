/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a block device is made of, by sysfs and device-mapper's tables. */
#pragma once

#include <dirent.h>

#include "core/files.h"

#define LVWC_MOST_LAYERS 32 /* Deeper ones are not looked at. */

enum lvwc_relation {
	LVWC_STACK_OF,   /* the device, and all beneath it */
	LVWC_MEMBERS_OF, /* those one layer down */
	LVWC_HOLDERS_OF, /* the dm, md and bcache devices on it, which its partitions are not */
	LVWC_PARTITIONS_OF,
	LVWC_EVERY_DEVICE,
};

/* A loop over block devices. Start it with only the first two members set. */
struct lvwc_devices {
	enum lvwc_relation relation;
	dev_t device; /* the one to start from, and then each in turn */
	int error;    /* -errno if a folder of sysfs could not be opened */
	bool has_begun;
	size_t depth;
	struct {
		DIR *folder;
		dev_t owner;
	} layers[LVWC_MOST_LAYERS];
};

bool lvwc_devices_next(struct lvwc_devices *loop);
void lvwc_devices_release(struct lvwc_devices *loop);

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares `at` */
#define lvwc_foreach_device(at, which, start)                                                      \
	for (LVWC_AUTO(lvwc_devices_release) struct lvwc_devices at = { .relation = which,         \
									.device = start };         \
	     lvwc_devices_next(&at);)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Whether `upper` is `lower`, or lies on it. */
bool lvwc_stack_lies_on(dev_t upper, dev_t lower);
/* The first disk beneath the device that is, or is not, beneath `other` too; else 0. */
dev_t lvwc_stack_find_disk(dev_t device, dev_t other, bool shared);
/* The whole device of a partition. Gives 0 for any other device. */
dev_t lvwc_stack_disk_of(dev_t partition);
/* Visits the devices one layer down. One that was removed has its last path, and the number 0. */
void lvwc_stack_each_member(dev_t device, void (*visit)(const char *path, dev_t member, void *data),
			    void *data);
/* Whether a dm, md or bcache device sits on it. */
bool lvwc_stack_has_holder(dev_t device);
/* Whether it or a device beneath it is suspended, so that a read would wait. */
bool lvwc_stack_is_suspended(dev_t device);
/* Makes a path such as "/dev/sda" from the kernel's name for the device. */
bool lvwc_stack_node(dev_t device, char *path, size_t size);
/* The path that people know it by, or else its number. It is never empty. */
struct lvwc_path lvwc_stack_name(dev_t device);
/* Reads a device number from a file in /sys. Returns 0 when that fails. */
dev_t lvwc_stack_read_number(const char *path);

struct lvwc_extent {
	dev_t device;
	uint64_t start; /* sectors */
	uint64_t length;
};

/*
 * Visits the extents one layer down that hold `extent`. That works for a partition, and for a
 * linear or striped table that we may read. Otherwise it returns false, perhaps after some visits.
 */
bool lvwc_stack_map(struct lvwc_extent extent, void (*visit)(struct lvwc_extent lower, void *data),
		    void *data);
