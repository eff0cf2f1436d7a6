/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plan/cachevol/shortage.h"

#include <inttypes.h>
#include <string.h>

#include "format/segment/layers.h"

/* The extents of another volume's cache that lies wholly on the PV; else 0. */
static uint64_t extents_of_cache(const struct lvwc_snapshot *now, const struct lvwc_lv *lv,
				 const struct lvwc_pv *pv)
{
	const struct lvwc_lv *cachevol = lvwc_lv_is_cached(lv) ? lvwc_cached_cachevol(lv) : NULL;
	const uint64_t extents = cachevol ? lvwc_lv_extents_on(cachevol, pv) : 0;

	return extents && lv != now->lv && lvwc_lv_is_linear_or_striped(cachevol) &&
			       lvwc_lv_sectors(cachevol) == extents * now->vg->extent_sectors
		       ? extents
		       : 0;
}

static uint64_t freed_by(const struct lvwc_snapshot *now, const struct lvwc_pv *pv, uint64_t most)
{
	uint64_t freed = 0;

	lvwc_vg_foreach_lv(lv, now->vg)
		freed += LVWC_MAX(extents_of_cache(now, lv, pv), most) - most;
	return freed;
}

/* Without one for an interim cachevol, no cache can shrink. */
static bool has_free_extent(const struct lvwc_vg *vg)
{
	for (const struct lvwc_pv *pv = vg->pvs; pv < vg->pvs + vg->pv_count; pv++)
		if (lvwc_pv_free_extents(vg, pv) &&
		    lvwc_node_lists(pv->node, "status", "ALLOCATABLE"))
			return true;
	return false;
}

/* It cuts the largest caches down to one size, which is the largest that frees enough. */
void lvwc_add_commands_to_free(struct lvwc_round *round, const struct lvwc_pv *pv, uint64_t extents)
{
	const struct lvwc_snapshot *now = round->snapshot;
	char text[LVWC_REMEDIES_SIZE] =
		"\nTo make room, shrink other caches while they are in use:";
	uint64_t too_many = pv->pe_count;
	uint64_t most = 1;
	uint64_t kib;

	if (!has_free_extent(now->vg) || freed_by(now, pv, most) < extents)
		return;
	while (too_many - most > 1) {
		const uint64_t middle = (most + too_many) / 2;

		*(freed_by(now, pv, middle) >= extents ? &most : &too_many) = middle;
	}
	kib = most * now->vg->extent_sectors * LVWC_SECTOR / LVWC_KIB;
	lvwc_vg_foreach_lv(lv, now->vg)
		if (extents_of_cache(now, lv, pv) > most)
			lvwc_append(
				text, sizeof(text), "\n  lvwc replace --cachesize %" PRIu64 "%c %s",
				kib % LVWC_KIB ? kib : (uint64_t)(kib / LVWC_KIB),
				kib % LVWC_KIB ? 'k' : 'm', lvwc_full_name(lvwc_lv_as_named(lv)));
	if (strlen(text) + 1 < sizeof(text))
		lvwc_append(round->ctx->error, sizeof(round->ctx->error), "%s", text);
}
