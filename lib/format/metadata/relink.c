/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "format/metadata/relink.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "format/metadata/segment_types.h"
#include "format/metadata/store.h"

#define MAX_WEIGHT 4096 /* RAID with 64 legs and integrity has about 260 */

static int too_deep(const struct lvwc_lv *lv)
{
	return lvwc_vg_damaged(
		lv->vg, "%s lies beneath itself, or in a stack of more than %d levels or %d LVs",
		lv->name, LVWC_MAX_HEIGHT, MAX_WEIGHT);
}

/* Bounds the depth and the length of every later walk. */
static int measure(struct lvwc_lv *lv, unsigned depth)
{
	unsigned height = 1;
	unsigned weight = 1;

	if (lv->facts->height)
		return 0;
	if (depth > LVWC_MAX_HEIGHT)
		return too_deep(lv);
	for (const struct lvwc_ref *ref = lv->facts->refs; ref; ref = ref->next) {
		if (!ref->beneath || ref->repeat)
			continue;
		LVWC_TRY(measure(ref->lv, depth + 1));
		height = LVWC_MAX(height, ref->lv->facts->height + 1);
		weight += ref->lv->facts->weight;
		if (height > LVWC_MAX_HEIGHT || weight > MAX_WEIGHT)
			return too_deep(lv);
	}
	lv->facts->height = height;
	lv->facts->weight = weight;
	return 0;
}

static int check_cache_parts(const struct lvwc_lv *lv)
{
	for (const struct lvwc_ref *ref = lv->facts->refs; ref; ref = ref->next) {
		if (!ref->lv || !ref->type || strcmp(ref->type, "writecache") != 0)
			continue;
		if (lv->facts->segment_count > 1)
			return lvwc_vg_damaged(lv->vg, "%s has more segments than its writecache",
					       lv->name);
		for (const struct lvwc_ref *use = ref->lv->facts->users; use; use = use->next_user)
			if (use != ref && use->beneath)
				return lvwc_vg_damaged(lv->vg,
						       "%s is part of the writecache of %s, and is "
						       "used by %s as well",
						       ref->lv->name, lv->name, use->from->name);
	}
	return 0;
}

static int by_place(const void *a, const void *b)
{
	const struct lvwc_ref *left = *(const struct lvwc_ref *const *)a;
	const struct lvwc_ref *right = *(const struct lvwc_ref *const *)b;

	if (left->pv != right->pv)
		return left->pv < right->pv ? -1 : 1;
	return (left->first_extent > right->first_extent) -
	       (left->first_extent < right->first_extent);
}

static int check_extents(const struct lvwc_vg *vg)
{
	LVWC_AUTO(lvwc_free_release)
	const struct lvwc_ref **claims = calloc(vg->store->ref_count + 1, sizeof(void *));
	size_t count = 0;

	if (!claims)
		return lvwc_fail_memory(vg->ctx);
	lvwc_vg_foreach_lv(lv, vg)
		for (const struct lvwc_ref *ref = lv->facts->refs; ref; ref = ref->next)
			if (ref->pv)
				claims[count++] = ref;
	qsort(claims, count, sizeof(void *), by_place);
	for (size_t i = 1; i < count; i++) {
		const struct lvwc_ref *low = claims[i - 1];
		const struct lvwc_ref *high = claims[i];

		if (low->pv == high->pv &&
		    low->first_extent + low->extent_count > high->first_extent)
			return lvwc_vg_damaged(vg,
					       "%s and %s both have extent %" PRIu64 " of %.128s",
					       low->from->name, high->from->name,
					       high->first_extent, high->pv->node->key);
	}
	return 0;
}

int lvwc_vg_relink(struct lvwc_vg *vg)
{
	vg->store->ref_count = 0;
	lvwc_vg_foreach_lv(lv, vg)
		*lv->facts = (struct lvwc_lv_facts){ .type = "" };
	lvwc_vg_foreach_lv(lv, vg)
		LVWC_TRY(lvwc_lv_read_segments(lv));
	lvwc_vg_foreach_lv(lv, vg)
		LVWC_TRY(measure(lv, 1));
	lvwc_vg_foreach_lv(lv, vg)
		LVWC_TRY(check_cache_parts(lv));
	return check_extents(vg);
}
