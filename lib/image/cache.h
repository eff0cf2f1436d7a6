/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A cache as it lies on its device, read and written without the kernel target. */
#ifndef LVWC_IMAGE_CACHE_H
#define LVWC_IMAGE_CACHE_H

#include "image/volume.h"

/* A cachevol, and what the metadata says about it. */
struct lvwc_image {
	const char *name; /* of the cached volume, for messages and progress */
	struct lvwc_volume *cache;
	uint64_t start_sector;
	uint32_t block_size;          /* 0: whatever the superblock says */
	uint64_t origin_bytes;        /* 0: unknown */
	const struct lvwc_lv *cached; /* to ask the archive about entries past its end; or NULL */
};

enum lvwc_image_state {
	LVWC_IMAGE_FRESH,     /* the kernel would format it: nothing would be replayed */
	LVWC_IMAGE_FORMATTED, /* a sound cache */
	LVWC_IMAGE_FOREIGN,   /* no cache magic: other data, or a destroyed superblock */
};

/*
 * Counts the origin blocks that a cache holds. A foreign one is no error here, and has none.
 * A damaged entry counts as a block, since it may stand for one; so does one cut off.
 * Fails when a superblock with the right magic is damaged or an entry cannot be read.
 */
int lvwc_image_count_dirty(struct lvwc_ctx *ctx, const struct lvwc_image *image,
			   enum lvwc_image_state *state, uint64_t *dirty_blocks);

struct lvwc_write_back_result {
	uint64_t written_blocks;
	uint64_t lost_blocks; /* unreadable, or with a damaged entry; the warnings say which */
};

/*
 * Copies every dirty block that can be read to the origin, and syncs it. The cache is not changed.
 * Lost blocks do not make it fail; a foreign or damaged superblock, the origin's errors, an
 * interrupt and the deadline (of lvwc_now_ms(); 0 for none) do.
 */
int lvwc_image_write_back(struct lvwc_ctx *ctx, const struct lvwc_image *image,
			  struct lvwc_volume *origin, uint64_t deadline_ms,
			  struct lvwc_write_back_result *result);

/* Zeroes the superblock and syncs. Whatever the cache held is gone. */
int lvwc_image_erase(struct lvwc_ctx *ctx, const struct lvwc_image *image);

/* How many blocks the kernel makes of a cache device of this size. */
uint64_t lvwc_image_block_count(uint64_t bytes, uint32_t block_size);

/* Validates the whole format, for lvwc_check(). Damage goes in the result, not in the code. */
struct lvwc_check;
int lvwc_image_check(struct lvwc_ctx *ctx, const struct lvwc_image *image, struct lvwc_check **out);

#endif
