/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plan/cachevol/missing_pv.h"

#include "format/segment/legs.h"
#include "plan/cachevol/emptiness.h"

static int check_not_hidden(struct lvwc_round *round, enum lvwc_fact search)
{
	const struct lvwc_facts *facts = &round->snapshot->facts;
	const struct lvwc_pv_search *result =
		search == LVWC_FACT_PV_INSIDE ? &facts->inside : &facts->in_sight;
	const struct lvwc_hidden_pv *found = &result->found;

	LVWC_TRY(lvwc_need(round, search));
	if (!result->pv)
		return 0;
	if (found->whereabouts == LVWC_PV_IN_SIGHT)
		return lvwc_fail(round->ctx, -ENODEV, "the cache of %s is on %s; %s, and try again",
				 round->volume, found->place, found->remedy);
	if (found->whereabouts == LVWC_PV_INSIDE)
		return lvwc_fail(
			round->ctx, -ENODEV,
			"the cache device of %s, %s, is not gone: it is in %s; %s, and try again",
			round->volume, result->pv->name, found->place, found->remedy);
	return lvwc_fail(round->ctx, -ENODEV,
			 "the cache device of %s, %s, is missing, but may be in %s; %s, and try "
			 "again. If it is not there, \"lvwc lvconvert --uncache "
			 "--discard-cached-writes %s\" gives the cache up",
			 round->volume, result->pv->name, found->place, found->remedy,
			 round->volume);
}

int lvwc_is_cache_lost(struct lvwc_round *round, bool *lost)
{
	const struct lvwc_lv *cachevol = round->snapshot->cachevol;

	*lost = false;
	if (!lvwc_lv_unseen_pv(cachevol))
		return 0;
	/* A mirror survives on one whole leg. */
	*lost = !lvwc_lv_is_mirror(cachevol) ||
		(unsigned)__builtin_popcountll(lvwc_lost_legs(cachevol)) >
			lvwc_mirror_count(cachevol);
	return check_not_hidden(round, LVWC_FACT_PV_IN_SIGHT);
}

int lvwc_check_cache_present(struct lvwc_round *round)
{
	bool proven;
	bool lost;

	LVWC_TRY(lvwc_is_cache_lost(round, &lost));
	if (!lost)
		return 0;
	LVWC_TRY(lvwc_is_proven_empty(round, &proven));
	if (proven)
		return lvwc_fail(
			round->ctx, -ENODEV,
			"the cache of %s is on the missing PV %s, but is known to be empty. "
			"\"lvwc lvconvert --uncache %s\" takes it off, and loses nothing",
			round->volume, lvwc_lv_unseen_pv(round->snapshot->cachevol)->name,
			round->volume);
	LVWC_TRY(check_not_hidden(round, LVWC_FACT_PV_INSIDE));
	LVWC_TRY(lvwc_need(round, LVWC_FACT_COMPLETENESS));
	return lvwc_fail(round->ctx, -ENODEV,
			 "the cache of %s is on the missing PV %s, and may hold its newest data. "
			 "Bring that device back; if it is gone for good, \"lvwc lvconvert "
			 "--uncache --force %s\" gives that data up. %s",
			 round->volume, lvwc_lv_unseen_pv(round->snapshot->cachevol)->name,
			 round->volume, round->snapshot->facts.completeness.text);
}

int lvwc_check_nothing_to_rescue(struct lvwc_round *round)
{
	const struct lvwc_snapshot *now = round->snapshot;
	const struct lvwc_dirty_count *dirty = &now->facts.dirty;

	if (!lvwc_lv_is_linear_or_striped(now->cachevol))
		return check_not_hidden(round, LVWC_FACT_PV_INSIDE);
	LVWC_TRY(lvwc_need(round, LVWC_FACT_DIRTY_BLOCKS));
	/* A cache that can be read through its mapping need not be searched for. */
	if (!now->cache_is_live || !dirty->formatted || dirty->error)
		LVWC_TRY(check_not_hidden(round, LVWC_FACT_PV_INSIDE));
	if (!dirty->formatted || (dirty->error == 0 && dirty->blocks == 0))
		return 0;
	if (now->cache_is_live && dirty->error == 0)
		return lvwc_fail(
			round->ctx, -ENODEV,
			"the cache of %s lacks its PV %s, but %s can still be read, and its "
			"writeback has failed. If the origin is at fault, keep the volume "
			"active, repair that disk, and run \"lvwc lvchange --refresh %s\" "
			"before you detach. Otherwise deactivate it, and lvwc rescue saves what is "
			"left",
			round->volume, lvwc_lv_unseen_pv(now->cachevol)->name,
			now->cache_device->name, round->volume);
	return lvwc_fail(round->ctx, -ENODEV,
			 "the cache of %s lacks its PV %s, but the rest can be read. Bring that "
			 "device back; if it is gone for good, deactivate the volume and run "
			 "\"lvwc rescue --discard-cached-writes %s\" before you detach",
			 round->volume, lvwc_lv_unseen_pv(now->cachevol)->name, round->volume);
}

struct lvwc_mirror_state lvwc_mirror_state(const struct lvwc_snapshot *snapshot)
{
	return snapshot->facts.mirror.cachevol == snapshot->cachevol
		       ? snapshot->facts.mirror
		       : (struct lvwc_mirror_state){ .in_sync = UINT64_MAX };
}

int lvwc_check_leg_in_sync(struct lvwc_round *round)
{
	const struct lvwc_snapshot *now = round->snapshot;
	const struct lvwc_pv *unseen = lvwc_lv_unseen_pv(now->cachevol);
	struct lvwc_words marked = { "" };

	if (!unseen || !lvwc_lv_is_mirror(now->cachevol))
		return 0;
	LVWC_TRY(lvwc_need(round, LVWC_FACT_MIRRORS));
	if (lvwc_mirror_state(now).in_sync & ~lvwc_lost_legs(now->cachevol))
		return 0;
	for (const struct lvwc_pv *pv = now->vg->pvs; pv < now->vg->pvs + now->vg->pv_count; pv++)
		if (pv->device && pv->missing && lvwc_lv_uses_pv(now->cachevol, pv))
			marked = lvwc_words(". %s has been missing too, so its leg is current only "
					    "if the volume has not run without it since; vgextend "
					    "--restoremissing would then take it back",
					    pv->name);
	return lvwc_fail(round->ctx, -ENXIO,
			 "the cache of %s has no leg in sync without the PV %s; bring that back%s. "
			 "Failing that, \"lvwc lvconvert --uncache --discard-cached-writes %s\" "
			 "gives the cache up",
			 round->volume, unseen->name, marked.text, round->volume);
}

/* Its own superblock cannot tell, so it would pass for current if it came back without the other.
 */
void lvwc_plan_stale_legs(struct lvwc_round *round)
{
	const struct lvwc_snapshot *now = round->snapshot;

	if (lvwc_journal_has_tried(round->journal, LVWC_DO_STORE_STALE_LEGS, 0))
		return;
	for (const struct lvwc_pv *pv = now->vg->pvs; pv < now->vg->pvs + now->vg->pv_count; pv++) {
		struct lvwc_step *step;

		if (pv->device || !lvwc_legs_on(now->cachevol, pv) ||
		    lvwc_node_lists(pv->node, "flags", "MISSING"))
			continue;
		step = lvwc_add_step(round, LVWC_DO_STORE_STALE_LEGS,
				     "store that the cache's leg on %s falls behind", pv->name);
		step->despite_missing_pvs = step->may_fail = true;
		return;
	}
}
