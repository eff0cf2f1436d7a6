/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plan/cachevol/mirror.h"

#include "format/segment/legs.h"
#include "format/segment/transit_tags.h"
#include "plan/cachevol/missing_pv.h"

bool lvwc_replace_involves_mirror(const struct lvwc_round *round)
{
	const struct lvwc_lv *present = round->snapshot->cachevol;

	return round->request->options.cachelegs > 1 || lvwc_lv_is_mirror(present) ||
	       lvwc_interim_recalls(present, LVWC_TAG_EXTENTS);
}

int lvwc_allocation_start_from_legs(struct lvwc_round *round, struct lvwc_allocation *allocation)
{
	const struct lvwc_lv *present = round->snapshot->cachevol;
	const uint64_t extents = lvwc_interim_recalls(present, LVWC_TAG_EXTENTS);
	const uint64_t mirrors = lvwc_interim_recalls(present, LVWC_TAG_MIRRORS);
	const struct lvwc_vg *vg = present->vg;
	struct lvwc_mirror_state state;
	uint64_t unfit;

	LVWC_TRY(lvwc_check_leg_in_sync(round));
	LVWC_TRY(lvwc_need(round, LVWC_FACT_MIRRORS));
	state = lvwc_mirror_state(round->snapshot);
	unfit = lvwc_lost_legs(present) | state.failed | state.leaving;
	allocation->former_extents =
		extents ? extents : lvwc_lv_sectors(present) / vg->extent_sectors;
	allocation->mirrors = mirrors ? (unsigned)LVWC_MIN(mirrors, LVWC_MAX_CACHE_DEVICES)
				      : lvwc_mirror_count(present);
	allocation->former_mirrors = allocation->mirrors;
	for (const struct lvwc_pv *pv = vg->pvs; pv < vg->pvs + vg->pv_count; pv++) {
		if (!pv->device || !lvwc_cachevol_belongs_on(present, pv) ||
		    lvwc_legs_on(present, pv) & unfit ||
		    allocation->staying_count == LVWC_MAX_CACHE_DEVICES)
			continue;
		allocation->staying[allocation->staying_count++] = pv;
		/* A leg that has several PVs stays on the first. */
		unfit |= lvwc_legs_on(present, pv);
	}
	return 0;
}
