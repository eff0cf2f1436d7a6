/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plan/recovery.h"

#include <string.h>

#include "format/segment/layers.h"
#include "plan/returned.h"
#include "plan/tables.h"

/* Leaves room in the round. Any more are removed in the next. */
#define MOST_STRAYS (LVWC_MAX_STEPS / 2)

bool lvwc_name_is_of_no_lv(const struct lvwc_vg *vg, const char *dm_name)
{
	char *vg_name;
	char *lv_name;
	char *layer;

	if (lvwc_ends_with(dm_name, LVWC_TRIAL_SUFFIX))
		return true;
	if (!lvwc_ends_with(dm_name, LVWC_ORIGIN_SUFFIX) &&
	    !lvwc_ends_with(dm_name, LVWC_CACHEVOL_SUFFIX))
		return false;
	return dm_split_lvm_name(vg->pool, dm_name, &vg_name, &lv_name, &layer) &&
	       strcmp(vg_name, vg->name) == 0 && !lvwc_vg_find_lv(vg, lv_name);
}

/* We hold the VG's lock, so no other command is still about to use such a device. */
static int plan_remove_strays(struct lvwc_round *round)
{
	const struct lvwc_snapshot *now = round->snapshot;
	struct lvwc_mapping volume = lvwc_volume_mapping(now);

	for (const struct lvwc_mapped *at = now->mapped; at && round->step_count < MOST_STRAYS;
	     at = at->next) {
		const struct lvwc_dm_device *device = &at->dm;

		if (!device->exists || device->open_count ||
		    !lvwc_name_is_of_no_lv(now->vg, device->name) ||
		    lvwc_ends_with(device->name, LVWC_TRIAL_SUFFIX) !=
			    lvwc_ends_with(device->uuid, LVWC_TRIAL_SUFFIX))
			continue;
		if (now->active && !now->running && device == now->origin_device) {
			lvwc_plan_rename_legs(round, lvwc_origin_or_self(now)->name);
			LVWC_TRY(lvwc_plan_move_monitoring(round, device, &volume));
		}
		lvwc_add_unmap(round, device);
	}
	return 0;
}

static void plan_resume(struct lvwc_round *round)
{
	const struct lvwc_snapshot *now = round->snapshot;
	struct lvwc_mapping volume = lvwc_volume_mapping(now);

	lvwc_say(round, LVWC_LOG_WARNING, "%s was left suspended", now->device->name);
	/* A reboot would not bring this cache back, so it must not take another write. */
	if (now->running && !now->cache_is_live)
		lvwc_add_step(round, LVWC_DO_STOP_CACHING, "stop caching new writes");
	lvwc_on_device(
		lvwc_add_step(round, LVWC_DO_RECOVER, "get %s running again", now->device->name),
		&volume, now->origin_device->uuid);
}

static void plan_clear(struct lvwc_round *round, const struct lvwc_dm_device *device)
{
	const struct lvwc_snapshot *now = round->snapshot;
	struct lvwc_mapping mapping =
		device == now->device ? lvwc_volume_mapping(now) : lvwc_hidden_mapping(device);

	lvwc_on_device(lvwc_add_step(round, LVWC_DO_CLEAR,
				     "reload the live table of %s over the one left loaded",
				     device->name),
		       &mapping, now->origin_device->uuid);
}

int lvwc_plan_recovery(struct lvwc_round *round)
{
	const struct lvwc_snapshot *now = round->snapshot;

	LVWC_TRY(lvwc_plan_returned_devices(round));
	if (now->device->exists && !now->active) {
		lvwc_add_unmap(round, now->device);
	} else if (now->device->suspended) {
		plan_resume(round);
	} else if (now->device->inactive_table) {
		plan_clear(round, now->device);
	} else if (now->running && now->origin_device->inactive_table) {
		/* A killed pvmove can leave one, and a switch would make it live. */
		plan_clear(round, now->origin_device);
	} else if (now->cache_is_live && now->cache_device->inactive_table) {
		plan_clear(round, now->cache_device);
	} else {
		LVWC_TRY(plan_remove_strays(round));
	}
	return round->step_count ? LVWC_LOOK_AGAIN : 0;
}

void lvwc_plan_unmap_all(struct lvwc_round *round)
{
	const struct lvwc_snapshot *now = round->snapshot;

	if (now->active)
		lvwc_add_unmap(round, now->device);
	else if (now->cached)
		for (struct lvwc_descent part = { .lv = now->lv }; part.lv; lvwc_descend(&part))
			if (part.lv != now->lv)
				lvwc_add_unmap(round, lvwc_device_of_lv(now, part.lv));
}

static int plan_lvchange_ay(struct lvwc_round *round)
{
	lvwc_add_lvm(round, LVWC_DO_ACTIVATE, LVWC_ARGS("lvchange", "-ay", "-K", round->volume));
	return LVWC_LOOK_AGAIN;
}

int lvwc_plan_leave_inactive(struct lvwc_round *round)
{
	const struct lvwc_snapshot *now = round->snapshot;
	size_t first = round->step_count;

	if (now->active && !now->temporary)
		return 0;
	LVWC_TRY(lvwc_need_open_count(round, now->device));
	if (now->device->open_count == 0) {
		lvwc_plan_unmap_all(round);
		lvwc_mark_incidental(round, first);
		return 0;
	}
	lvwc_say(round, LVWC_LOG_NOTICE, "%s was opened meanwhile, so it stays active",
		 round->volume);
	if (now->role != LVWC_ROLE_TOP || lvwc_has_done(round, LVWC_DO_ACTIVATE_TO_LOOK) ||
	    lvwc_has_done(round, LVWC_DO_ACTIVATE))
		return 0;
	/* That gives it the permission and the udev links that it should have. */
	return plan_lvchange_ay(round);
}

int lvwc_plan_reactivate(struct lvwc_round *round)
{
	const struct lvwc_past_step *stop =
		lvwc_journal_find(round->journal, LVWC_DO_STOP_VOLUME, NULL);

	if (!stop || stop->undo != LVWC_UNDO_REACTIVATE || round->snapshot->active ||
	    lvwc_has_done(round, LVWC_DO_ACTIVATE) || lvwc_pv_that_origin_lacks(round->snapshot))
		return 0;
	return plan_lvchange_ay(round);
}
