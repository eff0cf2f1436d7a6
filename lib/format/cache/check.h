/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The verdict on a cache: as a count for the planner, and in full for the user. */
#pragma once

#include "format/cache/superblock.h"

/*
 * Counts the origin blocks that a cache holds. A foreign one is no error here, and has none.
 * An entry that is damaged or cut off counts as a block, since it may stand for one.
 * Fails when a superblock with the right magic is damaged or an entry cannot be read.
 */
int lvwc_image_count_dirty(struct lvwc_ctx *ctx, const struct lvwc_image *image,
			   struct lvwc_superblock *superblock, uint64_t *dirty_blocks);
/* Does the same for a cache that an earlier cachevol, perhaps a larger one, has left there. */
int lvwc_image_count_former(struct lvwc_ctx *ctx, const struct lvwc_image *image,
			    struct lvwc_superblock *superblock, uint64_t *dirty_blocks);

/* Validates the whole format, for lvwc_check(). Damage goes in the result, not in the code. */
int lvwc_image_check(struct lvwc_ctx *ctx, const struct lvwc_image *image, struct lvwc_check **out);
