/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plan/ops/detach.h"

#include <string.h>

#include "dm/policy.h"
#include "format/metadata/refusals.h"
#include "format/segment/layers.h"
#include "plan/cachevol/attach_command.h"
#include "plan/cachevol/emptiness.h"
#include "plan/cachevol/missing_pv.h"
#include "plan/cachevol/release.h"
#include "plan/checks/array.h"
#include "plan/checks/encryption.h"
#include "plan/checks/origin.h"
#include "plan/checks/sector_size.h"
#include "plan/drain/dirty.h"
#include "plan/drain/drain.h"
#include "plan/recovery.h"
#include "plan/tables.h"

/* What becomes of the blocks in the cache. */
enum fate {
	DRAINED,
	COPIED, /* The kernel cannot write them back, so we do, with the volume inactive. */
	GIVEN_UP,
	PROVEN_NONE, /* The cache cannot be read, but the metadata proves it empty. */
};

struct lvwc_lv *lvwc_half_detached_origin(const struct lvwc_snapshot *snapshot)
{
	struct lvwc_lv *lv =
		lvwc_vg_find_lv(snapshot->vg, lvwc_origin_name(snapshot->lv->name).text);

	return !snapshot->cached && lv && strcmp(lvwc_lv_type(lv), "error") == 0 ? lv : NULL;
}

bool lvwc_is_half_detached_cachevol(const struct lvwc_lv *lv)
{
	return lvwc_lv_has_flag(lv, "CACHE_VOL") && !lvwc_lv_user(lv, "writecache", "writecache") &&
	       !lvwc_lv_user(lv, "cache", "cache_pool");
}

static int needs_no_reading(struct lvwc_round *round, bool out_of_reach, bool *proven)
{
	const struct lvwc_snapshot *now = round->snapshot;

	*proven = false;
	if (!out_of_reach && now->active)
		return 0;
	LVWC_TRY(lvwc_is_proven_empty(round, proven));
	if (!*proven || out_of_reach)
		return 0;
	LVWC_TRY(lvwc_need(round, LVWC_FACT_DIRTY_BLOCKS));
	*proven = now->facts.dirty.error != 0;
	return 0;
}

static int decide(struct lvwc_round *round, enum fate *fate, bool *lost)
{
	const struct lvwc_change_options *options = &round->request->options;
	const struct lvwc_snapshot *now = round->snapshot;
	/* The kernel sets no error until it touches a device that was pulled. */
	bool has_failed = now->instance.status.error ||
			  (now->cache_outage.is_dead && lvwc_used_blocks(&now->instance.status));
	bool out_of_reach;
	bool proven;

	if (now->cached)
		LVWC_TRY(lvwc_is_cache_lost(round, lost));
	/* A cache that runs without error can be drained, even if its PV has no label. */
	out_of_reach = *lost && (!now->cache_is_live || has_failed);
	LVWC_TRY(needs_no_reading(round, out_of_reach, &proven));
	if (proven || options->force || options->discard_cached_writes)
		LVWC_TRY(lvwc_need_open_count(round, now->device));
	*fate = proven ? PROVEN_NONE : GIVEN_UP;
	if (proven || options->discard_cached_writes)
		return 0;
	if (out_of_reach) {
		LVWC_TRY(lvwc_check_nothing_to_rescue(round));
		return options->force ? 0 : lvwc_check_cache_present(round);
	}
	*fate = options->force && now->cache_is_live && has_failed && !now->device->open_count
			? COPIED
			: DRAINED;
	return 0;
}

/* The volume must be stopped, because its cache cannot hand over to the origin. */
static int check_unused(struct lvwc_round *round, enum fate fate)
{
	const struct lvwc_snapshot *now = round->snapshot;

	if (now->running && now->device->open_count)
		LVWC_TRY(lvwc_check_out_of_array(round));
	if (now->running && now->device->open_count)
		return lvwc_fail(
			round->ctx, -EBUSY, "%s is open, and %s; unmount or deactivate it first",
			round->volume,
			fate == GIVEN_UP ? "giving up its cache would change its data under "
					   "whoever uses it"
					 : "its cache has failed");
	if (!now->active && !lvwc_has_done(round, LVWC_DO_STOP_VOLUME))
		return lvwc_check_cache_unused(round);
	return 0;
}

static int warn_of_loss(struct lvwc_round *round, bool lost)
{
	const struct lvwc_snapshot *now = round->snapshot;
	const char *then = "Check its filesystem (fsck, xfs_repair) before using it";
	bool is_side;

	LVWC_TRY(lvwc_leaves_stale_side(round, &is_side));
	if (is_side)
		then = "It is a side of an md array, and must then be rebuilt from the others";
	else if (lvwc_pv_that_origin_lacks(now))
		then = "Its origin is gone too, so it must be restored from a backup";
	if (lost)
		lvwc_say(round, LVWC_LOG_WARNING, "the cache device of %s, %s, is gone",
			 round->volume, lvwc_lv_unseen_pv(now->cachevol)->name);
	lvwc_say(round, LVWC_LOG_WARNING,
		 "every write to %s that was only in its cache is lost by this detach. %s",
		 round->volume, then);
	lvwc_note_erasure(round, "every write to %s that is only in its cache", round->volume);
	lvwc_ask(round, LVWC_QUESTION_LOSE_WRITES, "Detach the cache of %s and lose those writes?",
		 round->volume);
	return 0;
}

/* What would refuse the copy must do so now, while the volume is still active. */
static int check_copying(struct lvwc_round *round)
{
	const struct lvwc_status_line *status = &round->snapshot->instance.status;

	LVWC_TRY(lvwc_policy_check_volume_list(round->snapshot->named));
	if (status->free_blocks < status->total_blocks)
		LVWC_TRY(lvwc_check_origin_present(round));
	return lvwc_check_failed_cache_is_readable(round);
}

static int check_fate(struct lvwc_round *round, enum fate fate, bool lost)
{
	if (fate == GIVEN_UP || fate == PROVEN_NONE)
		LVWC_TRY(check_unused(round, fate));
	if (fate == GIVEN_UP)
		return warn_of_loss(round, lost);
	if (fate == PROVEN_NONE)
		lvwc_say(
			round, LVWC_LOG_NOTICE,
			"the cache of %s cannot be read, but is known to be empty: nothing is lost",
			round->volume);
	LVWC_TRY(lvwc_check_detached_sector_size(round));
	return fate == COPIED ? check_copying(round) : 0;
}

/*
 * A volume must never take writes while the metadata names a dirty cache that it bypasses, because
 * one day those blocks would be replayed. So it is inactive until the commit.
 */
static int plan_stop(struct lvwc_round *round)
{
	const struct lvwc_snapshot *now = round->snapshot;
	struct lvwc_step *step = lvwc_add_step(round, LVWC_DO_STOP_VOLUME, "remove the device %s",
					       now->device->name);

	step->mapping = lvwc_volume_mapping(now);
	if (!now->temporary && now->role == LVWC_ROLE_TOP && !lvwc_pv_that_origin_lacks(now))
		step->undo = LVWC_UNDO_REACTIVATE;
	return LVWC_LOOK_AGAIN;
}

static void plan_bypass(struct lvwc_round *round)
{
	struct lvwc_step *step = lvwc_add_step(round, LVWC_DO_BYPASS,
					       "suspend %s, write back the rest, prove the cache "
					       "empty, load the origin's table, resume",
					       round->snapshot->device->name);

	step->mapping = lvwc_volume_mapping(round->snapshot);
	step->most_dirty_blocks = lvwc_blocks_left_to_switch(round);
}

static void plan_finish_for_stock(struct lvwc_round *round)
{
	struct lvwc_step *step = lvwc_add_step(round, LVWC_DO_STORE_STOCK_DETACH,
					       "finish the detach that lvm began");
	size_t count = 0;

	lvwc_vg_foreach_lv(lv, round->snapshot->vg) {
		if (lvwc_is_half_detached_cachevol(lv)) {
			step->lv = lv;
			count++;
		}
	}
	/* Nothing says whose cache such an LV was. Of several, none is removed. */
	step->removes_lv = count == 1 && round->request->options.remove_cachevol;
	step->despite_missing_pvs = true;
}

/*
 * The kernel lets go of the cache before the metadata does. In between the cache is empty, so a
 * crash there only attaches it again.
 */
static void plan_commit(struct lvwc_round *round, bool lost)
{
	const struct lvwc_snapshot *now = round->snapshot;
	const struct lvwc_dm_device *cache = now->cache_device;
	bool is_erased =
		round->step_count && round->steps[round->step_count - 1]->action == LVWC_DO_ERASE;
	struct lvwc_step *step;

	if (!lost && !is_erased &&
	    (lvwc_lv_is_linear_or_striped(now->cachevol) || cache->live_table)) {
		step = lvwc_add_erase(round, now->cachevol, now->cachevol->name, &now->settings);
		step->may_fail = true;
		if (now->cache_is_live && !cache->suspended && !cache->read_only)
			step->mapping = lvwc_hidden_mapping(cache);
	}
	step = lvwc_add_step(round, LVWC_DO_STORE_DETACH, "store %s without its cache",
			     now->lv->name);
	step->lv = now->cachevol;
	step->removes_lv = round->request->options.remove_cachevol;
	step->despite_missing_pvs = true;
}

static int plan_remove_layers(struct lvwc_round *round)
{
	const struct lvwc_snapshot *now = round->snapshot;
	struct lvwc_mapping device = lvwc_volume_mapping(now);

	lvwc_plan_rename_legs(round, now->lv->name);
	LVWC_TRY(lvwc_plan_move_monitoring(round, now->origin_device, &device));
	lvwc_add_unmap(round, now->origin_device);
	lvwc_add_unmap(round, now->cache_device);
	return 0;
}

static int plan_after_commit(struct lvwc_round *round)
{
	LVWC_TRY(lvwc_plan_reactivate(round));
	lvwc_plan_rename_legs(round, round->snapshot->lv->name);
	LVWC_TRY(lvwc_plan_leave_inactive(round));
	if (!round->request->options.remove_cachevol)
		return 0;
	LVWC_TRY(lvwc_plan_remove_cachevol(round));
	return lvwc_plan_release(round);
}

int lvwc_plan_detach(struct lvwc_round *round)
{
	const struct lvwc_snapshot *now = round->snapshot;
	bool removes = round->request->options.remove_cachevol;
	bool lost = false;
	enum fate fate;

	LVWC_TRY(lvwc_check_no_other_cache(round));
	lvwc_summarise(round, "already has no writecache", "without a cache, and the cachevol %s",
		       removes ? "removed" : "kept");
	round->outcome.after.cached = false;
	LVWC_TRY(decide(round, &fate, &lost));
	/* A cache that is to be copied or given up may be unable to run again. */
	if (fate == DRAINED || !now->running)
		LVWC_TRY(lvwc_plan_recovery(round));
	if (!now->cached && !now->running && !lvwc_half_detached_origin(now))
		return plan_after_commit(round);

	LVWC_TRY(lvwc_lv_check_changeable(now->lv));
	LVWC_TRY(lvwc_vg_check_writable(now->vg, true));
	LVWC_TRY(lvwc_need(round, LVWC_FACT_UNSEEN_PVS));
	LVWC_TRY(check_fate(round, fate, lost));
	if (lost)
		LVWC_TRY(lvwc_check_lost_cache_exposes_nothing(round));
	if (fate == GIVEN_UP && !now->running)
		LVWC_TRY(lvwc_plan_mark_stale_side(round));
	/* Once stopped, a cache holds still. One that no metadata names is then out of reach. */
	if (fate == GIVEN_UP && (now->running ? !now->cache_is_live : now->cached))
		lvwc_add_step(round, LVWC_DO_RECORD_LOSS, "record which ranges of %s are lost",
			      round->volume);
	if (now->running && fate != DRAINED)
		return plan_stop(round);
	if (now->running)
		LVWC_TRY(lvwc_check_table_movable(round));
	if (fate == DRAINED || fate == COPIED) {
		LVWC_TRY(lvwc_plan_empty(round, NULL));
		LVWC_TRY(lvwc_plan_leave_blank(round));
	}

	if (now->cached)
		LVWC_TRY(lvwc_expect_reattach_command(round));
	if (now->running)
		plan_bypass(round);
	if (now->cached && !lost)
		LVWC_TRY(lvwc_plan_scrub(round));
	if (now->cached)
		plan_commit(round, lost);
	else if (lvwc_half_detached_origin(now))
		plan_finish_for_stock(round);
	if (now->active)
		LVWC_TRY(plan_remove_layers(round));
	LVWC_TRY(lvwc_plan_leave_inactive(round));
	/* The next round finds the freed cachevol by its tag, and any device that is left. */
	if (removes || lvwc_has_done(round, LVWC_DO_STOP_VOLUME) ||
	    (now->active && !now->cache_is_live))
		return LVWC_LOOK_AGAIN;
	return 0;
}
