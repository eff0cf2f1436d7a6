/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "format/cache/scrub.h"

#include <stdlib.h>
#include <string.h>

#include "core/log.h"
#include "format/cache/superblock.h"

#define CHUNK_BYTES (4 * LVWC_MIB)
#define PAGE_BYTES (64 * LVWC_KIB)
#define MOST_ERRORS 16 /* Each may take a dying disk half a minute. */

int lvwc_image_scrub(struct lvwc_ctx *ctx, const struct lvwc_image *image)
{
	LVWC_AUTO(lvwc_free_release) void *zeros = aligned_alloc(PAGE_BYTES, CHUNK_BYTES);
	const uint64_t end = lvwc_volume_bytes(image->cache);
	uint64_t offset = image->start_sector * LVWC_SECTOR;
	struct lvwc_work work = { .progress = { .volume = image->name,
						.activity = "zeroing the cache",
						.total_bytes = end - offset } };
	unsigned errors = 0;

	if (!zeros)
		return lvwc_fail_memory(ctx);
	memset(zeros, 0, CHUNK_BYTES);
	/* Beneath a live superblock, zeros would read as cached data. */
	LVWC_TRY(lvwc_image_erase(ctx, image));
	while (offset < end && errors < MOST_ERRORS && !ctx->interrupted) {
		const size_t size = LVWC_MIN(CHUNK_BYTES, end - offset);

		errors += lvwc_volume_write(image->cache, offset, zeros, size) < 0;
		offset += size;
		work.progress.left_bytes = end - offset;
		lvwc_report_work(ctx, &work, false);
	}
	lvwc_report_work(ctx, &work, true);
	if (offset < end)
		LVWC_TRY(lvwc_check_interrupt(ctx));
	LVWC_TRY(lvwc_volume_sync(image->cache));
	return errors ? -EIO : 0;
}
