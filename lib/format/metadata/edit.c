/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "format/metadata/edit.h"

#include <string.h>
#include <sys/random.h>
#include <sys/utsname.h>
#include <time.h>

#include "format/metadata/import.h"
#include "format/metadata/names.h"
#include "format/metadata/node_edit.h"
#include "format/metadata/relink.h"
#include "format/metadata/store.h"

static int describe_new_lv(struct lvwc_vg *vg, struct dm_config_node *node, const char *id)
{
	struct utsname host = { 0 };
	char text[LVWC_ID_TEXT_SIZE];

	lvwc_id_format(id, text);
	uname(&host);
	LVWC_TRY(lvwc_node_set_string(vg, node, "id", text));
	LVWC_TRY(lvwc_node_set_listed(vg, node, "status", "READ", true));
	/* Adding a word and taking it out again leaves the empty list that LVM writes. */
	LVWC_TRY(lvwc_node_set_listed(vg, node, "flags", "READ", true));
	LVWC_TRY(lvwc_node_set_listed(vg, node, "flags", "READ", false));
	LVWC_TRY(lvwc_node_set_int(vg, node, "creation_time", time(NULL)));
	return lvwc_node_set_string(vg, node, "creation_host", host.nodename);
}

int lvwc_vg_add_lv(struct lvwc_vg *vg, const char *name, const char *id, struct lvwc_lv **out)
{
	struct dm_config_node *section = lvwc_node_get(vg->node, "logical_volumes");
	struct dm_config_node *node;
	struct lvwc_lv **end = &vg->lvs;

	if (!section)
		section = lvwc_node_add_section(vg, vg->node, "logical_volumes");
	node = section ? lvwc_node_add_section(vg, section, name) : NULL;
	if (!node)
		return -ENOMEM;
	while (*end)
		end = &(*end)->next;
	LVWC_TRY(describe_new_lv(vg, node, id));
	LVWC_TRY(lvwc_vg_index_lv(vg, node, end));
	*out = *end;
	return 0;
}

int lvwc_lv_rename(struct lvwc_lv *lv, const char *name)
{
	struct dm_hash_table *index = lv->vg->store->lvs_by_name;

	name = dm_pool_strdup(lv->vg->pool, name);
	dm_hash_remove(index, lv->name);
	if (!name || !dm_hash_insert(index, name, lv))
		return lvwc_fail_memory(lv->vg->ctx);
	lv->name = lv->node->key = name;
	for (const struct lvwc_ref *ref = lv->facts->users; ref; ref = ref->next_user)
		ref->name->v.str = name;
	return 0;
}

int lvwc_lv_take_segments(struct lvwc_lv *to, struct lvwc_lv *from)
{
	struct dm_config_node **end = &to->node->child;
	struct dm_config_node *segment;
	int64_t count = 0;

	while ((segment = lvwc_lv_first_segment(to)))
		lvwc_node_unset(to->node, segment->key);
	/* Set first, so that the key stands before the segments. */
	LVWC_TRY(lvwc_node_set_int(to->vg, to->node, "segment_count", 0));
	while (*end)
		end = &(*end)->sib;
	for (struct dm_config_node **at = &from->node->child; (segment = *at);) {
		if (segment->v) {
			at = &segment->sib;
			continue;
		}
		*at = segment->sib;
		segment->parent = to->node;
		segment->sib = NULL;
		*end = segment;
		end = &segment->sib;
		count++;
	}
	from->facts->refs = NULL;
	return lvwc_node_set_int(to->vg, to->node, "segment_count", count);
}

void lvwc_lv_drop(struct lvwc_lv *lv)
{
	struct lvwc_vg *vg = lv->vg;
	struct lvwc_lv **at = &vg->lvs;

	if (lv->facts->dropped)
		return;
	lv->facts->dropped = true;
	/* Its `next` stays, for a caller that is looping over the VG. */
	while (*at != lv)
		at = &(*at)->next;
	*at = lv->next;
	lvwc_node_unset(lv->node->parent, lv->name);
	dm_hash_remove(vg->store->lvs_by_name, lv->name);
	dm_hash_remove(vg->store->lvs_by_id, lv->id);
	for (const struct lvwc_ref *ref = lv->facts->refs; ref; ref = ref->next)
		if (ref->beneath && !lvwc_lv_has_flag(ref->lv, "VISIBLE"))
			lvwc_lv_drop(ref->lv);
}

int lvwc_vg_drop_pv(struct lvwc_vg *vg, const struct lvwc_pv *pv)
{
	struct lvwc_vg_store *store = vg->store;

	dm_hash_remove(store->pvs_by_key, pv->node->key);
	dm_hash_remove(store->pvs_by_id, pv->id);
	lvwc_node_unset(lvwc_node_get(vg->node, "physical_volumes"), pv->node->key);
	vg->pv_count--;
	for (struct lvwc_pv *at = &vg->pvs[pv - vg->pvs]; at < vg->pvs + vg->pv_count; at++) {
		*at = at[1];
		if (!dm_hash_insert(store->pvs_by_key, at->node->key, at) ||
		    !dm_hash_insert(store->pvs_by_id, at->id, at))
			return lvwc_fail_memory(vg->ctx);
	}
	return lvwc_vg_relink(vg);
}

int lvwc_id_generate(struct lvwc_ctx *ctx, char id[LVWC_ID_SIZE])
{
	uint32_t random[LVWC_ID_SIZE - 1];

	if (getentropy(random, sizeof(random)) < 0)
		return lvwc_fail_errno(ctx, "cannot get random bytes for a UUID");
	for (size_t i = 0; i < LVWC_ID_SIZE - 1; i++)
		id[i] = LVWC_LETTERS_AND_DIGITS[random[i] % strlen(LVWC_LETTERS_AND_DIGITS)];
	id[LVWC_ID_SIZE - 1] = '\0';
	return 0;
}
