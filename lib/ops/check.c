/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ops/check.h"

#include "cachevol/missing_pv.h"
#include "validate/origin.h"

int lvwc_check_cache_at_rest(struct lvwc_round *round, const char *instead)
{
	bool lost;

	LVWC_TRY(lvwc_check_cached(round));
	if (round->snapshot->active)
		return lvwc_fail(
			round->ctx, -EBUSY,
			"%s is active, so its cache is changing; deactivate it, or use \"lvwc %s\"",
			round->volume, instead);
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
