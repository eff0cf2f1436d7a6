/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plan/checks/cachevol.h"

#include <inttypes.h>
#include <string.h>

#include "dm/policy.h"
#include "format/metadata/refusals.h"
#include "format/segment/layers.h"
#include "plan/tables.h"

/* Attaching renamed it, and its old name may have gone to a new LV since. */
static struct lvwc_lv *find_named(const struct lvwc_round *round)
{
	const char *name = round->request->cachevol.lv;
	struct lvwc_lv *attached =
		lvwc_vg_find_lv(round->snapshot->vg, lvwc_cachevol_name(name).text);
	struct lvwc_lv *visible = lvwc_vg_find_lv(round->snapshot->vg, name);

	return attached && (attached == round->snapshot->cachevol || !visible) ? attached : visible;
}

bool lvwc_names_current_cachevol(const struct lvwc_round *round)
{
	return strcmp(round->request->cachevol.vg, round->snapshot->vg->name) == 0 &&
	       find_named(round) == round->snapshot->cachevol;
}

static const char *unfit_because(const struct lvwc_snapshot *now, const struct lvwc_lv *lv)
{
	if (lv == now->lv || lv == now->named)
		return "cannot be its own cache";
	if (!lvwc_lv_has_flag(lv, "VISIBLE"))
		return "is a hidden part of another LV";
	if (lvwc_lv_user(lv, "snapshot", "cow_store") || lvwc_lv_user(lv, "snapshot", "origin") ||
	    lvwc_lv_user(lv, "snapshot", "merging_store") ||
	    lvwc_lv_user(lv, "thin", "external_origin"))
		return "is a snapshot or has snapshots, so it cannot be a cache";
	if (!lvwc_lv_is_linear_or_striped(lv) && strcmp(lvwc_lv_type(lv), "raid1") != 0)
		return "is not linear, striped or raid1, as a cachevol must be";
	if (!lvwc_lv_has_flag(lv, "WRITE"))
		return "is read-only; lvchange -prw changes that";
	return NULL;
}

static int check_not_a_cache(struct lvwc_round *round, const struct lvwc_lv *lv)
{
	const struct lvwc_lv *user = lvwc_lv_user(lv, "writecache", "writecache");

	if (!user)
		user = lvwc_lv_user(lv, "cache", "cache_pool");
	if (user && user == round->snapshot->lv)
		return lvwc_fail(round->ctx, -EOPNOTSUPP,
				 "%s is the dm-cache of %s; \"lvconvert --splitcache %s\" writes "
				 "it back and frees it to become a writecache",
				 lvwc_full_name(lv), round->volume, round->volume);
	if (user)
		return lvwc_fail(round->ctx, -EOPNOTSUPP,
				 "%s is the cache of another volume, %s; detach it there first",
				 lvwc_full_name(lv), lvwc_full_name(lvwc_lv_as_named(user)));
	if (lvwc_lv_has_flag(lv, "CACHE_VOL"))
		return lvwc_fail(round->ctx, -EOPNOTSUPP,
				 "%s is the cache of another volume, whose detach was interrupted; "
				 "run that again first",
				 lvwc_full_name(lv));
	return 0;
}

int lvwc_find_cachevol(struct lvwc_round *round, struct lvwc_cachevol *out)
{
	const struct lvwc_volume_name *name = &round->request->cachevol;
	const struct lvwc_snapshot *now = round->snapshot;
	struct lvwc_lv *lv = find_named(round);

	if (strcmp(name->vg, now->vg->name) != 0)
		return lvwc_fail(round->ctx, -EXDEV,
				 "the cachevol %s/%s must be in the volume group of %s; vgextend "
				 "adds its device there",
				 name->vg, name->lv, round->volume);
	if (!lv)
		LVWC_TRY(lvwc_vg_need_lv(now->vg, name->lv, &lv));
	LVWC_TRY(check_not_a_cache(round, lv));
	if (unfit_because(now, lv))
		return lvwc_fail(round->ctx, -EOPNOTSUPP, "%s %s", lvwc_full_name(lv),
				 unfit_because(now, lv));
	LVWC_TRY(lvwc_lv_check_changeable(lv));
	LVWC_TRY(lvwc_layers_check_name(now->vg, lv->name, LVWC_CACHEVOL_SUFFIX));
	LVWC_TRY(lvwc_cachevol_describe(lv, out));
	return lvwc_cachevol_mode(lv, &out->mode);
}

int lvwc_check_former_cache(struct lvwc_round *round, const char *place,
			    const struct lvwc_former_cache *former)
{
	if (former->dirty.error == 0 && former->dirty.blocks == 0)
		return 0;
	round->question_kinds |= LVWC_QUESTION_ERASE | LVWC_QUESTION_LOSE_WRITES;
	lvwc_note_erasure(round, "the cached writes of another volume that are left on %s", place);
	if (former->volume_was_removed)
		lvwc_say(round, LVWC_LOG_WARNING,
			 "%s still holds cached writes of an earlier %s, which was removed; "
			 "attaching erases them",
			 place, former->removed);
	else if (round->request->options.discard_cached_writes)
		lvwc_say(round, LVWC_LOG_WARNING, "the cached writes on %s will be lost", place);
	else if (former->dirty.error)
		return lvwc_fail(round->ctx, former->dirty.error,
				 "%s. To erase it anyway, add --discard-cached-writes",
				 former->dirty.why);
	else
		return lvwc_fail(round->ctx, -ENOTEMPTY,
				 "%s holds a writecache, at sector %" PRIu64 ", with %" PRIu64
				 " blocks that never reached their volume; %s. To erase it anyway, "
				 "add --discard-cached-writes",
				 place, former->start_sector, former->dirty.blocks,
				 former->made_by_lvm ? "vgcfgrestore can attach it there again"
						     : "set it up again with dmsetup and flush it, "
						       "or see lvwc-rescue(8)");
	return 0;
}

/* The kernel would round an offset within a page down, and write outside the LV. */
static int check_alignment(struct lvwc_round *round, const struct lvwc_lv *lv)
{
	unsigned page_size = round->snapshot->facts.page_size;
	const struct lvwc_segment *segments;
	size_t count = 0;

	if (lvwc_lv_is_linear_or_striped(lv))
		LVWC_TRY(lvwc_lv_segments(lv, &segments, &count));
	for (size_t i = 0; i < count; i++) {
		for (size_t j = 0; j < segments[i].stripe_count; j++) {
			const struct lvwc_stripe *stripe = &segments[i].stripes[j];
			uint64_t bounds = stripe->offset |
					  segments[i].length / segments[i].stripe_count |
					  segments[i].chunk;

			if (stripe->pv->device && stripe->pv->device->dax &&
			    bounds * LVWC_SECTOR % page_size)
				return lvwc_fail(round->ctx, -EOPNOTSUPP,
						 "the extents of %s on %s are not aligned to %u "
						 "KiB pages, as DAX needs; make the PV and VG with "
						 "LVM's default alignment",
						 lvwc_full_name(lv), stripe->pv->name,
						 page_size / 1024);
		}
	}
	return 0;
}

static int check_extents(struct lvwc_round *round, const struct lvwc_cachevol *cachevol)
{
	const struct lvwc_facts *facts = &round->snapshot->facts;

	LVWC_TRY(lvwc_need_about(round, LVWC_FACT_CACHEVOL_MEDIA, cachevol, NULL));
	for (size_t i = 0; i < cachevol->device_count; i++)
		if (facts->media[i].bad_sectors)
			return lvwc_fail(
				round->ctx, -EIO,
				"%s has %" PRIu64
				" known bad sectors under %s; put the cachevol elsewhere, "
				"or clear them with the command that \"lvwc devices\" shows",
				cachevol->devices[i]->path, facts->media[i].bad_sectors,
				lvwc_full_name(cachevol->lv));
	for (struct lvwc_descent part = { .lv = cachevol->lv }; part.lv; lvwc_descend(&part))
		LVWC_TRY(check_alignment(round, part.lv));
	return 0;
}

static int plan_activate_to_look(struct lvwc_round *round, struct lvwc_lv *lv)
{
	const size_t first = round->step_count;
	struct lvwc_step *step;

	/* A kill can leave the legs of a RAID set mapped alone, and lvm then refuses the set. */
	for (struct lvwc_descent part = { .lv = lv }; part.lv; lvwc_descend(&part)) {
		const struct lvwc_dm_device *device = lvwc_device_of_lv(round->snapshot, part.lv);

		/* A leg that was split off with --trackchanges is a volume in its own right. */
		if (part.lv != lv && device->exists && lvwc_lv_has_flag(part.lv, "VISIBLE"))
			return lvwc_fail(
				round->ctx, -EBUSY,
				"%s is active by itself, so %s cannot be erased to become a "
				"cache; if it is the right LV, run lvchange -an %s first",
				lvwc_full_name(part.lv), lvwc_full_name(lv),
				lvwc_full_name(part.lv));
		lvwc_add_unmap(round, device);
	}
	step = lvwc_add_lvm(
		round, LVWC_DO_ACTIVATE_PART,
		LVWC_ARGS("lvchange", "-ay", "-K", "--ignoremonitoring", lvwc_full_name(lv)));
	lvwc_mark_incidental(round, first);
	lvwc_mapping_of(&step->mapping, lv, LVWC_ROLE_TOP);
	step->lv = lv;
	step->undo = LVWC_UNDO_UNMAP_CACHEVOL;
	return LVWC_LOOK_AGAIN;
}

int lvwc_check_cachevol(struct lvwc_round *round, const struct lvwc_cachevol *cachevol,
			const struct lvwc_settings *settings)
{
	const struct lvwc_snapshot *now = round->snapshot;
	bool was_named = round->request->options.cachevol;
	struct lvwc_lv *lv = cachevol->lv;
	const struct lvwc_dm_device *device;

	if (!lv)
		return 0;
	device = lvwc_device_of_lv(now, lv);
	if (!now->vg->on_images)
		LVWC_TRY(check_extents(round, cachevol));
	LVWC_TRY(lvwc_need_open_count(round, device));
	if (device->open_count)
		return lvwc_fail(
			round->ctx, -EBUSY,
			"%s is open, so it cannot be erased to become a cache; is it the right LV?",
			lvwc_full_name(lv));
	if (was_named && !device->live_table && !now->vg->on_images)
		LVWC_TRY(lvwc_policy_check_volume_list(lv));
	if (was_named) {
		lvwc_ask(round, LVWC_QUESTION_ERASE,
			 "Erase all data on %s and make it the cache of %s?", lvwc_full_name(lv),
			 round->volume);
		lvwc_note_erasure(round, "all data on %s", lvwc_full_name(lv));
	}
	if (!lvwc_lv_is_linear_or_striped(lv) && !device->live_table && now->has_kernel)
		return plan_activate_to_look(round, lv);
	LVWC_TRY(lvwc_need_about(round, LVWC_FACT_CACHEVOL_CONTENTS, cachevol, settings));
	/* What lies on extents that we have just been given is of no living volume. */
	if (!was_named)
		return 0;
	if (now->facts.cachevol_contents.signatures[0])
		lvwc_say(round, LVWC_LOG_WARNING, "%s holds %s, which attaching erases",
			 lvwc_full_name(lv), now->facts.cachevol_contents.signatures);
	return lvwc_check_former_cache(round, lvwc_full_name(lv), &now->facts.former_cache);
}
