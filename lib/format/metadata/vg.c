/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "format/metadata/vg.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "format/metadata/store.h"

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

struct dm_config_node *lvwc_lv_first_segment(const struct lvwc_lv *lv)
{
	return first_section(lv->node->child);
}

unsigned lvwc_lv_stripe_count(const struct lvwc_lv *lv)
{
	return (unsigned)dm_config_find_int(lvwc_lv_first_segment(lv)->child, "stripe_count", 1);
}

const char *lvwc_lv_type(const struct lvwc_lv *lv)
{
	return lv->facts->type;
}

struct lvwc_lv *lvwc_lv_link(const struct lvwc_lv *lv, const char *key)
{
	const char *name = lvwc_node_string(lvwc_lv_first_segment(lv), key);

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

void lvwc_descend(struct lvwc_descent *at)
{
	const struct lvwc_ref *ref = at->lv->facts->refs;

	while (ref || at->depth > 0) {
		if (!ref)
			ref = at->way[--at->depth];
		else if (ref->beneath && !ref->repeat && !ref->lv->facts->dropped)
			break;
		ref = ref->next;
	}
	if (ref)
		at->way[at->depth++] = ref;
	at->lv = ref ? ref->lv : NULL;
}

bool lvwc_lv_contains(const struct lvwc_lv *lv, const struct lvwc_lv *wanted)
{
	for (struct lvwc_descent part = { .lv = lv }; part.lv; lvwc_descend(&part))
		if (part.lv == wanted)
			return true;
	return false;
}

/* Looks in and beneath the LV for extents on `wanted` or, if that is NULL, on any missing PV. */
static const struct lvwc_pv *find_pv(const struct lvwc_lv *lv, const struct lvwc_pv *wanted)
{
	for (struct lvwc_descent part = { .lv = lv }; part.lv; lvwc_descend(&part))
		for (const struct lvwc_ref *ref = part.lv->facts->refs; ref; ref = ref->next)
			if (ref->pv && (wanted ? ref->pv == wanted : ref->pv->missing))
				return ref->pv;
	return NULL;
}

bool lvwc_lv_uses_pv(const struct lvwc_lv *lv, const struct lvwc_pv *pv)
{
	return pv && find_pv(lv, pv);
}

const struct lvwc_pv *lvwc_lv_unseen_or_flagged_pv(const struct lvwc_lv *lv)
{
	return find_pv(lv, NULL);
}

bool lvwc_lv_is_linear_or_striped(const struct lvwc_lv *lv)
{
	return lv->facts->linear_or_striped;
}

int lvwc_lv_segments(const struct lvwc_lv *lv, const struct lvwc_segment **segments, size_t *count)
{
	const struct lvwc_vg *vg = lv->vg;
	const struct lvwc_ref *ref = lv->facts->refs;
	struct lvwc_segment *segment;
	uint64_t start = 0;

	if (!lvwc_lv_is_linear_or_striped(lv))
		return lvwc_fail(vg->ctx, -ENOTSUP,
				 "%s/%s is not linear or striped directly on PVs", vg->name,
				 lv->name);
	*count = lv->facts->segment_count;
	*segments = segment = dm_pool_zalloc(vg->pool, *count * sizeof(*segment));
	if (!segment)
		return lvwc_fail_memory(vg->ctx);
	for (struct dm_config_node *node = lvwc_lv_first_segment(lv); node;
	     node = first_section(node->sib), segment++) {
		uint64_t stripes = 1;

		lvwc_node_u64(node, "stripe_count", &stripes);
		if (stripes > 1)
			lvwc_node_u64(node, "stripe_size", &segment->chunk);
		segment->start = start;
		segment->length = stripes * ref->extent_count * vg->extent_sectors;
		segment->stripes = dm_pool_alloc(vg->pool, stripes * sizeof(*segment->stripes));
		if (!segment->stripes)
			return lvwc_fail_memory(vg->ctx);
		for (; segment->stripe_count < stripes; ref = ref->next)
			segment->stripes[segment->stripe_count++] = (struct lvwc_stripe){
				.pv = ref->pv,
				.offset =
					ref->pv->pe_start + ref->first_extent * vg->extent_sectors,
			};
		start += segment->length;
	}
	return 0;
}

struct lvwc_stretch lvwc_segments_locate(const struct lvwc_segment *segments, size_t count,
					 uint64_t offset)
{
	const struct lvwc_segment *segment = segments;
	const struct lvwc_stripe *stripe;
	uint64_t chunk_bytes, chunk, inside;

	for (; count > 1; count -= count / 2)
		if (segment[count / 2].start <= offset / LVWC_SECTOR)
			segment += count / 2;
	offset -= segment->start * LVWC_SECTOR;
	chunk_bytes = (segment->chunk ? segment->chunk : segment->length) * LVWC_SECTOR;
	chunk = offset / chunk_bytes;
	inside = offset % chunk_bytes;
	stripe = &segment->stripes[chunk % segment->stripe_count];
	offset =
		stripe->offset * LVWC_SECTOR + chunk / segment->stripe_count * chunk_bytes + inside;
	return (struct lvwc_stretch){ stripe->pv, offset, chunk_bytes - inside };
}

bool lvwc_lv_locate(const struct lvwc_lv *lv, uint64_t sector, struct lvwc_stretch *out)
{
	const struct lvwc_segment *segments;
	size_t count;

	if (!lvwc_lv_is_linear_or_striped(lv) || sector >= lvwc_lv_sectors(lv) ||
	    lvwc_lv_segments(lv, &segments, &count) < 0)
		return false;
	*out = lvwc_segments_locate(segments, count, sector * LVWC_SECTOR);
	return true;
}

struct dm_config_node *lvwc_node_get(const struct dm_config_node *node, const char *key)
{
	struct dm_config_node *child = node ? node->child : NULL;

	while (child && (child->key[0] != key[0] || strcmp(child->key, key) != 0))
		child = child->sib;
	return child;
}

static const struct dm_config_value *single(const struct dm_config_node *node, const char *key,
					    dm_config_value_type_t type)
{
	node = lvwc_node_get(node, key);
	return node && node->v && node->v->type == type && !node->v->next ? node->v : NULL;
}

const char *lvwc_node_string(const struct dm_config_node *node, const char *key)
{
	const struct dm_config_value *value = single(node, key, DM_CFG_STRING);

	return value ? value->v.str : NULL;
}

bool lvwc_node_u64(const struct dm_config_node *node, const char *key, uint64_t *value)
{
	const struct dm_config_value *found = single(node, key, DM_CFG_INT);

	if (!found || found->v.i < 0)
		return false;
	*value = (uint64_t)found->v.i;
	return true;
}

bool lvwc_value_is_word(const struct dm_config_value *value, const char *word)
{
	return value->type == DM_CFG_STRING && strcmp(value->v.str, word) == 0;
}

bool lvwc_node_lists(const struct dm_config_node *node, const char *key, const char *word)
{
	node = lvwc_node_get(node, key);
	for (const struct dm_config_value *at = node ? node->v : NULL; at; at = at->next)
		if (lvwc_value_is_word(at, word))
			return true;
	return false;
}

int lvwc_vg_bad_key(const struct lvwc_vg *vg, const struct dm_config_node *node, const char *key,
		    const char *expected)
{
	bool is_segment =
		node->parent && node->parent->parent && node->parent->parent->parent == vg->node;

	return lvwc_vg_damaged(vg, "%s of %.128s%s%.128s %s%s", key,
			       is_segment ? node->parent->key : "", is_segment ? "/" : "",
			       node->key, lvwc_node_get(node, key) ? "is not " : "is missing",
			       lvwc_node_get(node, key) ? expected : "");
}

int lvwc_vg_need_number(const struct lvwc_vg *vg, const struct dm_config_node *node,
			const char *key, uint64_t least, uint64_t most, uint64_t *value)
{
	char expected[80];

	*value = least;
	if (lvwc_node_u64(node, key, value) && *value >= least && *value <= most)
		return 0;
	if (least == most)
		lvwc_format(expected, sizeof(expected), "%" PRIu64, least);
	else
		lvwc_format(expected, sizeof(expected), "a number from %" PRIu64 " to %" PRIu64,
			    least, most);
	return lvwc_vg_bad_key(vg, node, key, expected);
}

const struct lvwc_pv *lvwc_lv_unseen_pv(const struct lvwc_lv *lv)
{
	for (size_t i = 0; i < lv->vg->pv_count; i++)
		if (!lv->vg->pvs[i].device && lvwc_lv_uses_pv(lv, &lv->vg->pvs[i]))
			return &lv->vg->pvs[i];
	return NULL;
}

unsigned lvwc_lv_sector_size(const struct lvwc_lv *lv)
{
	unsigned size = LVWC_SECTOR;

	for (size_t i = 0; i < lv->vg->pv_count; i++) {
		const struct lvwc_pv *pv = &lv->vg->pvs[i];

		if (pv->device && pv->device->sector_size > size && lvwc_lv_uses_pv(lv, pv))
			size = pv->device->sector_size;
	}
	return size;
}

const char *lvwc_full_name(const struct lvwc_lv *lv)
{
	size_t size = strlen(lv->vg->name) + strlen(lv->name) + 2;
	char *name = dm_pool_alloc(lv->vg->pool, size);

	/* lvm refuses the empty name, where a bare LV name could mean a whole VG. */
	return name && lvwc_format(name, size, "%s/%s", lv->vg->name, lv->name) ? name : "";
}

uint64_t lvwc_lv_extents_on(const struct lvwc_lv *lv, const struct lvwc_pv *pv)
{
	uint64_t extents = 0;

	for (const struct lvwc_ref *ref = lv->facts->refs; ref; ref = ref->next) {
		if (ref->pv == pv)
			extents += ref->extent_count;
		else if (ref->beneath && !ref->repeat)
			extents += lvwc_lv_extents_on(ref->lv, pv);
	}
	return extents;
}

const struct lvwc_pv *lvwc_vg_find_pv_on(const struct lvwc_vg *vg, dev_t number)
{
	for (const struct lvwc_pv *pv = vg->pvs; pv < vg->pvs + vg->pv_count; pv++)
		if (pv->device && pv->device->number == number)
			return pv;
	return NULL;
}

const struct lvwc_lv *lvwc_lv_as_named(const struct lvwc_lv *lv)
{
	const struct lvwc_lv *pool = lvwc_lv_user(lv, "thin-pool", "pool");

	return pool ? pool : lv;
}
