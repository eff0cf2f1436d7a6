/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plan/returned.h"

#include <inttypes.h>
#include <string.h>

#include "plan/tables.h"

int lvwc_check_in_reach(struct lvwc_round *round, enum lvwc_side side)
{
	bool is_cache = side == LVWC_SIDE_CACHE;
	const struct lvwc_outage *outage =
		is_cache ? &round->snapshot->cache_outage : &round->snapshot->origin_outage;

	if (!outage->is_dead)
		return 0;
	return lvwc_fail(round->ctx, -ENODEV, "the %s of %s is out of reach, because %s; %s",
			 is_cache ? "cache" : "origin", round->volume, outage->words,
			 lvwc_way_out_of_outage(side, round->volume).text);
}

static bool is_operation(const struct lvwc_round *round, const char *name)
{
	return strcmp(round->request->operation, name) == 0;
}

bool lvwc_has_returned_part(const struct lvwc_snapshot *now, const struct lvwc_lv *lv)
{
	for (const struct lvwc_returned *at = now->returned; at; at = at->next)
		if (lvwc_lv_contains(lv, at->lv))
			return true;
	return false;
}

static bool stays_dead(const struct lvwc_snapshot *now, enum lvwc_side side)
{
	const struct lvwc_lv *lv = side == LVWC_SIDE_CACHE ? now->cachevol : now->origin;

	return (side == LVWC_SIDE_CACHE ? now->cache_outage : now->origin_outage).is_dead &&
	       (lvwc_lv_unseen_pv(lv) || !lvwc_has_returned_part(now, lv));
}

/* Going on would set the error flag, store a PV as missing, or leave the volume suspended. */
static int check_side(struct lvwc_round *round, enum lvwc_side side)
{
	const struct lvwc_status_line *status = &round->snapshot->instance.status;

	if (!stays_dead(round->snapshot, side) || is_operation(round, "activate") ||
	    is_operation(round, "deactivate"))
		return 0;
	/* An operation that lost the device midway is not kept from undoing its steps. */
	if (round->journal->undos)
		return 0;
	/* A detach judges a lost cache itself, and an empty cache needs no origin. */
	if (is_operation(round, "detach") &&
	    (side == LVWC_SIDE_CACHE || (!status->error && !lvwc_used_blocks(status))))
		return 0;
	return lvwc_check_in_reach(round, side);
}

/* A new disk that was given the PV's UUID, or an older copy of it, would serve stale data. */
static int check_same_cache(struct lvwc_round *round)
{
	const struct lvwc_snapshot *now = round->snapshot;
	const struct lvwc_dirty_count *dirty = &now->facts.dirty;
	uint64_t used = lvwc_used_blocks(&now->instance.status);

	LVWC_TRY(lvwc_need(round, LVWC_FACT_DIRTY_BLOCKS));
	if (dirty->error || (used && !dirty->formatted))
		return lvwc_fail(
			round->ctx, -ESTALE,
			"the PVs of %s are back, but not the cache of %s: %s. If they are "
			"the wrong devices, bring back the right ones. Otherwise close the "
			"volume, and \"lvwc lvconvert --uncache --discard-cached-writes "
			"%s\" gives up the writes that were only in the cache",
			lvwc_full_name(now->cachevol), round->volume,
			dirty->error ? dirty->why : "they are blank", round->volume);
	/* A failed instance also counts the writes that never reached its device. */
	if (!now->instance.status.error && dirty->blocks != used)
		lvwc_refuse_unless_forced(round, LVWC_RISK_WRONG_DEVICE,
					  "the cache of %s held %" PRIu64 " blocks, but has come "
					  "back with %" PRIu64 ", so its device may be an older "
					  "copy; bring back the right one",
					  round->volume, used, dirty->blocks);
	return 0;
}

static int plan_remap(struct lvwc_round *round)
{
	const struct lvwc_snapshot *now = round->snapshot;
	const struct lvwc_pv *flagged = lvwc_lv_unseen_or_flagged_pv(now->lv);
	bool is_plain = lvwc_lv_is_linear_or_striped(now->cachevol);
	char pvs[LVWC_DEVICE_LIST_SIZE] = "";

	if (now->cache_outage.is_dead && is_plain)
		LVWC_TRY(check_same_cache(round));
	if (now->instance.status.error && !round->request->options.force && is_plain &&
	    lvwc_lv_is_linear_or_striped(now->origin))
		lvwc_add_step(round, LVWC_DO_TRY_WRITE, "prove that both sides take writes")
			->incidental = true;
	for (const struct lvwc_pv *pv = now->vg->pvs; pv < now->vg->pvs + now->vg->pv_count; pv++) {
		const struct lvwc_returned *at = now->returned;

		while (at && !lvwc_lv_uses_pv(at->lv, pv))
			at = at->next;
		if (!at)
			continue;
		lvwc_append(pvs, sizeof(pvs), "%s%s", pvs[0] ? " and " : "", pv->name);
		if (at->doubted == pv)
			lvwc_refuse_unless_forced(
				round, LVWC_RISK_WRONG_DEVICE,
				"%s has the UUID of a PV that %s lost, but %s. The "
				"volume would then serve wrong data; bring back the "
				"device that it had",
				pv->name, round->volume, at->doubt);
	}
	lvwc_say(round, LVWC_LOG_NOTICE, "the PV that %s lost is now on %s", round->volume, pvs);
	if (flagged && flagged->device)
		lvwc_say(round, LVWC_LOG_NOTICE,
			 "LVM still has %s marked as missing; run \"vgextend --restoremissing %s "
			 "%s\"",
			 flagged->name, now->vg->name, flagged->name);
	lvwc_add_step(round, LVWC_DO_REMAP, "suspend %s, map %s beneath it, load its table, resume",
		      now->device->name, pvs)
		->mapping = lvwc_volume_mapping(now);
	return LVWC_LOOK_AGAIN;
}

int lvwc_plan_returned_devices(struct lvwc_round *round)
{
	const struct lvwc_snapshot *now = round->snapshot;
	bool is_dead = now->cache_outage.is_dead || now->origin_outage.is_dead;

	if (!now->cache_is_live || lvwc_has_done(round, LVWC_DO_REMAP) ||
	    (is_operation(round, "deactivate") && !now->device->suspended))
		return 0;
	if (stays_dead(now, LVWC_SIDE_CACHE) || stays_dead(now, LVWC_SIDE_ORIGIN)) {
		/* A suspended volume is first to run again, as far as it can. */
		if (now->device->suspended || now->device->inactive_table)
			return 0;
		LVWC_TRY(check_side(round, LVWC_SIDE_CACHE));
		return check_side(round, LVWC_SIDE_ORIGIN);
	}
	/* A mere RAID leg is not worth a suspend that drains, or that --max-pause could forbid. */
	if (!now->returned || (!is_dead && (now->draining || round->request->options.max_pause_ms)))
		return 0;
	return plan_remap(round);
}
