/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "device/stack.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "core/files.h"
#include "device/dm_task.h"
#include "device/sysfs.h"

typedef void (*extent_fn)(struct lvwc_extent lower, void *data);

bool lvwc_stack_parse_number(const char *text, dev_t *device)
{
	char *end;
	unsigned long major_number = strtoul(text, &end, 10);
	uint64_t minor_number;

	if (end == text || *end != ':' || !lvwc_parse_u64(end + 1, &minor_number))
		return false;
	*device = makedev(major_number, minor_number);
	return true;
}

bool lvwc_stack_partition_start(dev_t device, uint64_t *sector)
{
	return lvwc_sysfs_u64(device, "start", sector) == 0;
}

static bool related_device(dev_t device, const char *folder, const char *name, dev_t *related)
{
	char attribute[PATH_MAX];
	char text[32];

	lvwc_format(attribute, sizeof(attribute), "%s/%s/dev", folder, name);
	return lvwc_sysfs_text(device, attribute, text, sizeof(text)) == 0 &&
	       lvwc_stack_parse_number(text, related);
}

/* Visits the block devices that a folder of sysfs links to. */
static int each_in(const char *path, lvwc_stack_visit_fn visit, void *data)
{
	DIR *folder = opendir(path);
	const struct dirent *entry;
	bool ended = false;

	if (!folder)
		return -errno;
	while (!ended && (entry = readdir(folder))) {
		char attribute[PATH_MAX];
		char text[32];
		dev_t device;

		lvwc_format(attribute, sizeof(attribute), "%s/%s/dev", path, entry->d_name);
		if (entry->d_name[0] != '.' && lvwc_read_text(attribute, text, sizeof(text)) == 0 &&
		    lvwc_stack_parse_number(text, &device))
			ended = visit(device, data);
	}
	closedir(folder);
	return ended;
}

static int each_relative(dev_t device, const char *kind, lvwc_stack_visit_fn visit, void *data)
{
	char path[64];

	lvwc_format(path, sizeof(path), "/sys/dev/block/%u:%u/%s", major(device), minor(device),
		    kind);
	return each_in(path, visit, data);
}

bool lvwc_stack_each_lower(dev_t device, lvwc_stack_visit_fn visit, void *data)
{
	int rc = each_relative(device, "slaves", visit, data);
	dev_t disk;

	/* A partition has no such folder. */
	return rc >= 0 ? rc : related_device(device, ".", "..", &disk) && visit(disk, data);
}

bool lvwc_stack_each_holder(dev_t device, lvwc_stack_visit_fn visit, void *data)
{
	return each_relative(device, "holders", visit, data) > 0;
}

struct partitions {
	dev_t disk;
	lvwc_stack_visit_fn visit;
	void *data;
};

/* A disk's folder also links to its controller, which may have a number as a character device. */
static bool visit_partition(dev_t device, void *data)
{
	const struct partitions *partitions = data;
	dev_t disk;

	return related_device(device, ".", "..", &disk) && disk == partitions->disk &&
	       partitions->visit(device, partitions->data);
}

bool lvwc_stack_each_partition(dev_t disk, lvwc_stack_visit_fn visit, void *data)
{
	return each_relative(disk, ".", visit_partition,
			     &(struct partitions){ disk, visit, data }) > 0;
}

int lvwc_stack_each_device(lvwc_stack_visit_fn visit, void *data)
{
	return each_in("/sys/class/block", visit, data);
}

bool lvwc_stack_node(dev_t device, char *path, size_t size)
{
	char link[64];
	char target[PATH_MAX];
	ssize_t length;

	lvwc_format(link, sizeof(link), "/sys/dev/block/%u:%u", major(device), minor(device));
	length = readlink(link, target, sizeof(target) - 1);
	if (length < 0)
		return false;
	target[length] = '\0';
	lvwc_format(path, size, "/dev/%s", basename(target));
	/* sysfs writes cciss/c0d0 as cciss!c0d0. */
	for (char *mark = strchr(path, '!'); mark; mark = strchr(mark, '!'))
		*mark = '/';
	return true;
}

struct walk {
	lvwc_stack_visit_fn visit;
	void *data;
	unsigned depth;
};

static bool descend(dev_t device, void *data)
{
	struct walk walk = *(struct walk *)data;

	return walk.visit(device, walk.data) ||
	       (++walk.depth < LVWC_STACK_DEPTH && lvwc_stack_each_lower(device, descend, &walk));
}

bool lvwc_stack_walk(dev_t device, lvwc_stack_visit_fn visit, void *data)
{
	return descend(device, &(struct walk){ .visit = visit, .data = data });
}

static bool is_suspended(dev_t device, void *data)
{
	uint64_t suspended = 0;

	(void)data;
	lvwc_sysfs_u64(device, "dm/suspended", &suspended);
	return suspended;
}

bool lvwc_stack_is_suspended(dev_t device)
{
	return lvwc_stack_walk(device, is_suspended, NULL);
}

static bool next_number(char **rest, uint64_t *number)
{
	const char *word = strsep(rest, " ");

	return word && lvwc_parse_u64(word, number);
}

/* How many of a segment's first `sectors` lie on one of its stripes. */
static uint64_t share_of(uint64_t sectors, uint64_t stripe, uint64_t stripes, uint64_t chunk)
{
	uint64_t last_row = sectors % (stripes * chunk);
	uint64_t share = sectors / (stripes * chunk) * chunk;

	return last_row > stripe * chunk ? share + LVWC_MIN(last_row - stripe * chunk, chunk)
					 : share;
}

/* `first` and `end` count from the segment's start. */
static bool map_segment(const char *type, char *words, uint64_t first, uint64_t end,
			extent_fn visit, void *data)
{
	uint64_t stripes = 1;
	uint64_t chunk = end;

	if (strcmp(type, "striped") == 0) {
		if (!next_number(&words, &stripes) || !next_number(&words, &chunk) || chunk == 0)
			return false;
	} else if (strcmp(type, "linear") != 0) {
		return false;
	}
	for (uint64_t stripe = 0; stripe < stripes; stripe++) {
		uint64_t before = share_of(first, stripe, stripes, chunk);
		const char *device = strsep(&words, " ");
		struct lvwc_extent lower;

		if (!device || !lvwc_stack_parse_number(device, &lower.device) ||
		    !next_number(&words, &lower.start))
			return false;
		lower.start += before;
		lower.length = share_of(end, stripe, stripes, chunk) - before;
		if (lower.length > 0)
			visit(lower, data);
	}
	return true;
}

static bool map_table(struct lvwc_extent extent, extent_fn visit, void *data)
{
	LVWC_AUTO(lvwc_dm_table_release) struct lvwc_dm_table table = { 0 };
	struct lvwc_ctx unheard = { 0 }; /* callers need no reason for a failure */
	struct lvwc_dm_device device = { 0 };

	if (lvwc_sysfs_text(extent.device, "dm/name", device.name, sizeof(device.name)) < 0 ||
	    lvwc_dm_table_read(&unheard, &device, LVWC_TABLE_LIVE, &table) < 0)
		return false;
	for (struct lvwc_dm_target *at = table.targets; at < table.targets + table.count; at++) {
		uint64_t first = LVWC_MAX(at->start, extent.start);
		uint64_t end = LVWC_MIN(at->start + at->sectors, extent.start + extent.length);

		if (first < end && !map_segment(at->type, at->arguments, first - at->start,
						end - at->start, visit, data))
			return false;
	}
	return true;
}

bool lvwc_stack_map(struct lvwc_extent extent, extent_fn visit, void *data)
{
	uint64_t start;

	extent.length = LVWC_MIN(extent.length, UINT64_MAX - extent.start);
	if (lvwc_stack_partition_start(extent.device, &start)) {
		uint64_t size;

		if (lvwc_sysfs_u64(extent.device, "size", &size) < 0 ||
		    !related_device(extent.device, ".", "..", &extent.device))
			return false;
		if (extent.start < size)
			visit((struct lvwc_extent){ extent.device, start + extent.start,
						    LVWC_MIN(extent.length, size - extent.start) },
			      data);
		return true;
	}
	return geteuid() == 0 && map_table(extent, visit, data);
}
