/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plan/ops/replace.h"

#include "format/metadata/refusals.h"
#include "plan/cachevol/emptiness.h"
#include "plan/cachevol/initramfs.h"
#include "plan/cachevol/interim.h"
#include "plan/cachevol/mirror.h"
#include "plan/cachevol/missing_pv.h"
#include "plan/cachevol/partition.h"
#include "plan/cachevol/prepare.h"
#include "plan/cachevol/release.h"
#include "plan/cachevol/tags.h"
#include "plan/checks/cachevol.h"
#include "plan/checks/encryption.h"
#include "plan/checks/media.h"
#include "plan/checks/origin.h"
#include "plan/checks/settings.h"
#include "plan/drain/drain.h"
#include "plan/ops/mend.h"
#include "plan/ops/resize.h"
#include "plan/ops/tune.h"
#include "plan/recovery.h"
#include "plan/tables.h"

/* Leaves `cachevol` without a name when the volume has the one that was asked for. */
static int choose_cachevol(struct lvwc_round *round, struct lvwc_allocation *allocation,
			   struct lvwc_cachevol *cachevol)
{
	const struct lvwc_change_options *options = &round->request->options;
	const struct lvwc_lv *present = round->snapshot->cachevol;
	struct lvwc_lv *made;
	bool is_done;

	if (options->cachevol)
		return lvwc_names_current_cachevol(round) ? 0 : lvwc_find_cachevol(round, cachevol);
	LVWC_TRY(lvwc_claim_new_cachevol(round, &made));
	if (lvwc_replace_involves_mirror(round)) {
		LVWC_TRY(lvwc_check_cache_present(round));
		LVWC_TRY(lvwc_allocation_start_from_legs(round, allocation));
	} else if (!options->cachedevices || !options->cachedevices[0]) {
		LVWC_TRY(lvwc_allocation_add_present_devices(round, allocation));
	}
	LVWC_TRY(lvwc_allocation_read(round, allocation));
	is_done = !lvwc_is_interim(present) && lvwc_allocation_matches(allocation, present) &&
		  !lvwc_mirror_state(round->snapshot).failed;
	if (made &&
	    (is_done || !(lvwc_is_interim(made) || lvwc_allocation_matches(allocation, made))))
		return lvwc_plan_lvremove(round, made);
	if (made)
		return lvwc_cachevol_describe(made, cachevol);
	return is_done ? 0 : lvwc_allocation_settle(round, allocation, cachevol);
}

static int check_all(struct lvwc_round *round, const struct lvwc_cachevol *cachevol,
		     struct lvwc_settings *settings)
{
	const struct lvwc_snapshot *now = round->snapshot;
	struct lvwc_settings not_caching;

	LVWC_TRY(lvwc_check_cache_present(round));
	LVWC_TRY(lvwc_lv_check_changeable(now->lv));
	LVWC_TRY(lvwc_vg_check_writable(now->vg, true));
	LVWC_TRY(lvwc_need(round, LVWC_FACT_UNSEEN_PVS));
	if (cachevol->lv && lvwc_lv_unseen_or_flagged_pv(cachevol->lv))
		return lvwc_fail(round->ctx, -ENODEV, "%s lacks its PV %s",
				 lvwc_full_name(cachevol->lv),
				 lvwc_lv_unseen_or_flagged_pv(cachevol->lv)->name);
	LVWC_TRY(lvwc_merge_settings(round, settings));
	not_caching = *settings;
	lvwc_setting_set(&not_caching, LVWC_SETTING_CLEANER, 1);
	if (now->running)
		LVWC_TRY(lvwc_check_settings(round, &not_caching, cachevol->mode, true));
	LVWC_TRY(lvwc_check_cache_media(round, cachevol, settings));
	if (!lvwc_is_interim(cachevol->lv))
		lvwc_warn_of_shared_disk(round, cachevol);
	return lvwc_check_cachevol(round, cachevol, settings);
}

/*
 * The kernel moves to the new cachevol without caching on it. So both are empty, and a crash may
 * bring up either, until the metadata has followed. The next round then turns caching on.
 */
static int plan_swap(struct lvwc_round *round, const struct lvwc_cachevol *cachevol,
		     const struct lvwc_cache_table *table)
{
	const struct lvwc_change_options *options = &round->request->options;
	const struct lvwc_snapshot *now = round->snapshot;
	struct lvwc_cache_table not_caching = *table;
	struct lvwc_step *step;

	lvwc_plan_prepare_cachevol(round, cachevol, table);
	if (now->running) {
		lvwc_setting_set(&not_caching.settings, LVWC_SETTING_CLEANER, 1);
		lvwc_add_reload(
			round, &not_caching,
			"write back the rest, prove the old cache empty, switch to that table");
	} else {
		lvwc_plan_unmap_cachevol(round, table);
	}
	LVWC_TRY(lvwc_plan_scrub(round));
	step = lvwc_add_step(round, LVWC_DO_STORE_REPLACE, "store %s as the cache of %s",
			     cachevol->name, now->lv->name);
	step->cachevol = *cachevol;
	step->table = *table;
	step->accepted_faults = round->accepted_faults;
	step->lv = now->cachevol;
	step->removes_lv =
		lvwc_is_interim(now->cachevol) || !(options->cachevol || options->keep_cachevol);
	step->despite_missing_pvs = true;
	step->starts_resize = options->partition && lvwc_is_interim(cachevol->lv) &&
			      !lvwc_interim_recalls(cachevol->lv, LVWC_TAG_EXTENTS);
	return LVWC_LOOK_AGAIN;
}

static int plan_move(struct lvwc_round *round, const struct lvwc_allocation *allocation,
		     const struct lvwc_cachevol *cachevol)
{
	const struct lvwc_snapshot *now = round->snapshot;
	struct lvwc_settings settings;
	struct lvwc_cache_table table;
	struct lvwc_index index;

	LVWC_TRY(check_all(round, cachevol, &settings));
	index = lvwc_empty_index(cachevol, &settings);
	if (now->running)
		LVWC_TRY(lvwc_check_swap_fits(round, &index));
	/* A refusal of the new cache's own pause must come before the drain. */
	if (now->running && round->request->options.max_pause_ms)
		LVWC_TRY(lvwc_check_pause(round, 0, &index));
	if (!cachevol->lv) {
		LVWC_TRY(lvwc_allocation_check_fits(round, allocation,
						    !round->request->options.keep_cachevol));
		/* lvm allocates nothing in a VG that lacks a PV. */
		LVWC_TRY(lvwc_vg_check_writable(now->vg, false));
		if (lvwc_pv_in_the_way(now, allocation))
			return lvwc_pv_for_interim(round, allocation, &settings)
				       ? lvwc_plan_interim(round, allocation, &settings)
				       : lvwc_plan_cache_off(round, &settings, &index);
		/* An interim cachevol can recall only devices that are PVs. */
		if (allocation->mirrors)
			LVWC_TRY(lvwc_plan_joining(round, allocation, cachevol));
		return lvwc_allocation_fits(allocation, false)
			       ? lvwc_plan_allocation(round, allocation, cachevol)
			       : lvwc_plan_interim(round, allocation, &settings);
	}
	LVWC_TRY(lvwc_plan_initramfs(round, cachevol));
	LVWC_TRY(lvwc_stored_table(now, &settings, &table));
	table.cachevol = lvwc_cachevol_mapping(now, cachevol);
	table.mode = cachevol->mode;
	/* The kernel has its say on the new cache before the old one is touched. */
	if (now->has_kernel && !lvwc_journal_find(round->journal, LVWC_DO_ERASE, cachevol->lv)) {
		lvwc_plan_prepare_cachevol(round, cachevol, &table);
		lvwc_add_trial(round, cachevol, &table);
		lvwc_plan_unmap_cachevol(round, &table);
		return LVWC_LOOK_AGAIN;
	}
	LVWC_TRY(lvwc_plan_empty(round, &index));
	LVWC_TRY(lvwc_plan_leave_blank(round));
	return plan_swap(round, cachevol, &table);
}

int lvwc_plan_replace(struct lvwc_round *round)
{
	const struct lvwc_snapshot *now = round->snapshot;
	struct lvwc_allocation allocation = { 0 };
	struct lvwc_cachevol cachevol = { 0 };

	LVWC_TRY(lvwc_check_cache_options(round, true));
	if (!lvwc_is_resizing(now->lv))
		LVWC_TRY(lvwc_check_cached(round));
	LVWC_TRY(lvwc_plan_recovery(round));
	if (lvwc_asks_for_size_alone(round->ctx, round->request) && !now->vg->on_images)
		LVWC_TRY(lvwc_need(round, LVWC_FACT_PARTITIONS));
	if (!now->cached)
		return lvwc_plan_cache_on(round);
	if (now->active && !now->cache_is_live) {
		LVWC_TRY(lvwc_plan_settings(round, &now->settings, LVWC_RELOAD_IF_NEEDED));
		return LVWC_LOOK_AGAIN;
	}
	/* After a swap, cache again and free the old extents, which the next move may need. */
	if (lvwc_find_tagged(now, LVWC_TAG_REMOVE)) {
		/* One that stands in for a mirror has no redundancy, so it takes no writes. */
		if (!lvwc_interim_recalls(now->cachevol, LVWC_TAG_MIRRORS))
			LVWC_TRY(lvwc_plan_settings(round, &now->settings, LVWC_RELOAD_IF_NEEDED));
		LVWC_TRY(lvwc_plan_remove_cachevol(round));
	}
	LVWC_TRY(lvwc_plan_mending(round));
	LVWC_TRY(choose_cachevol(round, &allocation, &cachevol));
	if (cachevol.name[0])
		return plan_move(round, &allocation, &cachevol);
	LVWC_TRY(lvwc_plan_keep_cachevol(round));
	return lvwc_plan_release(round);
}
