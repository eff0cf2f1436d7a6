/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plan/ops/activate.h"

#include "dm/policy.h"
#include "plan/cachevol/missing_pv.h"
#include "plan/checks/kernel.h"
#include "plan/checks/origin.h"
#include "plan/checks/settings.h"
#include "plan/drain/guard.h"
#include "plan/ops/tune.h"
#include "plan/recovery.h"
#include "plan/tables.h"
#include "system/lvm/config.h"

static int plan_beginning(struct lvwc_round *round)
{
	const struct lvwc_snapshot *now = round->snapshot;

	LVWC_TRY(lvwc_check_cached(round));
	if (!now->has_kernel)
		return lvwc_fail(round->ctx, -ENODEV, "cannot %s %s: %s", round->request->operation,
				 round->volume,
				 now->vg->on_images
					 ? "it is on image files; set up loop devices"
					 : "device-mapper is not available, or is turned off by "
					   "--driverloaded n or global/activation=0");
	return lvwc_plan_recovery(round);
}

/* Snapshots, pools and RAID have mappings and monitoring that are lvm's to set up. */
static bool is_ours_alone(const struct lvwc_snapshot *now)
{
	return now->role == LVWC_ROLE_TOP && lvwc_lv_is_linear_or_striped(now->origin) &&
	       lvwc_lv_is_linear_or_striped(now->cachevol);
}

static int plan_through_lvm(struct lvwc_round *round, enum lvwc_action action, const char *option,
			    const char *another)
{
	if (lvwc_has_done(round, action))
		return lvwc_fail(round->ctx, -EIO, "\"lvm lvchange %s %s\" had no effect", option,
				 round->volume);
	lvwc_add_lvm(round, action, LVWC_ARGS("lvchange", round->volume, option, another));
	return LVWC_LOOK_AGAIN;
}

static int check_activation(struct lvwc_round *round, struct lvwc_cache_table *table)
{
	const struct lvwc_snapshot *now = round->snapshot;
	const struct lvwc_pv *unseen = lvwc_pv_that_origin_lacks(now);
	int rc;

	LVWC_TRY(lvwc_policy_check_volume_list(now->named));
	LVWC_TRY(lvwc_check_cache_present(round));
	LVWC_TRY(lvwc_check_leg_in_sync(round));
	LVWC_TRY(lvwc_policy_check_activation_mode(now->named));
	if (unseen)
		return lvwc_fail(
			round->ctx, -ENODEV,
			"%s lacks its PV %s; bring that back first. If it is gone for good, \"lvwc "
			"lvconvert --uncache --discard-cached-writes %s\" frees the cache",
			round->volume, unseen->name, round->volume);
	LVWC_TRY(lvwc_stored_table(now, &now->settings, table));
	/* What is stored was not typed just now, so it is no fault of the command line. */
	rc = lvwc_check_settings(round, &now->settings, table->mode, true);
	LVWC_TRY(rc == -EINVAL ? -EOPNOTSUPP : rc);
	return lvwc_guard_table(round, table);
}

static bool lacks_only_legs(const struct lvwc_snapshot *now)
{
	for (const struct lvwc_pv *pv = now->vg->pvs; pv < now->vg->pvs + now->vg->pv_count; pv++)
		if ((pv->missing || !pv->device) &&
		    lvwc_lv_extents_on(now->named, pv) != lvwc_lv_extents_on(now->cachevol, pv))
			return false;
	return lvwc_lv_unseen_or_flagged_pv(now->cachevol);
}

static int plan_first_activation(struct lvwc_round *round)
{
	const struct lvwc_snapshot *now = round->snapshot;
	const struct lvwc_pv *missing = lvwc_lv_unseen_or_flagged_pv(now->lv);
	struct lvwc_cache_table table;

	LVWC_TRY(check_activation(round, &table));
	lvwc_expect_table(round, &table);
	if (is_ours_alone(now))
		return lvwc_plan_start(round, &table);
	/* lvm refuses a cached volume with a degraded RAID set, but will map the set by itself. */
	if (!missing || (now->role != LVWC_ROLE_TOP && !lacks_only_legs(now)))
		return plan_through_lvm(round, LVWC_DO_ACTIVATE, "-ay", "-K");
	if (now->role == LVWC_ROLE_REAL)
		return lvwc_fail(
			round->ctx, -ENODEV,
			"%s lacks its PV %s, and lvm maps no snapshots over a cache that has lost "
			"a leg. "
			"\"lvwc lvconvert --splitcache %s\" takes the cache off, and loses nothing",
			round->volume, missing->name, round->volume);
	lvwc_say(round, LVWC_LOG_WARNING, "%s is degraded: its PV %s is missing", round->volume,
		 missing->name);
	lvwc_plan_stale_legs(round);
	if (now->role == LVWC_ROLE_POOL_DATA)
		return plan_through_lvm(round, LVWC_DO_ACTIVATE, "-Kay",
					"--activationmode=partial");
	LVWC_TRY(lvwc_plan_start(round, &table));
	if (!lvwc_config_bool(round->ctx, "activation/monitoring", true))
		return 0;
	lvwc_add_lvm(round, LVWC_DO_START_MONITORING,
		     LVWC_ARGS("lvchange", "--monitor", "y", round->volume))
		->may_fail = true;
	return LVWC_LOOK_AGAIN;
}

int lvwc_plan_activate(struct lvwc_round *round)
{
	const struct lvwc_snapshot *now = round->snapshot;

	LVWC_TRY(plan_beginning(round));
	if ((!now->active_for_users || now->temporary) &&
	    lvwc_lv_has_flag(now->named, "ACTIVATION_SKIP") &&
	    !round->request->options.ignore_skip) {
		lvwc_summarise(round,
			       "stays inactive: it has the activation skip flag, which -K ignores",
			       "tidied up, but inactive: it has the activation skip flag");
		return 0;
	}
	lvwc_summarise(round, NULL, "active");
	round->outcome.after.active = true;
	LVWC_TRY(lvwc_plan_acceptance(round, &now->settings));
	if (!now->active_for_users)
		return plan_first_activation(round);
	if (now->temporary) {
		LVWC_TRY(lvwc_policy_check_volume_list(now->named));
		return lvwc_plan_settings(round, &now->settings, LVWC_RELOAD_FOR_USERS);
	}
	/* lvm may have left out settings that it does not know. */
	if (now->cache_is_live && !lvwc_has_done(round, LVWC_DO_ACTIVATE) &&
	    !lvwc_has_done(round, LVWC_DO_STORE_ACCEPTANCE))
		return lvwc_plan_guard_running(round);
	return lvwc_plan_settings(round, &now->settings, LVWC_RELOAD_IF_NEEDED);
}

int lvwc_plan_deactivate(struct lvwc_round *round)
{
	const struct lvwc_snapshot *now = round->snapshot;

	LVWC_TRY(plan_beginning(round));
	lvwc_summarise(round, NULL, "inactive");
	round->outcome.after.active = false;
	if (now->draining && lvwc_used_blocks(&now->instance.status) && !now->instance.status.error)
		lvwc_say(round, LVWC_LOG_NOTICE,
			 "%s is draining, so the kernel writes all of it back first",
			 round->volume);
	if (!is_ours_alone(now) && now->active_for_users)
		return plan_through_lvm(round, LVWC_DO_DEACTIVATE, "-an", NULL);
	LVWC_TRY(lvwc_need_open_count(round, now->device));
	if (now->device->open_count == 0)
		lvwc_plan_unmap_all(round);
	/* As with lvm, a pool goes only with the last of its thin volumes. */
	else if (now->role != LVWC_ROLE_POOL_DATA)
		return lvwc_fail(round->ctx, -EBUSY, "%s is open; unmount it or stop what uses it",
				 round->volume);
	return 0;
}

int lvwc_plan_refresh(struct lvwc_round *round)
{
	LVWC_TRY(plan_beginning(round));
	lvwc_summarise(round, "is inactive, so there is nothing to refresh",
		       "running on a new instance of its table");
	LVWC_TRY(lvwc_plan_acceptance(round, &round->snapshot->settings));
	lvwc_plan_prove_repair(round);
	return lvwc_plan_settings(round, &round->snapshot->settings,
				  lvwc_has_done(round, LVWC_DO_REMAP) ? LVWC_RELOAD_IF_NEEDED
								      : LVWC_RELOAD_ALWAYS);
}

/* The volume is stopped only if we can start it again ourselves. lvm would not guard it. */
static int plan_restart(struct lvwc_round *round)
{
	const struct lvwc_snapshot *now = round->snapshot;
	struct lvwc_cache_table table;
	struct lvwc_step *step;
	bool is_needed;

	if (!now->cached || !is_ours_alone(now) || lvwc_has_done(round, LVWC_DO_STOP_VOLUME))
		return 0;
	LVWC_TRY(lvwc_guard_needs_restart(round, &is_needed));
	if (!is_needed)
		return 0;
	LVWC_TRY(check_activation(round, &table));
	step = lvwc_add_step(round, LVWC_DO_STOP_VOLUME, "remove the device %s, to free its RAM",
			     now->device->name);
	step->mapping = lvwc_volume_mapping(now);
	step->undo = LVWC_UNDO_REACTIVATE;
	return LVWC_LOOK_AGAIN;
}

int lvwc_plan_guard(struct lvwc_round *round)
{
	unsigned faults;

	lvwc_summarise(round, "needs nothing more on this kernel",
		       "kept from the faults of this kernel");
	if (!round->snapshot->active && lvwc_has_done(round, LVWC_DO_STOP_VOLUME))
		return round->snapshot->cached ? plan_first_activation(round)
					       : lvwc_plan_reactivate(round);
	LVWC_TRY(lvwc_find_running_faults(round, &faults));
	if (!faults)
		return 0;
	LVWC_TRY(lvwc_plan_recovery(round));
	LVWC_TRY(plan_restart(round));
	return lvwc_plan_guard_running(round);
}

int lvwc_plan_table_line(struct lvwc_round *round)
{
	struct lvwc_cache_table table;

	LVWC_TRY(lvwc_check_cached(round));
	LVWC_TRY(lvwc_stored_table(round->snapshot, &round->snapshot->settings, &table));
	if (table.mode == LVWC_MODE_UNKNOWN)
		lvwc_say(round, LVWC_LOG_VERBOSE,
			 "the mode of %s shows as s, because only its real device can tell",
			 round->volume);
	lvwc_expect_table(round, &table);
	return 0;
}
