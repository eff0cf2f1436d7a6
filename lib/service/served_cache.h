/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One cache under the writeback service: starts its sorter and its passes, and learns from those.
 */
#pragma once

#include "report/status/reading.h"

struct lvwc_served_cache {
	struct lvwc_served_cache *next;
	struct lvwc_volume_name name;
	char volume[2 * LVWC_NAME_SIZE];
	bool is_present;  /* in the latest reading */
	bool has_failed;  /* A refresh clears the error flag, but proves nothing about the disk. */
	uint64_t busy_ms; /* when the volume last had I/O */
	uint64_t rest_until_ms;
	char held_back[LVWC_MESSAGE_SIZE]; /* the kind of reason that was said last, or "" */
	double slowness;
	uint64_t learnt_ms;
	pid_t sorter;        /* or 0 */
	uint64_t tidy_at_ms; /* when to look whether a sorter has left its table changed */

	int result; /* The result of the running pass comes here. It is -1 without one. */
	dev_t origin;
	uint64_t started_ms;
	uint64_t started_sectors; /* that the origin had been written by then */
	struct lvwc_backlog backlog;
};

/* Starts what the reading calls for. What stands in the way is said, and is no failure. */
void lvwc_served_cache_consider(struct lvwc_ctx *ctx, struct lvwc_served_cache *served,
				const struct lvwc_cache_status *cache, uint64_t max_pass_ms);
/* Call this when `result` has become readable. */
void lvwc_served_cache_end_pass(struct lvwc_ctx *ctx, struct lvwc_served_cache *served);
/* Collects a sorter that has ended, or with `waits` one that has been told to. */
void lvwc_served_cache_end_sorter(struct lvwc_ctx *ctx, struct lvwc_served_cache *served,
				  bool waits);
