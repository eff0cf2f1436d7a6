/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "format/gpt/gpt.h"

#include <ctype.h>
#include <fcntl.h>
#include <string.h>
#include <strings.h>
#include <sys/sysmacros.h>

#include "format/contents/signatures.h"
#include "system/device/stack.h"
#include "system/device/sysfs.h"

static void add_entry(struct lvwc_gpt *gpt, blkid_partition source)
{
	struct lvwc_partition *partition = &gpt->partitions[gpt->count++];
	const char *type = blkid_partition_get_type_string(source);
	const char *name = blkid_partition_get_name(source);
	const char *guid = blkid_partition_get_uuid(source);

	*partition = (struct lvwc_partition){
		.disk = gpt->disk,
		.number = (unsigned)blkid_partition_get_partno(source),
		.start_bytes = (uint64_t)blkid_partition_get_start(source) * LVWC_SECTOR,
		.size_bytes = (uint64_t)blkid_partition_get_size(source) * LVWC_SECTOR,
		.is_ours = type && guid && strcasecmp(type, LVWC_PARTITION_TYPE) == 0,
	};
	lvwc_format(partition->guid, sizeof(partition->guid), "%s", guid ? guid : "");
	if (name && lvwc_starts_with(name, LVWC_PARTITION_PREFIX))
		lvwc_format(partition->owner, sizeof(partition->owner), "%s",
			    name + strlen(LVWC_PARTITION_PREFIX));
}

/* Gives 1 if there is a GPT, and 0 if not. */
static int list_entries(struct lvwc_ctx *ctx, int fd, int flags, struct lvwc_gpt *gpt)
{
	blkid_probe probe = lvwc_probe_start(fd, 0, gpt->size_bytes);
	blkid_parttable table;
	blkid_partlist list;
	int count;

	if (!probe)
		return lvwc_fail(ctx, -EIO, "libblkid cannot examine %s", gpt->path);
	blkid_probe_set_partitions_flags(probe, flags);
	list = blkid_probe_get_partitions(probe);
	table = list ? blkid_partlist_get_table(list) : NULL;
	count = table && strcmp(blkid_parttable_get_type(table), "gpt") == 0
			? blkid_partlist_numof_partitions(list)
			: -1;
	for (int i = 0; i < count && count <= LVWC_MAX_PARTITIONS; i++)
		add_entry(gpt, blkid_partlist_get_partition(list, i));
	blkid_free_probe(probe);
	if (count > LVWC_MAX_PARTITIONS)
		return lvwc_fail(ctx, -E2BIG, "%s has more than %d partitions", gpt->path,
				 LVWC_MAX_PARTITIONS);
	return count >= 0;
}

int lvwc_gpt_read(struct lvwc_ctx *ctx, dev_t disk, struct lvwc_gpt *out)
{
	LVWC_AUTO(lvwc_fd_release) int fd = -1;
	int rc;

	*out = (struct lvwc_gpt){
		.disk = disk,
		.size_bytes = lvwc_sysfs_number(disk, "size") * LVWC_SECTOR,
		.sector_size = (unsigned)lvwc_sysfs_number(disk, "queue/logical_block_size"),
	};
	if (!lvwc_stack_node(disk, out->path, sizeof(out->path)) || !out->sector_size)
		return lvwc_fail(ctx, -ENODEV, "the block device %u:%u is not in /sys", major(disk),
				 minor(disk));
	if (!lvwc_takes_partitions(disk))
		return 0;
	fd = open(out->path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return lvwc_fail_errno(ctx, "cannot open %s", out->path);
	rc = list_entries(ctx, fd, 0, out);
	out->is_whole = rc == 1;
	if (rc == 0)
		rc = list_entries(ctx, fd, BLKID_PARTS_FORCE_GPT, out);
	return LVWC_MIN(rc, 0);
}

bool lvwc_gpt_is_ours(const struct lvwc_gpt *gpt)
{
	for (size_t i = 0; i < gpt->count; i++)
		if (!gpt->partitions[i].is_ours)
			return false;
	return gpt->count > 0;
}

const struct lvwc_partition *lvwc_gpt_find(const struct lvwc_gpt *gpt, const char *guid)
{
	for (size_t i = 0; i < gpt->count; i++)
		if (gpt->partitions[i].is_ours && strcmp(gpt->partitions[i].guid, guid) == 0)
			return &gpt->partitions[i];
	return NULL;
}

bool lvwc_takes_partitions(dev_t device)
{
	return !lvwc_stack_disk_of(device) && lvwc_sysfs_number(device, "ext_range") > 1 &&
	       lvwc_sysfs_number(device, "size") > 0;
}

dev_t lvwc_partition_device(const struct lvwc_partition *partition)
{
	lvwc_foreach_device(at, LVWC_PARTITIONS_OF, partition->disk)
		if (lvwc_sysfs_number(at.device, "partition") == partition->number &&
		    lvwc_sysfs_number(at.device, "start") * LVWC_SECTOR == partition->start_bytes &&
		    lvwc_sysfs_number(at.device, "size") * LVWC_SECTOR == partition->size_bytes)
			return at.device;
	return 0;
}

const struct lvwc_partition *lvwc_gpt_entry_of(const struct lvwc_gpt *gpt, dev_t device)
{
	for (size_t i = 0; i < gpt->count; i++)
		if (lvwc_partition_device(&gpt->partitions[i]) == device)
			return &gpt->partitions[i];
	return NULL;
}

void lvwc_partition_describe(const struct lvwc_gpt *gpt, const struct lvwc_partition *partition,
			     struct lvwc_found_partition *out)
{
	bool ends_in_digit = isdigit((unsigned char)gpt->path[strlen(gpt->path) - 1]);

	*out = (struct lvwc_found_partition){
		.entry = *partition,
		.device = { .path = out->path,
			    .number = partition->guid[0] ? lvwc_partition_device(partition) : 0,
			    .size_bytes = partition->size_bytes,
			    .sector_size = gpt->sector_size,
			    .dax = lvwc_device_is_dax(gpt->disk) },
	};
	out->is_ready = gpt->is_whole && out->device.number;
	memcpy(out->disk_path, gpt->path, sizeof(out->disk_path));
	lvwc_format(out->path, sizeof(out->path), "%s%s%u", gpt->path, ends_in_digit ? "p" : "",
		    partition->number);
}
