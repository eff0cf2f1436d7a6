/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plan/drain/dirty.h"

#include <inttypes.h>

#include "dm/policy.h"
#include "plan/tables.h"

int lvwc_count_dirty(struct lvwc_round *round, uint64_t *blocks)
{
	const struct lvwc_dirty_count *dirty = &round->snapshot->facts.dirty;

	LVWC_TRY(lvwc_need(round, LVWC_FACT_DIRTY_BLOCKS));
	*blocks = dirty->blocks;
	if (dirty->error == 0)
		return 0;
	return lvwc_fail(round->ctx, dirty->error,
			 "%s. With the volume inactive, \"lvwc check %s\" shows the damage; if the "
			 "superblock is sound, \"lvwc rescue %s\" saves what can be read. "
			 "--discard-cached-writes gives it up",
			 dirty->why, round->volume, round->volume);
}

int lvwc_check_failed_cache_is_readable(struct lvwc_round *round)
{
	const struct lvwc_snapshot *now = round->snapshot;
	uint64_t blocks;

	return now->cache_is_live && now->instance.status.error ? lvwc_count_dirty(round, &blocks)
								: 0;
}

int lvwc_plan_reach_cachevol(struct lvwc_round *round)
{
	const struct lvwc_snapshot *now = round->snapshot;
	size_t first = round->step_count;
	struct lvwc_mapping mapping;

	if (lvwc_lv_is_linear_or_striped(now->cachevol) || !now->has_kernel)
		return 0;
	lvwc_mapping_of(&mapping, now->cachevol, LVWC_ROLE_CACHEVOL);
	lvwc_plan_map_layer(round, now->cachevol, &mapping);
	lvwc_mark_incidental(round, first);
	return round->step_count > first ? LVWC_LOOK_AGAIN : 0;
}

int lvwc_plan_reach_origin(struct lvwc_round *round)
{
	const struct lvwc_snapshot *now = round->snapshot;
	const size_t first = round->step_count;
	struct lvwc_mapping origin;
	int rc;

	if (lvwc_lv_is_linear_or_striped(now->origin) || !now->has_kernel)
		return 0;
	lvwc_mapping_of(&origin, now->origin, LVWC_ROLE_ORIGIN);
	origin.read_only = false;
	rc = lvwc_plan_map_layer(round, now->origin, &origin);
	lvwc_mark_incidental(round, first);
	return rc;
}

int lvwc_check_bypassed_cache_is_empty(struct lvwc_round *round)
{
	uint64_t blocks;

	LVWC_TRY(lvwc_plan_reach_cachevol(round));
	LVWC_TRY(lvwc_count_dirty(round, &blocks));
	if (blocks == 0)
		return 0;
	return lvwc_fail(round->ctx, -ESTALE,
			 "%s is running without its cache, which holds %" PRIu64
			 " blocks that the origin lacks or has overwritten since. Deactivate it; "
			 "then \"lvwc rescue %s\" writes those blocks over the origin, or \"lvwc "
			 "lvconvert --splitcache --discard-cached-writes %s\" drops them",
			 round->volume, blocks, round->volume, round->volume);
}

int lvwc_check_cache_unused(struct lvwc_round *round)
{
	const struct lvwc_dm_device *device = round->snapshot->cache_device;

	if (!round->snapshot->vg->on_images)
		LVWC_TRY(lvwc_policy_check_volume_list(round->snapshot->named));
	if (device->open_count == 0)
		return 0;
	return lvwc_fail(round->ctx, -EBUSY, "%s is inactive, but something holds %s open",
			 round->volume, device->name);
}
