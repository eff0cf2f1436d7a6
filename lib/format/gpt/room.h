/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Whether a device may be divided, where a new partition goes, and what lies there. */
#pragma once

#include "core/context.h"
#include "system/device/partition.h"

/* Takes the first gap that is large enough, and the lowest free number. It does no I/O. */
void lvwc_gpt_place(const struct lvwc_gpt *gpt, uint64_t size_bytes, struct lvwc_room *out);
/* Does the same as if `old` were not there, and gives the new one its number. It may be NULL. */
void lvwc_gpt_place_instead(const struct lvwc_gpt *gpt, const struct lvwc_partition *old,
			    uint64_t size_bytes, struct lvwc_room *out);
void lvwc_gpt_leave_out(struct lvwc_gpt *gpt, const struct lvwc_partition *partition);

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
