/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plan/ops/attach.h"

#include <string.h>

#include "format/segment/layers.h"
#include "plan/cachevol/allocate.h"
#include "plan/cachevol/initramfs.h"
#include "plan/cachevol/prepare.h"
#include "plan/cachevol/tags.h"
#include "plan/checks/cachevol.h"
#include "plan/checks/media.h"
#include "plan/checks/origin.h"
#include "plan/checks/sector_size.h"
#include "plan/checks/settings.h"
#include "plan/drain/dirty.h"
#include "plan/drain/pause.h"
#include "plan/ops/tune.h"
#include "plan/recovery.h"
#include "plan/tables.h"

/*
 * An attach that chose large sectors has stopped short of its switch, and a program may have come
 * to need the small ones. The cache is still empty, so it is taken off, and the attach starts anew.
 */
static int plan_choose_again(struct lvwc_round *round)
{
	const struct lvwc_snapshot *now = round->snapshot;
	const struct lvwc_settings *asked = &round->request->initial_settings;
	struct lvwc_step *step;

	if (!now->active || now->running || asked->block_size ||
	    lvwc_sector_size_now(now) >= now->settings.block_size)
		return 0;
	LVWC_TRY(lvwc_need_open_count(round, now->device));
	if (now->device->open_count == 0)
		return 0;
	if (asked->auto_block_size || now->facts.offer_accepted) {
		LVWC_TRY(lvwc_need(round, LVWC_FACT_DIRECT_IO));
		if (!now->facts.direct_io[0])
			return 0;
	}
	LVWC_TRY(lvwc_check_bypassed_cache_is_empty(round));
	step = lvwc_add_step(round, LVWC_DO_STORE_DETACH,
			     "store %s without its cache, to choose its sector size again",
			     now->lv->name);
	step->lv = now->cachevol;
	/* One that lvwc did not name is the user's, which no undo may remove. */
	step->offers_lv =
		!round->request->options.cachevol && strstr(now->cachevol->name, "_cache");
	step->leaves_unfinished = strcmp(round->request->operation, "create") == 0;
	return LVWC_LOOK_AGAIN;
}

static int plan_already_cached(struct lvwc_round *round)
{
	struct lvwc_allocation allocation = { 0 };
	bool by_name = round->request->options.cachevol;

	if (!by_name)
		LVWC_TRY(lvwc_allocation_read(round, &allocation));
	if (by_name ? lvwc_names_current_cachevol(round)
		    : lvwc_allocation_matches(&allocation, round->snapshot->cachevol)) {
		LVWC_TRY(plan_choose_again(round));
		return lvwc_plan_keep_cachevol(round);
	}
	return lvwc_fail(round->ctx, -EEXIST,
			 "%s already has another cache, %s; lvwc replace moves or resizes it",
			 round->volume, lvwc_full_name(round->snapshot->cachevol));
}

static int choose_cachevol(struct lvwc_round *round, struct lvwc_allocation *allocation,
			   struct lvwc_cachevol *cachevol)
{
	struct lvwc_lv *made;

	if (round->request->options.cachevol)
		return lvwc_find_cachevol(round, cachevol);
	LVWC_TRY(lvwc_claim_new_cachevol(round, &made));
	LVWC_TRY(lvwc_allocation_read(round, allocation));
	if (made)
		return lvwc_allocation_matches(allocation, made)
			       ? lvwc_cachevol_describe(made, cachevol)
			       : lvwc_plan_lvremove(round, made);
	LVWC_TRY(lvwc_allocation_settle(round, allocation, cachevol));
	return lvwc_allocation_check_fits(round, allocation, false);
}

static void refuse_swapped(struct lvwc_round *round, const struct lvwc_cachevol *cachevol,
			   const char *sign)
{
	if (round->request->options.cachevol)
		lvwc_refuse_unless_forced(
			round, LVWC_RISK_WRONG_DEVICE,
			"the cachevol %s %s; perhaps you meant \"--cachevol %s %s\"",
			lvwc_full_name(cachevol->lv), sign, round->snapshot->named->name,
			lvwc_full_name(cachevol->lv));
}

static int check_all(struct lvwc_round *round, const struct lvwc_cachevol *cachevol,
		     struct lvwc_settings *settings)
{
	const struct lvwc_snapshot *now = round->snapshot;
	const struct lvwc_contents *on_volume;
	enum lvwc_mode volume_mode;
	struct lvwc_index index;

	lvwc_cachevol_mode(now->lv, &volume_mode);
	if (volume_mode == LVWC_MODE_PMEM && cachevol->mode == LVWC_MODE_SSD)
		refuse_swapped(round, cachevol,
			       "is not on persistent memory, and the volume to be cached is");
	LVWC_TRY(lvwc_check_origin(round));
	LVWC_TRY(lvwc_check_settings(round, settings, cachevol->mode, true));
	LVWC_TRY(lvwc_layers_check_names(now->lv, cachevol->lv));
	/* What a RAID volume holds can only be seen through its mapping. */
	if (!now->active && now->has_kernel && now->role == LVWC_ROLE_TOP &&
	    !lvwc_lv_is_linear_or_striped(now->lv)) {
		lvwc_add_lvm(
			round, LVWC_DO_ACTIVATE_TO_LOOK,
			LVWC_ARGS("lvchange", "-ay", "-K", "--ignoremonitoring", round->volume))
			->incidental = true;
		return LVWC_LOOK_AGAIN;
	}
	LVWC_TRY(lvwc_check_cachevol(round, cachevol, settings));
	LVWC_TRY(lvwc_volume_contents(round, &on_volume));
	if (cachevol->sectors > lvwc_lv_sectors(now->lv) &&
	    now->facts.cachevol_contents.signatures[0] && !(on_volume && on_volume->signatures[0]))
		refuse_swapped(round, cachevol,
			       "is larger than the volume to be cached, and of the two only "
			       "it holds data");
	LVWC_TRY(lvwc_choose_block_size(round, cachevol, settings));
	LVWC_TRY(lvwc_check_cache_media(round, cachevol, settings));
	lvwc_warn_of_shared_disk(round, cachevol);
	index = lvwc_empty_index(cachevol, settings);
	if (lvwc_attach_holds_io(round))
		LVWC_TRY(lvwc_check_pause(round, 0, &index));
	return lvwc_warn_of_portability(round, settings);
}

static void design_table(const struct lvwc_snapshot *now, const struct lvwc_cachevol *cachevol,
			 struct lvwc_cache_table *table)
{
	table->device = lvwc_volume_mapping(now);
	lvwc_mapping_init(&table->origin, now->vg, lvwc_origin_name(now->lv->name).text,
			  now->fresh_id, LVWC_ROLE_ORIGIN);
	lvwc_mapping_set_read_ahead(&table->origin, now->lv);
	table->origin.read_only = table->device.read_only;
	table->cachevol = lvwc_cachevol_mapping(now, cachevol);
	table->sectors = lvwc_lv_sectors(now->lv);
	table->mode = cachevol->mode;
}

static void add_commit(struct lvwc_round *round, const struct lvwc_cachevol *cachevol,
		       const struct lvwc_cache_table *table)
{
	struct lvwc_step *step = lvwc_add_step(
		round, LVWC_DO_STORE_ATTACH, "store %s as the cache of %s, in blocks of %u bytes",
		cachevol->name, round->snapshot->lv->name, table->settings.block_size);

	step->cachevol = *cachevol;
	step->table = *table;
	step->name = round->request->options.metadata_profile;
	step->accepted_faults = round->accepted_faults;
}

/*
 * The metadata names the cache before the kernel uses it. In between, writes still go straight to
 * the origin and the cache is empty, so a crash there loses nothing. Not even the load may come
 * before the commit, because stock LVM's next refresh makes any table that it finds loaded live.
 */
static int plan_live(struct lvwc_round *round, const struct lvwc_cachevol *cachevol,
		     const struct lvwc_cache_table *table)
{
	const struct lvwc_snapshot *now = round->snapshot;
	const bool grows = table->settings.block_size > lvwc_sector_size_now(now) &&
			   !round->request->initial_settings.block_size;
	struct lvwc_step *trial = lvwc_add_trial(round, cachevol, table);

	/* The origin's device is new, and no metadata names it yet, so it serves for the trial. */
	trial->mapping = table->origin;
	trial->deferred = true;
	LVWC_TRY(lvwc_plan_origin_from_volume(round, table));
	round->steps[round->step_count - 1]->if_closed = grows && !now->device->open_count;
	add_commit(round, cachevol, table);
	/* The sectors may grow only because nothing needed small ones, which may have changed. */
	if (grows && !now->device->open_count)
		round->steps[round->step_count - 1]->if_closed = true;
	else if (grows && now->facts.known[LVWC_FACT_DIRECT_IO])
		lvwc_add_step(round, LVWC_DO_CHECK_DIRECT_IO, "look for direct I/O once more")
			->incidental = true;
	lvwc_add_reload(round, table, "switch to that table");
	lvwc_plan_rename_legs(round, lvwc_origin_name(now->lv->name).text);
	LVWC_TRY(lvwc_plan_move_monitoring(round, now->device, &table->origin));
	return lvwc_plan_leave_inactive(round);
}

int lvwc_plan_attach(struct lvwc_round *round)
{
	const struct lvwc_snapshot *now = round->snapshot;
	struct lvwc_cache_table table = { .settings = round->request->initial_settings };
	struct lvwc_allocation allocation = { 0 };
	struct lvwc_cachevol cachevol = { 0 };

	LVWC_TRY(lvwc_check_cache_options(round, false));
	LVWC_TRY(lvwc_plan_recovery(round));
	if (now->cached)
		return plan_already_cached(round);
	LVWC_TRY(choose_cachevol(round, &allocation, &cachevol));
	LVWC_TRY(check_all(round, &cachevol, &table.settings));
	if (!cachevol.lv)
		return lvwc_plan_allocation(round, &allocation, &cachevol);
	LVWC_TRY(lvwc_plan_initramfs(round, &cachevol));

	design_table(now, &cachevol, &table);
	if (!now->size_is_a_guess)
		lvwc_expect_table(round, &table);
	lvwc_expect_cached(round, &cachevol, &table.settings);
	lvwc_plan_prepare_cachevol(round, &cachevol, &table);
	if (now->active)
		return plan_live(round, &cachevol, &table);
	if (now->has_kernel)
		lvwc_add_trial(round, &cachevol, &table);
	lvwc_plan_unmap_cachevol(round, &table);
	add_commit(round, &cachevol, &table);
	return 0;
}
