/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "format/cache/trial_writes.h"

#include "format/cache/entry_table.h"
#include "system/device/direct_io.h"

#define SAMPLE_BLOCKS 256

int lvwc_image_try_origin(struct lvwc_ctx *ctx, const struct lvwc_image *image,
			  struct lvwc_volume *origin, const struct lvwc_volume **failed)
{
	LVWC_AUTO(lvwc_entry_list_release) struct lvwc_entry_list dirty = { 0 };
	LVWC_AUTO(lvwc_free_release) void *block = NULL;
	struct lvwc_entry_table table = { .ctx = ctx, .image = image };
	uint64_t size;
	size_t count;

	*failed = image->cache;
	LVWC_TRY(lvwc_superblock_need(ctx, image, &table.superblock));
	if (table.superblock.state != LVWC_IMAGE_FORMATTED)
		return 0;
	LVWC_TRY(lvwc_entry_table_list_sample(&table, &dirty));
	size = table.superblock.block_size;
	if (!(block = lvwc_aligned_buffer(size)))
		return lvwc_fail_memory(ctx);

	count = LVWC_MIN(dirty.count, SAMPLE_BLOCKS);
	for (size_t i = 0; i < count; i++) {
		const struct lvwc_entry *entry = &dirty.items[i * dirty.count / count];

		LVWC_TRY(lvwc_check_interrupt(ctx));
		*failed = image->cache;
		LVWC_TRY(lvwc_volume_read(image->cache,
					  table.superblock.data_offset + entry->slot * size, block,
					  size));
		*failed = origin;
		LVWC_TRY(lvwc_volume_write(origin, entry->block * size, block, size));
	}
	*failed = origin;
	return lvwc_volume_sync(origin);
}

int lvwc_image_try_cache(struct lvwc_ctx *ctx, const struct lvwc_image *image)
{
	LVWC_AUTO(lvwc_free_release) void *block = NULL;
	struct lvwc_entry_table table = { .ctx = ctx, .image = image };
	uint64_t offset;
	uint64_t slot;
	int rc;

	LVWC_TRY(lvwc_superblock_need(ctx, image, &table.superblock));
	rc = table.superblock.state == LVWC_IMAGE_FORMATTED
		     ? lvwc_entry_table_find_free(&table, &slot)
		     : 0;
	if (rc <= 0)
		return rc < 0 ? rc : lvwc_volume_sync(image->cache);
	if (!(block = lvwc_aligned_buffer(table.superblock.block_size)))
		return lvwc_fail_memory(ctx);
	offset = table.superblock.data_offset + slot * table.superblock.block_size;
	LVWC_TRY(lvwc_volume_read(image->cache, offset, block, table.superblock.block_size));
	LVWC_TRY(lvwc_volume_write(image->cache, offset, block, table.superblock.block_size));
	return lvwc_volume_sync(image->cache);
}
