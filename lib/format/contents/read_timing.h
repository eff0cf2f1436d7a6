/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Times reads of a volume. They stand in for writes to the same places, and change nothing. */
#pragma once

#include "format/contents/queued_io.h"

#define LVWC_DEEPEST_READ_QUEUE LVWC_DEEPEST_QUEUE

struct lvwc_range {
	uint64_t offset;
	uint64_t size;
};

/* Reads the ranges, `depth` at a time, and adds the time to `ms`. They must lie in the volume. */
int lvwc_time_reads(struct lvwc_ctx *ctx, struct lvwc_volume *volume,
		    const struct lvwc_range *ranges, size_t count, unsigned depth, double *ms);
