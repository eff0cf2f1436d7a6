/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A cachevol on a partition of its own, so that volume groups can share one device. */
#pragma once

#include "plan/round.h"

/* A partition for a cachevol, or for one leg of it. */
struct lvwc_wanted_partition {
	size_t division;  /* the index of its device among those that are named */
	uint64_t extents; /* that a new one is cut for */
	bool is_for_leg;
	uint64_t least, most; /* One that is there already will do with so many extents. */
	/* Those of the other legs, which must stay although they are empty. NULL ends it. */
	const struct lvwc_device *const *others;
};

/* The partition on the named device that has or can take it, or NULL. */
int lvwc_find_partition(struct lvwc_round *round, const struct lvwc_wanted_partition *wanted,
			struct lvwc_found_partition **out);
/* The one to be cut for it, once its room has passed the checks. */
int lvwc_design_partition(struct lvwc_round *round, const struct lvwc_wanted_partition *wanted,
			  struct lvwc_found_partition **out);
/* Plans cutting the partition or else adding it to the VG, which ends the round. */
int lvwc_plan_partition(struct lvwc_round *round, struct lvwc_found_partition *partition);
/* The one that has all of the cache and no more, or that a resize is about; or NULL. */
struct lvwc_found_partition *lvwc_partition_of_cache(const struct lvwc_snapshot *now);
/* Whether it is a replace that stands for --partition, if the cache has a partition. */
bool lvwc_asks_for_size_alone(const struct lvwc_ctx *ctx, const struct lvwc_request *request);
/* Our partition that is this device, or NULL. It needs LVWC_FACT_PARTITIONS. */
const struct lvwc_found_partition *lvwc_partition_at(const struct lvwc_snapshot *snapshot,
						     const struct lvwc_device *device);
