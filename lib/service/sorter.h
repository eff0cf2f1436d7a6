/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The process that keeps the queues under one cache deep while its writers wait and nothing reads.
 * It puts everything back when it is told to end, when its parent dies, and after a long calm.
 */
#pragma once

#include "report/status/reading.h"
#include "service/deep_queue.h"

#define LVWC_LARGEST_SCATTERED_BYTES (32 * LVWC_KIB)

/* Whether writers had to wait for room in a cache in pmem mode, behind small writes to its origin.
 */
bool lvwc_writers_wait(const struct lvwc_activity *recent, const struct lvwc_status_line *status);

/* Tries the reload with nofua in a dry run. */
bool lvwc_sorter_can_reload(struct lvwc_ctx *ctx, const char *volume);

/* Gives the process, which SIGTERM ends. With `only_tidies`, it ends at once. It exits 1 if it
 * leaves the table changed. */
pid_t lvwc_sorter_start(struct lvwc_ctx *ctx, const struct lvwc_cache_status *cache,
			bool only_tidies);
