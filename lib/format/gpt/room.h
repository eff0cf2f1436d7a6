/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Whether a device may be divided, and what lies where a new partition goes. */
#pragma once

#include "core/context.h"
#include "system/device/partition.h"

/* Refuses a device that is not blank and has no sound GPT. Lock the device first. */
int lvwc_check_divisible(struct lvwc_ctx *ctx, const struct lvwc_gpt *gpt);
/* Places a partition, and looks for signatures and dirty caches in its room outside `old`. */
int lvwc_find_room(struct lvwc_ctx *ctx, const struct lvwc_gpt *gpt,
		   const struct lvwc_partition *old, uint64_t size_bytes,
		   bool discards_cached_writes, struct lvwc_room *out);
/* Refuses what is left of a table that is not whole, if the device has found another use since. */
int lvwc_check_remnant(struct lvwc_ctx *ctx, const struct lvwc_gpt *gpt);

#define LVWC_DIRTY_CACHE_WORDS "a writecache with dirty blocks"

/* Reads through the whole device. A cache with dirty blocks counts as a signature. */
int lvwc_partition_contents(struct lvwc_ctx *ctx, const struct lvwc_gpt *gpt,
			    const struct lvwc_partition *partition, struct lvwc_contents *out);
