/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plan/cachevol/shortage.h"

#include <string.h>

#include "format/gpt/make_room.h"
#include "format/segment/layers.h"

struct shortage {
	const struct lvwc_snapshot *now;
	const struct lvwc_pv *pv;
	uint64_t extents;
};

/* The extents of another volume's cache that lies wholly on the PV; else 0. */
static uint64_t extents_of_cache(const struct shortage *shortage, const struct lvwc_lv *lv)
{
	return lv != shortage->now->lv && lvwc_lv_is_cached(lv)
		       ? lvwc_extents_if_all_on(lvwc_cached_cachevol(lv), shortage->pv)
		       : 0;
}

static bool frees_enough(void *data, uint64_t most)
{
	const struct shortage *shortage = data;
	uint64_t freed = 0;

	lvwc_vg_foreach_lv(lv, shortage->now->vg)
		freed += LVWC_MAX(extents_of_cache(shortage, lv), most) - most;
	return freed >= shortage->extents;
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
	struct shortage shortage = { round->snapshot, pv, extents };
	const uint64_t most = lvwc_largest_limit(pv->pe_count, frees_enough, &shortage);
	const struct lvwc_vg *vg = round->snapshot->vg;
	char text[LVWC_REMEDIES_SIZE] = LVWC_SHRINK_HEADING;

	if (!most || !has_free_extent(vg))
		return;
	lvwc_vg_foreach_lv(lv, vg)
		if (extents_of_cache(&shortage, lv) > most)
			lvwc_add_shrink_command(text, lvwc_full_name(lvwc_lv_as_named(lv)),
						most * vg->extent_sectors * LVWC_SECTOR);
	if (strlen(text) + 1 < sizeof(text))
		lvwc_append(round->ctx->error, sizeof(round->ctx->error), "%s", text);
}
