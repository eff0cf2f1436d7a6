/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plan/ops/check.h"

#include <inttypes.h>

#include "plan/cachevol/missing_pv.h"
#include "plan/checks/origin.h"

/* A forced detach by stock LVM leaves the only copy of some writes on an ordinary LV. */
static int check_not_former_cache(struct lvwc_round *round)
{
	const struct lvwc_snapshot *now = round->snapshot;
	const struct lvwc_dirty_count *dirty = &now->facts.former_cache.dirty;
	struct lvwc_cachevol itself;

	if (!lvwc_lv_is_linear_or_striped(now->lv) || lvwc_lv_unseen_pv(now->lv) ||
	    !lvwc_lv_has_flag(now->lv, "VISIBLE"))
		return 0;
	LVWC_TRY(lvwc_cachevol_describe(now->lv, &itself));
	LVWC_TRY(lvwc_need_about(round, LVWC_FACT_CACHEVOL_CONTENTS, &itself, NULL));
	if (dirty->blocks == 0)
		return 0;
	return lvwc_fail(round->ctx, -ENODATA,
			 "%s has no writecache, but was one, and holds %" PRIu64
			 " blocks that never reached their volume. "
			 "\"lvwc history %s\" shows whose cache it was. If that volume has not "
			 "been written since, put the metadata from before the detach back: "
			 "\"vgcfgrestore --list %s\" lists it",
			 round->volume, dirty->blocks, now->vg->name, now->vg->name);
}

int lvwc_check_cache_at_rest(struct lvwc_round *round, const char *instead)
{
	bool lost;

	LVWC_TRY(check_not_former_cache(round));
	LVWC_TRY(lvwc_check_cached(round));
	if (round->snapshot->active)
		return lvwc_fail(round->ctx, -EBUSY,
				 "%s is active, so its cache is changing; deactivate it, or use "
				 "\"lvwc %s %s\"",
				 round->volume, instead, round->volume);
	/* Of a cachevol on several PVs, the part that is left is worth reading. */
	return round->before.cachevol.device_count ? lvwc_is_cache_lost(round, &lost)
						   : lvwc_check_cache_present(round);
}

int lvwc_plan_check(struct lvwc_round *round)
{
	LVWC_TRY(lvwc_check_cache_at_rest(round, "status"));
	lvwc_add_step(round, LVWC_DO_CHECK, "read the cache")->incidental = true;
	return 0;
}

int lvwc_plan_lost_files(struct lvwc_round *round)
{
	lvwc_add_step(round, LVWC_DO_LIST_RANGES, "read the ranges")->incidental = true;
	return 0;
}

int lvwc_plan_files(struct lvwc_round *round)
{
	bool lost;

	if (!round->snapshot->running) {
		LVWC_TRY(lvwc_check_cached(round));
		LVWC_TRY(lvwc_is_cache_lost(round, &lost));
	}
	return lvwc_plan_lost_files(round);
}
