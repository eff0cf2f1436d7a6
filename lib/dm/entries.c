/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "dm/entries.h"

#include "dm/query.h"
#include "dm/udev.h"
#include "format/cache/check.h"
#include "system/device/direct_io.h"

#define CHUNK_BYTES LVWC_MIB

static int open_cache(struct lvwc_ctx *ctx, dev_t number, struct lvwc_volume **out)
{
	struct lvwc_dm_device cache;

	LVWC_TRY(lvwc_dm_find_number(ctx, number, &cache));
	if (!cache.live_table || cache.suspended)
		return lvwc_fail(ctx, -EBUSY, "the cache's device is not running");
	return lvwc_volume_open_fd(ctx, cache.name, lvwc_dm_open(ctx, &cache, false), out);
}

static int fail_unreadable(struct lvwc_ctx *ctx, const char *volume)
{
	return lvwc_fail(ctx, -EUCLEAN,
			 "the kernel cannot read the cache of %s, which lvwc rescue may still save",
			 volume);
}

int lvwc_entries_check_readable(struct lvwc_ctx *ctx, const char *volume, dev_t cache,
				const struct lvwc_settings *settings)
{
	LVWC_AUTO(lvwc_volume_release) struct lvwc_volume *device = NULL;
	LVWC_AUTO(lvwc_free_release) void *chunk = lvwc_aligned_buffer(CHUNK_BYTES);
	struct lvwc_image image = { .name = volume,
				    .start_sector = settings->value[LVWC_SETTING_START_SECTOR] };
	struct lvwc_superblock superblock;
	int rc;

	if (!chunk)
		return lvwc_fail_memory(ctx);
	LVWC_TRY(open_cache(ctx, cache, &device));
	image.cache = device;
	rc = lvwc_superblock_read(ctx, &image, &superblock);
	/* The kernel refuses a table with a damaged superblock, and gives the better reason. */
	if (rc < 0)
		return rc == -EBADMSG ? 0 : fail_unreadable(ctx, volume);
	for (uint64_t at = superblock.offset; at < superblock.data_offset; at += CHUNK_BYTES)
		if (lvwc_volume_read(device, at, chunk,
				     LVWC_MIN(CHUNK_BYTES, superblock.data_offset - at)) < 0)
			return fail_unreadable(ctx, volume);
	return 0;
}

int lvwc_entries_check_indexed(struct lvwc_ctx *ctx, const char *volume,
			       const struct lvwc_instance *instance)
{
	LVWC_AUTO(lvwc_volume_release) struct lvwc_volume *device = NULL;
	struct lvwc_image image = {
		.name = volume,
		.start_sector = instance->line.settings.value[LVWC_SETTING_START_SECTOR]
	};
	uint64_t indexed = lvwc_used_blocks(&instance->status);
	struct lvwc_superblock superblock;
	uint64_t dirty = 0;

	/* Writeback starts only if the whole index was built without an error. */
	if (!instance->status.error || instance->status.writeback_blocks)
		return 0;
	/* In ssd mode the kernel reads all entries or none. In pmem mode it stops at a bad one. */
	if (indexed && instance->line.mode == LVWC_MODE_SSD)
		return 0;
	if (!indexed || open_cache(ctx, instance->line.cache, &device) < 0)
		return fail_unreadable(ctx, volume);
	image.cache = device;
	if (lvwc_image_count_dirty(ctx, &image, &superblock, &dirty) < 0 || dirty > indexed)
		return fail_unreadable(ctx, volume);
	return 0;
}
