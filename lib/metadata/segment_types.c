/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "metadata/segment_types.h"

#include <inttypes.h>
#include <string.h>

#include "metadata/store.h"

#define MAX_STRIPES 1024

enum {
	NEEDED = 1,
	BESIDE = 2, /* a relative that holds none of its data */
	AREAS = 4,  /* a list of pairs: a PV or LV, and an extent in it */
};

struct segment_type {
	const char *name;
	struct key {
		const char *name;
		unsigned flags;
	} keys[5];
};

#define RAID(name)                                                                                 \
	{                                                                                          \
		name,                                                                              \
		{                                                                                  \
			{                                                                          \
				"raids", NEEDED                                                    \
			}                                                                          \
		}                                                                                  \
	}

static const struct segment_type types[] = {
	{ "striped", { { "stripes", NEEDED | AREAS } } },
	{ "linear", { { "stripes", NEEDED | AREAS } } },
	{ "writecache", { { "origin", NEEDED }, { "writecache", NEEDED } } },
	{ "thin",
	  { { "thin_pool", NEEDED },
	    { "external_origin", 0 },
	    { "origin", BESIDE },
	    { "merge", BESIDE } } },
	{ "thin-pool", { { "pool", NEEDED }, { "metadata", NEEDED } } },
	{ "snapshot", { { "origin", NEEDED }, { "cow_store", 0 }, { "merging_store", 0 } } },
	{ "cache", { { "origin", NEEDED }, { "cache_pool", NEEDED } } },
	{ "cache-pool", { { "data", NEEDED }, { "metadata", NEEDED } } },
	{ "integrity", { { "origin", NEEDED }, { "meta_dev", 0 } } },
	{ "mirror", { { "mirrors", NEEDED | AREAS }, { "mirror_log", 0 } } },
	{ "vdo", { { "vdo_pool", NEEDED } } },
	{ "vdo-pool", { { "data", NEEDED } } },
	{ .name = "error" },
	{ .name = "zero" },
	{ "raid0", { { "raid0_lvs", 0 }, { "raids", 0 } } },
	{ "raid0_meta", { { "raid0_lvs", 0 }, { "raids", 0 } } },
	RAID("raid1"),
	RAID("raid10"),
	RAID("raid10_near"),
	RAID("raid4"),
	RAID("raid5"),
	RAID("raid5_n"),
	RAID("raid5_la"),
	RAID("raid5_ls"),
	RAID("raid5_ra"),
	RAID("raid5_rs"),
	RAID("raid6"),
	RAID("raid6_nc"),
	RAID("raid6_nr"),
	RAID("raid6_zr"),
	RAID("raid6_n_6"),
	RAID("raid6_la_6"),
	RAID("raid6_ls_6"),
	RAID("raid6_ra_6"),
	RAID("raid6_rs_6"),
};

static const char *const status_words[] = {
	"READ",
	"WRITE",
	"VISIBLE",
	"RESIZEABLE",
	"WRITE_LOCKED",
	"EXPORTED",
	"CLUSTERED",
	"SHARED",
	"PARTIAL",
	"PVMOVE",
	"LOCKED",
	"FIXED_MINOR",
	"NOTSYNCED",
	"REBUILD",
	"WRITEMOSTLY",
	"RESHAPE",
	"RESHAPE_DATA_OFFSET",
	"RESHAPE_DELTA_DISKS_PLUS",
	"RESHAPE_DELTA_DISKS_MINUS",
	"REMOVE_AFTER_RESHAPE",
	"ACTIVATION_SKIP",
	"NOAUTOACTIVATE",
	"ERROR_WHEN_FULL",
	"METADATA_FORMAT",
	"CROP_METADATA",
	"CACHE_VOL",
	"CACHE_USES_CACHEVOL",
};

static bool is_exactly(const char *known, const char *word, size_t length)
{
	return strncmp(known, word, length) == 0 && !known[length];
}

bool lvwc_status_is_known(const char *word, size_t length)
{
	for (size_t i = 0; i < LVWC_COUNT(status_words); i++)
		if (is_exactly(status_words[i], word, length))
			return true;
	return false;
}

static const struct segment_type *find_type(const char *text)
{
	for (size_t i = 0; i < LVWC_COUNT(types); i++)
		if (is_exactly(types[i].name, text, strcspn(text, "+")))
			return &types[i];
	return NULL;
}

static bool has_unknown_suffix(const char *text)
{
	for (text = strchr(text, '+'); text; text = strchr(text + 1, '+'))
		if (!lvwc_status_is_known(text + 1, strcspn(text + 1, "+")))
			return true;
	return false;
}

struct reading {
	struct lvwc_lv *lv;
	struct lvwc_ref **end;
	struct dm_config_node *segment;
	const struct segment_type *type;
	uint64_t extents;
};

static int add_ref(struct reading *at, const struct lvwc_ref *model)
{
	struct lvwc_ref *ref = dm_pool_alloc(at->lv->vg->pool, sizeof(*ref));

	if (!ref)
		return lvwc_fail_memory(at->lv->vg->ctx);
	*ref = *model;
	ref->from = at->lv;
	ref->type = at->type ? at->type->name : NULL;
	*at->end = ref;
	at->end = &ref->next;
	if (!ref->lv)
		return 0;
	ref->next_user = ref->lv->facts->users;
	ref->lv->facts->users = ref;
	ref->repeat = ref->next_user && ref->next_user->from == at->lv && ref->next_user->beneath;
	at->lv->facts->linear_or_striped = false;
	return 0;
}

static int bad_segment(const struct reading *at, const char *key, const char *damage,
		       const char *name)
{
	return lvwc_vg_damaged(at->lv->vg, "%s of %s/%.128s %s%.128s", key, at->lv->name,
			       at->segment->key, damage, name);
}

static int add_lv_ref(struct reading *at, const struct key *key, struct dm_config_value *name)
{
	struct lvwc_ref ref = { .key = key->name, .name = name, .beneath = !(key->flags & BESIDE) };

	if (name->type != DM_CFG_STRING)
		return bad_segment(at, key->name, "is not a name", "");
	ref.lv = lvwc_vg_find_lv(at->lv->vg, name->v.str);
	if (!ref.lv)
		return bad_segment(at, key->name,
				   "names a volume that does not exist: ", name->v.str);
	return add_ref(at, &ref);
}

static int read_shape(struct reading *at, const struct key *key, uint64_t *count, uint64_t *extents)
{
	const struct lvwc_vg *vg = at->lv->vg;
	bool striped = strcmp(key->name, "stripes") == 0;
	uint64_t chunk;
	int rc = lvwc_vg_need_number(vg, at->segment, striped ? "stripe_count" : "mirror_count", 1,
				     MAX_STRIPES, count);

	*extents = at->extents;
	if (rc < 0 || !striped || *count == 1)
		return rc;
	*extents /= *count;
	if (at->extents % *count != 0)
		return bad_segment(at, "extent_count", "does not divide among the stripes", "");
	rc = lvwc_vg_need_number(vg, at->segment, "stripe_size", 1, UINT32_MAX, &chunk);
	/* Once mapped, its last chunks would lie beyond the extents. */
	if (rc == 0 && *extents * vg->extent_sectors % chunk != 0)
		at->lv->facts->linear_or_striped = false;
	return rc;
}

static int read_areas(struct reading *at, const struct key *key, struct dm_config_value *name)
{
	struct lvwc_ref ref = { .key = key->name };
	uint64_t count;
	int rc = read_shape(at, key, &count, &ref.extent_count);

	for (; rc == 0 && name && count > 0; name = name->next->next, count--) {
		if (name->type != DM_CFG_STRING || !name->next || name->next->type != DM_CFG_INT ||
		    name->next->v.i < 0)
			return bad_segment(at, key->name, "is not a list of names and extents", "");
		ref.pv = dm_hash_lookup(at->lv->vg->store->pvs_by_key, name->v.str);
		ref.first_extent = (uint64_t)name->next->v.i;
		if (ref.pv && ref.first_extent + ref.extent_count > ref.pv->pe_count)
			return bad_segment(at, key->name, "reaches past the end of ", name->v.str);
		rc = ref.pv ? add_ref(at, &ref) : add_lv_ref(at, key, name);
	}
	if (rc == 0 && (name || count > 0))
		return bad_segment(at, key->name, "has not as many entries as its count says", "");
	return rc;
}

static int read_key(struct reading *at, const struct key *key)
{
	const struct dm_config_node *node = lvwc_node_get(at->segment, key->name);
	int rc = 0;

	if (!node && !(key->flags & NEEDED))
		return 0;
	if (!node || !node->v)
		return bad_segment(at, key->name, "is missing", "");
	if (key->flags & AREAS)
		return read_areas(at, key, node->v);
	if (node->v->next && !lvwc_starts_with(key->name, "raid"))
		return bad_segment(at, key->name, "is not one name", "");
	for (struct dm_config_value *name = node->v; name && rc == 0; name = name->next)
		rc = add_lv_ref(at, key, name);
	return rc;
}

/* Any word in a segment of an unknown type may name an LV, which must then stay as it is. */
static int guess_refs(struct reading *at)
{
	for (struct dm_config_node *node = at->segment->child; node; node = node->sib) {
		if (strcmp(node->key, "type") == 0 || strcmp(node->key, "tags") == 0)
			continue;
		for (struct dm_config_value *name = node->v; name; name = name->next)
			if (name->type == DM_CFG_STRING && lvwc_vg_find_lv(at->lv->vg, name->v.str))
				LVWC_TRY(add_lv_ref(at, &(struct key){ node->key, BESIDE }, name));
	}
	return 0;
}

static int read_segment(struct reading *at)
{
	const struct lvwc_vg *vg = at->lv->vg;
	struct lvwc_lv_facts *facts = at->lv->facts;
	const char *type = lvwc_node_string(at->segment, "type");
	uint64_t most = LVWC_MIN(UINT32_MAX, LVWC_MAX_SECTORS / vg->extent_sectors);
	uint64_t start;

	LVWC_TRY(lvwc_vg_need_number(vg, at->segment, "start_extent", facts->extents,
				     facts->extents, &start));
	LVWC_TRY(lvwc_vg_need_number(vg, at->segment, "extent_count", 1, most - start,
				     &at->extents));
	if (!type)
		return bad_segment(at, "type", "is missing, or not a string", "");
	at->type = find_type(type);
	if (!at->type || has_unknown_suffix(type))
		facts->unknown_type = type;
	if (facts->segment_count++ == 0)
		facts->type = at->type ? at->type->name
				       : dm_pool_strndup(vg->pool, type, strcspn(type, "+"));
	if (!facts->type)
		return lvwc_fail_memory(vg->ctx);
	facts->extents += at->extents;
	facts->linear_or_striped &= !facts->unknown_type && at->type && at->type->keys[0].name &&
				    strcmp(at->type->keys[0].name, "stripes") == 0;
	if (!at->type)
		return guess_refs(at);
	for (const struct key *key = at->type->keys; key->name; key++)
		LVWC_TRY(read_key(at, key));
	return 0;
}

int lvwc_lv_read_segments(struct lvwc_lv *lv)
{
	struct reading at = { .lv = lv, .end = &lv->facts->refs };
	uint64_t count;

	lv->facts->linear_or_striped = true;
	for (at.segment = lv->node->child; at.segment; at.segment = at.segment->sib)
		if (!at.segment->v)
			LVWC_TRY(read_segment(&at));
	if (lv->facts->segment_count == 0)
		return lvwc_vg_damaged(lv->vg, "%s has no segment", lv->name);
	return lvwc_vg_need_number(lv->vg, lv->node, "segment_count", lv->facts->segment_count,
				   lv->facts->segment_count, &count);
}
