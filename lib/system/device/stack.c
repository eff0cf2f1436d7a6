/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "system/device/stack.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "system/device/dm_task.h"
#include "system/device/sysfs.h"

typedef void (*extent_fn)(struct lvwc_extent lower, void *data);

dev_t lvwc_stack_read_number(const char *path)
{
	char text[32];
	dev_t device = 0;

	if (lvwc_read_text(path, text, sizeof(text)) == 0)
		lvwc_parse_device(text, &device);
	return device;
}

dev_t lvwc_stack_disk_of(dev_t partition)
{
	/* What lies above an NVMe disk has a device number too. */
	if (!lvwc_sysfs_number(partition, "partition"))
		return 0;
	return lvwc_stack_read_number(lvwc_sysfs_path(partition, "../dev").text);
}

/* The folder of sysfs that has an entry for each of the owner's relatives. */
static struct lvwc_path folder_of(enum lvwc_relation relation, dev_t owner)
{
	if (relation == LVWC_EVERY_DEVICE)
		return lvwc_path("/sys/class/block");
	if (relation == LVWC_PARTITIONS_OF)
		return lvwc_sysfs_folder(owner);
	return lvwc_sysfs_path(owner, relation == LVWC_HOLDERS_OF ? "holders" : "slaves");
}

static bool open_layer(struct lvwc_devices *loop)
{
	DIR *folder = opendir(folder_of(loop->relation, loop->device).text);

	if (!folder) {
		loop->error = -errno;
		return false;
	}
	loop->layers[loop->depth].folder = folder;
	loop->layers[loop->depth++].owner = loop->device;
	return true;
}

/* Takes the next device of the lowest layer that has one left. */
static bool read_layers(struct lvwc_devices *loop)
{
	while (loop->depth > 0) {
		const dev_t owner = loop->layers[loop->depth - 1].owner;
		const struct dirent *entry = readdir(loop->layers[loop->depth - 1].folder);

		if (!entry)
			closedir(loop->layers[--loop->depth].folder);
		if (!entry || entry->d_name[0] == '.')
			continue;
		loop->device = lvwc_stack_read_number(
			lvwc_path("%s/%s/dev", folder_of(loop->relation, owner).text, entry->d_name)
				.text);
		/* A disk's folder also links to its controller, which may be a character device. */
		if (loop->device && (loop->relation != LVWC_PARTITIONS_OF ||
				     lvwc_stack_disk_of(loop->device) == owner))
			return true;
	}
	return false;
}

bool lvwc_devices_next(struct lvwc_devices *loop)
{
	const bool is_first = !loop->has_begun;

	loop->has_begun = true;
	if (loop->relation != LVWC_STACK_OF)
		return (!is_first || open_layer(loop)) && read_layers(loop);
	if (is_first)
		return true;
	if (loop->depth + 1 == LVWC_MOST_LAYERS || open_layer(loop))
		return read_layers(loop);
	/* A partition has no folder of members. */
	loop->device = lvwc_stack_disk_of(loop->device);
	return loop->device || read_layers(loop);
}

void lvwc_devices_release(struct lvwc_devices *loop)
{
	while (loop->depth > 0)
		closedir(loop->layers[--loop->depth].folder);
}

/* Gives 1 if the device has such a relative, and otherwise 0 or a negative errno. */
static int has_any(enum lvwc_relation relation, dev_t device)
{
	LVWC_AUTO(lvwc_devices_release)
	struct lvwc_devices at = { .relation = relation, .device = device };

	return lvwc_devices_next(&at) ? 1 : at.error;
}

static void format_node(const char *name, char *path, size_t size)
{
	lvwc_format(path, size, "/dev/%s", name);
	/* sysfs writes cciss/c0d0 as cciss!c0d0. */
	for (char *mark = strchr(path, '!'); mark; mark = strchr(mark, '!'))
		*mark = '/';
}

bool lvwc_stack_node(dev_t device, char *path, size_t size)
{
	const struct lvwc_path target = lvwc_sysfs_target(device);

	if (target.text[0])
		format_node(basename(target.text), path, size);
	return target.text[0];
}

struct lvwc_path lvwc_stack_name(dev_t device)
{
	const struct lvwc_attribute name = lvwc_sysfs_string(device, "dm/name");
	struct lvwc_path path;

	if (name.text[0])
		return lvwc_path("/dev/mapper/%s", name.text);
	if (lvwc_stack_node(device, path.text, sizeof(path.text)))
		return path;
	return lvwc_path("%u:%u", major(device), minor(device));
}

/*
 * The link to a member outlives it, and then leads nowhere, or to a later device of the same name.
 * Only the member itself has a link back.
 */
void lvwc_stack_each_member(dev_t device, void (*visit)(const char *path, dev_t member, void *data),
			    void *data)
{
	const struct lvwc_path members = lvwc_sysfs_path(device, "slaves");
	const struct lvwc_path target = lvwc_sysfs_target(device);
	DIR *folder = opendir(members.text);
	const struct dirent *entry;

	while (folder && (entry = readdir(folder))) {
		const struct lvwc_path link = lvwc_path("%s/%s", members.text, entry->d_name);
		const struct lvwc_path back =
			lvwc_path("%s/holders/%s", link.text, basename(target.text));
		char path[LVWC_NAME_SIZE];
		struct stat status;
		dev_t member;

		if (entry->d_name[0] == '.')
			continue;
		member = lvwc_stack_read_number(lvwc_path("%s/dev", link.text).text);
		format_node(entry->d_name, path, sizeof(path));
		if (member && lstat(back.text, &status) == 0)
			visit(lvwc_stack_name(member).text, member, data);
		/* A change of table may have taken both links away meanwhile. */
		else if (lstat(link.text, &status) == 0 && lstat(back.text, &status) < 0)
			visit(path, 0, data);
	}
	if (folder)
		closedir(folder);
}

bool lvwc_stack_lies_on(dev_t upper, dev_t lower)
{
	if (!upper || !lower)
		return false;
	lvwc_foreach_device(at, LVWC_STACK_OF, upper)
		if (at.device == lower)
			return true;
	return false;
}

bool lvwc_stack_has_holder(dev_t device)
{
	return has_any(LVWC_HOLDERS_OF, device) > 0;
}

dev_t lvwc_stack_find_disk(dev_t device, dev_t other, bool shared)
{
	/* A disk is a device with no members. A partition gives an error for those. */
	lvwc_foreach_device(at, LVWC_STACK_OF, device)
		if (has_any(LVWC_MEMBERS_OF, at.device) == 0 &&
		    lvwc_stack_lies_on(other, at.device) == shared)
			return at.device;
	return 0;
}

bool lvwc_stack_is_suspended(dev_t device)
{
	lvwc_foreach_device(at, LVWC_STACK_OF, device)
		if (lvwc_sysfs_number(at.device, "dm/suspended"))
			return true;
	return false;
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
		if (!lvwc_next_number(&words, &stripes) || !lvwc_next_number(&words, &chunk) ||
		    chunk == 0)
			return false;
	} else if (strcmp(type, "linear") != 0) {
		return false;
	}
	for (uint64_t stripe = 0; stripe < stripes; stripe++) {
		uint64_t before = share_of(first, stripe, stripes, chunk);
		const char *device = strsep(&words, " ");
		struct lvwc_extent lower;

		if (!device || !lvwc_parse_device(device, &lower.device) ||
		    !lvwc_next_number(&words, &lower.start))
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
	struct lvwc_extent lower = { 0 };

	extent.length = LVWC_MIN(extent.length, UINT64_MAX - extent.start);
	/* Only a partition has a start. */
	if (lvwc_sysfs_u64(extent.device, "start", &lower.start) < 0)
		return geteuid() == 0 && map_table(extent, visit, data);
	lower.device = lvwc_stack_disk_of(extent.device);
	if (!lower.device || lvwc_sysfs_u64(extent.device, "size", &lower.length) < 0)
		return false;
	lower.start += extent.start;
	if (extent.start < lower.length) {
		lower.length = LVWC_MIN(extent.length, lower.length - extent.start);
		visit(lower, data);
	}
	return true;
}
