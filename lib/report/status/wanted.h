/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which running caches the arguments of a reading stand for. */
#pragma once

#include "report/status/reading.h"
#include "report/targets.h"

/* Names the volume that a mapping belongs to, without a -real layer or a pool's _tdata. */
bool lvwc_volume_of_mapping(const char *dm_name, struct lvwc_volume_name *out);

int lvwc_wanted_parse(struct lvwc_ctx *ctx, struct dm_pool *pool, const char *const *texts,
		      struct lvwc_targets *out);
/* Without the cache's devices, this tells whether any target could stand for it. */
bool lvwc_is_wanted(const struct lvwc_targets *wanted, const struct lvwc_cache_status *cache);
/* Whether the target stands for any cache of the reading. */
bool lvwc_target_is_running(const struct lvwc_target *target, const struct lvwc_status *status);
/* Fails, and says why, for the first of `named` that has no running cache and is not `expected`. */
int lvwc_wanted_check_running(struct lvwc_ctx *ctx, const struct lvwc_targets *named,
			      const struct lvwc_targets *expected,
			      const struct lvwc_status *status);
