/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Questions about LVs, answered from what lvwc_vg_relink() found. */
#include <stdlib.h>
#include <string.h>

#include "metadata/store.h"

struct lvwc_lv *lvwc_vg_find_lv(const struct lvwc_vg *vg, const char *name)
{
	return dm_hash_lookup(vg->store->lvs_by_name, name);
}

struct lvwc_lv *lvwc_vg_find_lv_by_id(const struct lvwc_vg *vg, const char *id)
{
	return dm_hash_lookup(vg->store->lvs_by_id, id);
}

int lvwc_vg_need_lv(struct lvwc_vg *vg, const char *name, struct lvwc_lv **out)
{
	LVWC_AUTO(lvwc_free_release) const char **names = NULL;
	const char *near;
	size_t count = 0;

	*out = lvwc_vg_find_lv(vg, name);
	if (*out)
		return 0;
	names = calloc(dm_hash_get_num_entries(vg->store->lvs_by_name) + 1, sizeof(*names));
	lvwc_vg_foreach_lv(lv, vg)
		if (names && lvwc_lv_has_flag(lv, "VISIBLE"))
			names[count++] = lv->name;
	near = lvwc_suggest(name, names, count);
	if (near)
		return lvwc_fail(vg->ctx, -ENOENT, "volume %s/%s not found (did you mean %s/%s?)",
				 vg->name, name, vg->name, near);
	return lvwc_fail(vg->ctx, -ENOENT, "volume %s/%s not found", vg->name, name);
}

uint64_t lvwc_pv_free_extents(const struct lvwc_vg *vg, const struct lvwc_pv *pv)
{
	uint64_t extents = pv->pe_count;

	lvwc_vg_foreach_lv(lv, vg)
		for (const struct lvwc_ref *ref = lv->facts->refs; ref; ref = ref->next)
			extents -= ref->pv == pv ? ref->extent_count : 0;
	return extents;
}

bool lvwc_lv_has_flag(const struct lvwc_lv *lv, const char *flag)
{
	return lvwc_node_lists(lv->node, "status", flag) ||
	       lvwc_node_lists(lv->node, "flags", flag) ||
	       (strcmp(flag, "WRITE") == 0 && lvwc_lv_has_flag(lv, "WRITE_LOCKED"));
}

uint64_t lvwc_lv_sectors(const struct lvwc_lv *lv)
{
	return lv->facts->extents * lv->vg->extent_sectors;
}

static struct dm_config_node *first_section(struct dm_config_node *node)
{
	while (node && node->v)
		node = node->sib;
	return node;
}

struct dm_config_node *lvwc_lv_segment(const struct lvwc_lv *lv)
{
	return first_section(lv->node->child);
}

const char *lvwc_lv_type(const struct lvwc_lv *lv)
{
	return lv->facts->type;
}

struct lvwc_lv *lvwc_lv_link(const struct lvwc_lv *lv, const char *key)
{
	const char *name = lvwc_node_string(lvwc_lv_segment(lv), key);

	return name ? lvwc_vg_find_lv(lv->vg, name) : NULL;
}

struct lvwc_lv *lvwc_lv_user(const struct lvwc_lv *lv, const char *type, const char *key)
{
	struct lvwc_lv *first = NULL;

	for (const struct lvwc_ref *ref = lv->facts->users; ref; ref = ref->next_user)
		if (!ref->from->facts->dropped && ref->type && strcmp(ref->type, type) == 0 &&
		    strcmp(ref->key, key) == 0)
			first = ref->from;
	return first;
}

int lvwc_lv_walk(const struct lvwc_lv *lv, int (*visit)(const struct lvwc_lv *lv, void *data),
		 void *data)
{
	int rc = visit(lv, data);

	for (const struct lvwc_ref *ref = lv->facts->refs; ref && rc == 0; ref = ref->next)
		if (ref->beneath && !ref->repeat && !ref->lv->facts->dropped)
			rc = lvwc_lv_walk(ref->lv, visit, data);
	return rc;
}

/* Looks for the PV in *data or, if that is NULL, for any missing one, which it stores there. */
static int find_pv(const struct lvwc_lv *lv, void *data)
{
	const struct lvwc_pv **pv = data;

	for (const struct lvwc_ref *ref = lv->facts->refs; ref; ref = ref->next) {
		if (ref->pv && (*pv ? ref->pv == *pv : ref->pv->missing)) {
			*pv = ref->pv;
			return 1;
		}
	}
	return 0;
}

bool lvwc_lv_uses_pv(const struct lvwc_lv *lv, const struct lvwc_pv *pv)
{
	return pv && lvwc_lv_walk(lv, find_pv, &pv);
}

const struct lvwc_pv *lvwc_lv_missing_pv(const struct lvwc_lv *lv)
{
	const struct lvwc_pv *pv = NULL;

	lvwc_lv_walk(lv, find_pv, &pv);
	return pv;
}

bool lvwc_lv_is_plain(const struct lvwc_lv *lv)
{
	return lv->facts->plain;
}

int lvwc_lv_runs(const struct lvwc_lv *lv, const struct lvwc_run **runs, size_t *count)
{
	const struct lvwc_vg *vg = lv->vg;
	const struct lvwc_ref *ref = lv->facts->refs;
	struct lvwc_run *run;
	uint64_t start = 0;

	if (!lvwc_lv_is_plain(lv))
		return lvwc_fail(vg->ctx, -ENOTSUP,
				 "%s/%s is not linear or striped directly on PVs", vg->name,
				 lv->name);
	*count = lv->facts->segment_count;
	*runs = run = dm_pool_zalloc(vg->pool, *count * sizeof(*run));
	if (!run)
		return lvwc_fail_memory(vg->ctx);
	for (struct dm_config_node *segment = lvwc_lv_segment(lv); segment;
	     segment = first_section(segment->sib), run++) {
		uint64_t stripes = 1;

		lvwc_node_u64(segment, "stripe_count", &stripes);
		if (stripes > 1)
			lvwc_node_u64(segment, "stripe_size", &run->chunk);
		run->start = start;
		run->length = stripes * ref->extent_count * vg->extent_sectors;
		run->stripes = dm_pool_alloc(vg->pool, stripes * sizeof(*run->stripes));
		if (!run->stripes)
			return lvwc_fail_memory(vg->ctx);
		for (; run->stripe_count < stripes; ref = ref->next)
			run->stripes[run->stripe_count++] = (struct lvwc_stripe){
				.pv = ref->pv,
				.offset =
					ref->pv->pe_start + ref->first_extent * vg->extent_sectors,
			};
		start += run->length;
	}
	return 0;
}
