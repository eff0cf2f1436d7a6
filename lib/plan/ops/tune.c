/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plan/ops/tune.h"

#include "format/metadata/refusals.h"
#include "format/segment/transit_tags.h"
#include "plan/cachevol/missing_pv.h"
#include "plan/checks/kernel.h"
#include "plan/checks/origin.h"
#include "plan/checks/settings.h"
#include "plan/drain/dirty.h"
#include "plan/drain/drain.h"
#include "plan/drain/guard.h"
#include "plan/drain/pause.h"
#include "plan/recovery.h"
#include "plan/tables.h"

static bool runs_as(const struct lvwc_snapshot *now, const struct lvwc_cache_table *table)
{
	const struct lvwc_instance *instance = &now->instance;

	if (!now->cache_is_live || instance->status.error || instance->sectors != table->sectors)
		return false;
	if (table->is_guarded)
		return lvwc_runs_guarded(now, table);
	return instance->line.mode == table->mode &&
	       lvwc_settings_equal(&instance->line.settings, &table->settings) &&
	       (!now->draining || table->settings.given[LVWC_SETTING_CLEANER]);
}

/* A killed attach, detach or replace can leave the kernel without the cache of the metadata. */
static int plan_rejoin(struct lvwc_round *round, const struct lvwc_cache_table *table)
{
	const struct lvwc_snapshot *now = round->snapshot;
	struct lvwc_index index = lvwc_empty_index(&round->before.cachevol, &table->settings);

	LVWC_TRY(lvwc_check_cache_present(round));
	LVWC_TRY(lvwc_check_bypassed_cache_is_empty(round));
	LVWC_TRY(now->running ? lvwc_plan_drain(round, &index) : lvwc_check_table_movable(round));
	if (!now->running)
		LVWC_TRY(lvwc_check_pause(round, 0, &index));
	LVWC_TRY(lvwc_plan_map_layer(round, now->cachevol, &table->cachevol));
	return now->running ? 0 : lvwc_plan_origin_from_volume(round, table);
}

/*
 * In ssd mode, older kernels read the index when a table is loaded, and so miss what the running
 * cache writes until the switch. The first version of the target that tells them apart has cleaner.
 */
static int check_reload_is_safe(struct lvwc_round *round)
{
	const struct lvwc_snapshot *now = round->snapshot;

	LVWC_TRY(lvwc_need(round, LVWC_FACT_TARGET));
	if (now->instance.line.mode != LVWC_MODE_SSD || !lvwc_target_lacks_cleaner(&now->facts))
		return 0;
	return lvwc_fail(round->ctx, -EOPNOTSUPP,
			 "the cache of %s runs in ssd mode, where a reload can lose writes before "
			 "dm-writecache 1.3.0 (Linux 5.7); deactivate the volume first, or use a "
			 "newer kernel",
			 round->volume);
}

int lvwc_plan_for_suspend(struct lvwc_round *round, enum lvwc_mode mode)
{
	const struct lvwc_snapshot *now = round->snapshot;
	struct lvwc_index index = lvwc_running_index(round);

	index.mode = mode;
	LVWC_TRY(check_reload_is_safe(round));
	LVWC_TRY(lvwc_check_failed_cache_is_readable(round));
	/* The suspend of a draining cache would write all of it back with I/O held. */
	if (now->draining && !now->instance.status.error)
		return lvwc_plan_drain(round, &index);
	return lvwc_check_pause(round, lvwc_blocks_to_suspend(&now->instance), &index);
}

static int plan_before_reload(struct lvwc_round *round, const struct lvwc_cache_table *table,
			      bool always)
{
	const struct lvwc_snapshot *now = round->snapshot;

	LVWC_TRY(lvwc_plan_for_suspend(round, table->mode));
	if ((always || now->instance.sectors != table->sectors) &&
	    lvwc_lv_is_linear_or_striped(now->origin) && !lvwc_lv_unseen_pv(now->origin))
		lvwc_add_map(round, now->origin, &table->origin)->deferred = true;
	return 0;
}

static struct lvwc_step *add_store(struct lvwc_round *round, const struct lvwc_settings *wanted,
				   bool despite_missing_pvs)
{
	char text[LVWC_SETTINGS_TEXT_SIZE];
	struct lvwc_step *step;

	lvwc_settings_describe_with_units(wanted, text, sizeof(text));
	step = lvwc_add_step(round, LVWC_DO_STORE_SETTINGS, "store the settings: %s",
			     text[0] ? text : "none");
	step->table.settings = *wanted;
	step->despite_missing_pvs = despite_missing_pvs;
	return step;
}

/*
 * Stock LVM makes any table that it finds loaded live, so no commit may stand between the load and
 * the switch. A cache that is about to take writes again must first be in the metadata for good. In
 * every other case the kernel goes first, so that nothing is stored that it refuses.
 */
int lvwc_plan_settings(struct lvwc_round *round, const struct lvwc_settings *wanted,
		       enum lvwc_reload when)
{
	const struct lvwc_snapshot *now = round->snapshot;
	bool stores = !lvwc_settings_equal(wanted, &now->settings);
	/*
	 * A drain must be possible to start and to stop while a PV is missing, unless that would
	 * keep a proof that the cache is empty.
	 */
	bool despite_missing_pvs =
		wanted->given[LVWC_SETTING_CLEANER] != now->settings.given[LVWC_SETTING_CLEANER] &&
		(wanted->given[LVWC_SETTING_CLEANER] ||
		 !lvwc_lv_tag(now->origin, LVWC_TAG_EMPTY, 0));
	struct lvwc_cache_table table;
	bool commits_first;
	bool reloads;

	LVWC_TRY(lvwc_stored_table(now, wanted, &table));
	if (now->active)
		LVWC_TRY(lvwc_guard_table(round, &table));
	if (when == LVWC_RELOAD_FOR_USERS)
		table.device = lvwc_proper_volume_mapping(now);
	reloads = now->active && (when != LVWC_RELOAD_IF_NEEDED || !runs_as(now, &table));
	if (stores) {
		LVWC_TRY(lvwc_vg_check_writable(now->vg, despite_missing_pvs));
		LVWC_TRY(lvwc_need(round, LVWC_FACT_UNSEEN_PVS));
	}
	lvwc_expect_table(round, &table);
	if (reloads)
		LVWC_TRY(now->cache_is_live
				 ? plan_before_reload(round, &table, when != LVWC_RELOAD_IF_NEEDED)
				 : plan_rejoin(round, &table));
	commits_first = !reloads || !now->cache_is_live || now->draining;
	if (commits_first && stores)
		add_store(round, wanted, despite_missing_pvs);
	/* A kill between a header and its flush leaves metadata that a power cut would undo. */
	else if (commits_first && reloads && !round->journal->has_commit &&
		 lvwc_vg_check_writable(now->vg, true) == 0)
		lvwc_add_step(round, LVWC_DO_STORE_AGAIN,
			      "make sure that every PV has the metadata")
			->despite_missing_pvs = true;
	if (reloads)
		lvwc_add_reload(round, &table, "switch to that table");
	if (!commits_first && stores)
		add_store(round, wanted, despite_missing_pvs)->undo = LVWC_UNDO_RELOAD;
	/* The next round removes the device of a cachevol that a killed replace was moving to. */
	if (reloads && now->running && !now->cache_is_live)
		return LVWC_LOOK_AGAIN;
	lvwc_plan_rename_legs(round, now->origin->name);
	return lvwc_plan_move_monitoring(round, now->device, &table.origin);
}

/* Where the cachevol stays, the news is what else changes. */
static void summarise_tuning(struct lvwc_round *round, const struct lvwc_settings *wanted)
{
	const struct lvwc_snapshot *now = round->snapshot;
	const char *verb = lvwc_is_or_would_be(round);
	char *summary = round->outcome.summary;
	char difference[LVWC_MESSAGE_SIZE / 2];

	lvwc_settings_describe_difference(&now->settings, wanted, now->mode, difference,
					  sizeof(difference));
	if (difference[0] && !lvwc_has_done(round, LVWC_DO_STORE_REPLACE))
		lvwc_format(summary, LVWC_MESSAGE_SIZE, "%s %s tuned: %s", round->volume, verb,
			    difference);
	else if (lvwc_has_done(round, LVWC_DO_STORE_SETTINGS))
		summary[0] = '\0'; /* An earlier round has said it. */
	else if (strcmp(round->request->operation, "tune") == 0)
		lvwc_format(summary, LVWC_MESSAGE_SIZE,
			    "%s %s %s with its stored settings, which stay the same", round->volume,
			    verb, now->active ? "running" : "left");
}

/* A new instance shows no error until it writes back, which it may not do for days. */
void lvwc_plan_prove_repair(struct lvwc_round *round)
{
	const struct lvwc_snapshot *now = round->snapshot;

	if (now->cache_is_live && now->instance.status.error && !round->request->options.force)
		lvwc_add_step(round, LVWC_DO_TRY_WRITE,
			      "prove that the device that failed takes writes again")
			->incidental = true;
}

int lvwc_plan_keep_cachevol(struct lvwc_round *round)
{
	const struct lvwc_snapshot *now = round->snapshot;
	struct lvwc_settings wanted;

	LVWC_TRY(lvwc_merge_settings(round, &wanted));
	if (round->request->change_given)
		LVWC_TRY(lvwc_check_settings(round, &wanted, now->mode, false));
	if (!lvwc_settings_equal(&wanted, &now->settings)) {
		LVWC_TRY(lvwc_lv_check_changeable(now->lv));
		LVWC_TRY(lvwc_warn_of_portability(round, &wanted));
	}
	/* The --force of a move is for what its own refusal named. */
	if (strcmp(round->request->operation, "replace") != 0)
		LVWC_TRY(lvwc_plan_acceptance(round, &wanted));
	LVWC_TRY(lvwc_check_kernel(round, &round->before.cachevol, &wanted));
	lvwc_expect_cached(round, &round->before.cachevol, &wanted);
	summarise_tuning(round, &wanted);
	lvwc_plan_prove_repair(round);
	LVWC_TRY(lvwc_plan_settings(round, &wanted, LVWC_RELOAD_IF_NEEDED));
	return lvwc_plan_leave_inactive(round);
}

int lvwc_plan_tune(struct lvwc_round *round)
{
	LVWC_TRY(lvwc_check_cached(round));
	LVWC_TRY(lvwc_plan_recovery(round));
	return lvwc_plan_keep_cachevol(round);
}
