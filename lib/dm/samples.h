/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Samples of a running cache and its origin, for estimates. Both only read. */
#pragma once

#include "core/context.h"
#include "format/segment/status_line.h"
#include "system/device/findings.h"

int lvwc_sample_backlog(struct lvwc_ctx *ctx, const char *volume,
			const struct lvwc_instance *instance, struct lvwc_backlog *out);

struct lvwc_reads {
	uint64_t bytes; /* of each */
	unsigned depth;
	/* They go in order, as a pass over so many places would. With 0 they are scattered. */
	uint64_t places;
};

#define LVWC_TIMED_READS 64

/* Times so many reads of a block device, and gives their time in all. */
int lvwc_sample_reads(struct lvwc_ctx *ctx, dev_t number, struct lvwc_reads reads, double *ms);
