/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A cache's superblock and entry table: check, count and write back must agree. */
#include "format/cache/check.h"
#include "format/cache/write_back.h"
#include "fuzz.h"

#define CACHE_SIZE (64 * LVWC_KIB)
#define ORIGIN_SIZE (256 * LVWC_KIB)

void fuzz(struct lvwc_ctx *ctx, char *data, size_t size)
{
	LVWC_AUTO(lvwc_volume_release) struct lvwc_volume *cache = NULL;
	LVWC_AUTO(lvwc_volume_release) struct lvwc_volume *origin = NULL;
	struct lvwc_image image = { .name = "vg/lv", .origin_bytes = ORIGIN_SIZE };
	struct lvwc_write_back_result result = { 0 };
	struct lvwc_check *check = NULL;
	struct lvwc_superblock superblock;
	uint64_t dirty;

	REQUIRE(ctx,
		lvwc_volume_open_fd(ctx, "cache", fuzz_file(data, size, CACHE_SIZE), &cache) == 0);
	REQUIRE(ctx,
		lvwc_volume_open_fd(ctx, "origin", fuzz_file("", 0, ORIGIN_SIZE), &origin) == 0);
	image.cache = cache;
	REQUIRE(ctx, lvwc_image_check(ctx, &image, &check) == 0);
	REQUIRE(ctx, lvwc_check_json(check));
	if (fuzz_accepts(ctx, lvwc_image_count_dirty(ctx, &image, &superblock, &dirty)) &&
	    superblock.state == LVWC_IMAGE_FORMATTED) {
		REQUIRE(ctx, lvwc_image_write_back(ctx, &image, origin, 0, &result) == 0);
		REQUIRE(ctx, result.written_blocks + result.lost_blocks == dirty);
		REQUIRE(ctx, (int64_t)result.written_blocks ==
				     lvwc_check_get(check, LVWC_CHECK_DIRTY_BLOCKS));
	}
	lvwc_check_free(check);
}
