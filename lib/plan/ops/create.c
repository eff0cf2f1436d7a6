/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plan/ops/create.h"

#include <string.h>

#include "format/metadata/refusals.h"
#include "format/segment/layers.h"
#include "format/segment/transit_tags.h"
#include "plan/cachevol/allocate.h"
#include "plan/checks/cachevol.h"
#include "plan/checks/media.h"
#include "plan/checks/settings.h"
#include "plan/ops/attach.h"

/* Gives 0 if only lvm can tell. */
static uint64_t extents_asked_for(const struct lvwc_request *request, const struct lvwc_vg *vg)
{
	uint64_t extent_bytes = vg->extent_sectors * LVWC_SECTOR;
	uint64_t asked;

	for (const char *const *arg = request->options.lvcreate_args; arg && arg[0] && arg[1];
	     arg++) {
		if (strcmp(arg[0], "--extents") == 0 && lvwc_parse_u64(arg[1], &asked))
			return asked;
		if (strcmp(arg[0], "--size") == 0 &&
		    lvwc_parse_size(vg->ctx, arg[0], arg[1], &asked) == 0)
			return (asked + extent_bytes - 1) / extent_bytes;
	}
	return 0;
}

/* Checks all that can be known about the cache before the volume exists. */
static int check_cache(struct lvwc_round *round, struct lvwc_cachevol *cachevol)
{
	struct lvwc_settings settings = round->request->initial_settings;
	struct lvwc_allocation allocation = { 0 };

	if (round->request->options.cachevol) {
		LVWC_TRY(lvwc_find_cachevol(round, cachevol));
	} else {
		LVWC_TRY(lvwc_allocation_read(round, &allocation));
		LVWC_TRY(lvwc_allocation_settle(round, &allocation, cachevol));
		LVWC_TRY(lvwc_allocation_check_fits(round, &allocation, false));
	}
	if (!settings.block_size)
		settings.block_size = 4096;
	LVWC_TRY(lvwc_check_cache_media(round, cachevol, &settings));
	LVWC_TRY(lvwc_warn_of_portability(round, &settings));
	return lvwc_check_cachevol(round, cachevol, &settings);
}

static bool is_for_caching(const struct lvwc_cachevol *cachevol, const struct lvwc_device *device)
{
	for (size_t i = 0; i < cachevol->device_count; i++)
		if (cachevol->devices[i]->number == device->number)
			return true;
	return device->dax;
}

static int plan_lvcreate(struct lvwc_round *round, const struct lvwc_cachevol *cachevol)
{
	const char *const *given = round->request->options.lvcreate_args;
	const struct lvwc_vg *vg = round->snapshot->vg;
	struct lvwc_step *step =
		lvwc_add_lvm(round, LVWC_DO_CREATE_VOLUME,
			     LVWC_ARGS("lvcreate", "-y", "--addtag", LVWC_TAG_UNFINISHED, "-n",
				       round->request->volume.lv, vg->name));
	bool names_pvs = false;

	lvwc_add_args(round, step, given);
	for (size_t i = 0; given && given[i]; i++)
		names_pvs |=
			given[i][0] == '/' ||
			(given[i][0] == '@' && (i == 0 || strcmp(given[i - 1], "--addtag") != 0));
	/* Left to itself, lvm would as soon put the volume on the fast devices. */
	for (const struct lvwc_pv *pv = vg->pvs; !names_pvs && pv < vg->pvs + vg->pv_count; pv++)
		if (pv->device && lvwc_node_lists(pv->node, "status", "ALLOCATABLE") &&
		    !is_for_caching(cachevol, pv->device))
			lvwc_add_args(round, step, LVWC_ARGS(pv->device->path));
	step->cachevol = *cachevol;
	step->name = round->request->volume.lv;
	step->extents = extents_asked_for(round->request, vg);
	return LVWC_LOOK_AGAIN;
}

static int plan_new_volume(struct lvwc_round *round)
{
	struct lvwc_vg *vg = round->snapshot->vg;
	struct lvwc_cachevol cachevol = { 0 };

	LVWC_TRY(lvwc_check_cache_options(round, false));
	if (vg->on_images)
		return lvwc_fail(round->ctx, -EOPNOTSUPP,
				 "only lvm allocates extents, and it does not work on image files");
	LVWC_TRY(lvwc_vg_check_writable(vg, false));
	LVWC_TRY(lvwc_layers_check_name(vg, round->request->volume.lv, LVWC_ORIGIN_SUFFIX));
	LVWC_TRY(check_cache(round, &cachevol));
	return plan_lvcreate(round, &cachevol);
}

int lvwc_plan_create(struct lvwc_round *round)
{
	const struct lvwc_snapshot *now = round->snapshot;
	bool is_half_attached = now->active && (now->device->suspended || !now->cache_is_live);

	if (!now->lv)
		return plan_new_volume(round);
	if (lvwc_node_lists(now->lv->node, "tags", LVWC_TAG_UNFINISHED) ||
	    lvwc_has_done(round, LVWC_DO_CREATE_VOLUME) ||
	    (now->cached && (is_half_attached ||
			     extents_asked_for(round->request, now->vg) * now->vg->extent_sectors ==
				     lvwc_lv_sectors(now->lv))))
		return lvwc_plan_attach(round);
	return lvwc_fail(
		round->ctx, -EEXIST,
		"%s already exists; lvwc lvconvert --type writecache caches an existing volume",
		round->volume);
}
