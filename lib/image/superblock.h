/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The kernel's layout of a cache, the same in both modes and little-endian: a superblock, one
 * entry for each block, padding up to a block boundary, and the blocks.
 */
#ifndef LVWC_IMAGE_SUPERBLOCK_H
#define LVWC_IMAGE_SUPERBLOCK_H

#include "image/cache.h"

#define LVWC_CACHE_MAGIC 0x23489321U
#define LVWC_CACHE_VERSION 1U
#define LVWC_SEQUENCE_FREE UINT64_MAX

struct lvwc_disk_superblock {
	uint32_t magic;
	uint32_t version;
	uint32_t block_size;
	uint32_t padding;
	uint64_t block_count;
	uint64_t sequence;
	uint64_t more_padding[4];
};

struct lvwc_disk_entry {
	uint64_t origin_sector;
	uint64_t sequence;
};

/* Offsets are bytes from the start of the cachevol. All but `state` is 0 unless formatted. */
struct lvwc_superblock {
	enum lvwc_image_state state;
	uint32_t block_size;
	uint64_t block_count;
	uint64_t sequence; /* entries below it are committed */
	uint64_t offset;
	uint64_t data_offset;
};

/* -EBADMSG when it has the magic and cannot be right. */
int lvwc_superblock_read(struct lvwc_ctx *ctx, const struct lvwc_image *image,
			 struct lvwc_superblock *out);
/* The same, and -EBADMSG for a foreign one too. */
int lvwc_superblock_need(struct lvwc_ctx *ctx, const struct lvwc_image *image,
			 struct lvwc_superblock *out);

#endif
