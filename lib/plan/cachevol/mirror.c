/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plan/cachevol/mirror.h"

#include "format/segment/layers.h"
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
	state = lvwc_mirror_state(round->snapshot, present);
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

bool lvwc_has_failed_leg(const struct lvwc_snapshot *snapshot)
{
	return lvwc_mirror_state(snapshot, snapshot->cachevol).failed;
}

static bool is_going(const struct lvwc_pv *pv, const struct lvwc_device *failed)
{
	return !pv->device || pv->device == failed;
}

/* Whether it is a cached volume whose mirror would still have a leg in sync. */
static bool outlives(const struct lvwc_snapshot *now, const struct lvwc_lv *lv,
		     const struct lvwc_device *failed)
{
	const struct lvwc_lv *cachevol = lvwc_cached_cachevol(lv);
	uint64_t left = lvwc_mirror_state(now, cachevol).in_sync & ~lvwc_lost_legs(cachevol);
	struct lvwc_leg leg;

	/* A leg with integrity has further sub-LVs, which would be left on the PV. */
	if (!lvwc_mirror_leg(cachevol, 0, &leg) ||
	    !(lvwc_lv_is_linear_or_striped(leg.image) || lvwc_lv_is_given_up(leg.image)))
		return false;
	for (const struct lvwc_pv *pv = now->vg->pvs; pv < now->vg->pvs + now->vg->pv_count; pv++)
		if (is_going(pv, failed))
			left &= ~lvwc_legs_on(cachevol, pv);
	return left;
}

/* The first LV that would lose data with the PV, or NULL. */
static const struct lvwc_lv *find_victim(const struct lvwc_snapshot *now, const struct lvwc_pv *pv,
					 const struct lvwc_device *failed)
{
	lvwc_vg_foreach_lv(lv, now->vg) {
		uint64_t extents = lvwc_lv_has_flag(lv, "VISIBLE") ? lvwc_lv_extents_on(lv, pv) : 0;
		const struct lvwc_lv *bearer = lvwc_lv_cache_bearer(lv);

		if (extents && lvwc_lv_is_cached(bearer) && outlives(now, bearer, failed))
			extents -= lvwc_lv_extents_on(lvwc_cached_cachevol(bearer), pv);
		if (extents)
			return lv;
	}
	return NULL;
}

/* A device that fails writes would stop lvm as well. It is left alone if it has another use. */
static const struct lvwc_device *find_failed_device(const struct lvwc_snapshot *now,
						    const struct lvwc_allocation *allocation)
{
	const uint64_t failed = lvwc_mirror_state(now, now->cachevol).failed;

	for (const struct lvwc_pv *pv = now->vg->pvs; pv < now->vg->pvs + now->vg->pv_count; pv++) {
		bool is_named = false;

		for (size_t i = 0; i < allocation->count; i++)
			is_named |= allocation->sources[i].pv == pv;
		if (pv->device && lvwc_legs_on(now->cachevol, pv) & failed && !is_named &&
		    !find_victim(now, pv, pv->device))
			return pv->device;
	}
	return NULL;
}

int lvwc_plan_giving_up_legs(struct lvwc_round *round, const struct lvwc_allocation *allocation)
{
	const struct lvwc_snapshot *now = round->snapshot;
	const struct lvwc_device *failed = find_failed_device(now, allocation);
	char pvs[LVWC_DEVICE_LIST_SIZE] = "";
	struct lvwc_step *step;

	if (!lvwc_lost_legs(now->cachevol) && !lvwc_has_failed_leg(now))
		return 0;
	for (const struct lvwc_pv *pv = now->vg->pvs; pv < now->vg->pvs + now->vg->pv_count; pv++) {
		const struct lvwc_lv *victim =
			is_going(pv, failed) ? find_victim(now, pv, failed) : NULL;

		if (victim)
			return lvwc_fail(round->ctx, -ENXIO,
					 "lvm allocates nothing while %s lacks the PV %s, and %s "
					 "needs that too; bring it back, or first repair, uncache "
					 "or remove that LV",
					 now->vg->name, pv->name, lvwc_full_name(victim));
		if (is_going(pv, failed))
			lvwc_append(pvs, sizeof(pvs), "%s%s", pvs[0] ? " and " : "", pv->name);
	}
	if (!pvs[0])
		return 0;
	lvwc_ask(round, LVWC_QUESTION_GIVE_UP_PV,
		 "Take the lost PV %s out of %s for good? Each cache with a leg there has another "
		 "that is in sync.",
		 pvs, now->vg->name);
	step = lvwc_add_step(round, LVWC_DO_STORE_LOST_LEGS,
			     "store %s without %s, and the legs there as lost", now->vg->name, pvs);
	step->device = failed;
	step->despite_missing_pvs = true;
	return LVWC_LOOK_AGAIN;
}
