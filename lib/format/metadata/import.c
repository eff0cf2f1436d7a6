/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "format/metadata/import.h"

#include <stdlib.h>
#include <string.h>

#include "core/text.h"
#include "format/metadata/names.h"
#include "format/metadata/relink.h"
#include "format/metadata/store.h"
#include "system/lvm/syntax.h"

static bool is_word_list(const struct dm_config_node *node)
{
	for (const struct dm_config_value *at = node->v; at; at = at->next)
		if (at->type != DM_CFG_STRING && at->type != DM_CFG_EMPTY_ARRAY)
			return false;
	return node->v;
}

/* Reads the keys that a VG, a PV and an LV all have. Of the lists, only status is required. */
static int read_common(const struct lvwc_vg *vg, const struct dm_config_node *node,
		       char id[LVWC_ID_SIZE])
{
	static const char *const lists[] = { "status", "flags", "tags" };
	const char *text = lvwc_node_string(node, "id");

	if (!text || !lvwc_id_parse(text, strlen(text), id))
		return lvwc_vg_bad_key(vg, node, "id", "a UUID");
	for (size_t i = 0; i < LVWC_COUNT(lists); i++) {
		const struct dm_config_node *list = lvwc_node_get(node, lists[i]);

		if (list ? !is_word_list(list) : i == 0)
			return lvwc_vg_bad_key(vg, node, lists[i], "a list of words");
	}
	return 0;
}

static int index_once(struct lvwc_vg *vg, struct dm_hash_table *table, const char *what,
		      const char *key, void *object)
{
	if (dm_hash_lookup(table, key))
		return lvwc_vg_damaged(vg, "two %s %.128s", what, key);
	return dm_hash_insert(table, key, object) ? 0 : lvwc_fail_memory(vg->ctx);
}

static int read_pv(struct lvwc_vg *vg, struct lvwc_pv *pv)
{
	const char *hint = lvwc_node_string(pv->node, "device");
	char name[256];

	LVWC_TRY(read_common(vg, pv->node, pv->id));
	LVWC_TRY(lvwc_vg_need_number(vg, pv->node, "pe_start", 0, LVWC_MAX_SECTORS / 2,
				     &pv->pe_start));
	LVWC_TRY(lvwc_vg_need_number(
		vg, pv->node, "pe_count", 0,
		/* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): extent_size is at least 1 */
		LVWC_MIN(UINT32_MAX, LVWC_MAX_SECTORS / 2 / vg->extent_sectors), &pv->pe_count));
	LVWC_TRY(index_once(vg, vg->store->pvs_by_key, "PVs are called", pv->node->key, pv));
	LVWC_TRY(index_once(vg, vg->store->pvs_by_id, "PVs have the UUID", pv->id, pv));
	lvwc_id_format(pv->id, name);
	if (hint && hint[0] != '[') /* "[unknown]" */
		lvwc_append(name, sizeof(name), " (last seen as %.180s)", hint);
	pv->name = dm_pool_strdup(vg->pool, name);
	pv->missing = true;
	return pv->name ? 0 : lvwc_fail_memory(vg->ctx);
}

static unsigned count_children(const struct dm_config_node *node)
{
	unsigned count = 0;

	for (node = node ? node->child : NULL; node; node = node->sib)
		count++;
	return count;
}

static int read_pvs(struct lvwc_vg *vg)
{
	const struct dm_config_node *section = lvwc_node_get(vg->node, "physical_volumes");
	unsigned count = count_children(section);

	if (count == 0)
		return lvwc_vg_bad_key(vg, vg->node, "physical_volumes", "a section with PVs");
	vg->store->pvs_by_key = dm_hash_create(count);
	vg->store->pvs_by_id = dm_hash_create(count);
	vg->pvs = dm_pool_zalloc(vg->pool, (count + LVWC_SPARE_PVS) * sizeof(*vg->pvs));
	if (!vg->store->pvs_by_key || !vg->store->pvs_by_id || !vg->pvs)
		return lvwc_fail_memory(vg->ctx);
	for (struct dm_config_node *node = section->child; node; node = node->sib) {
		vg->pvs[vg->pv_count].node = node;
		LVWC_TRY(read_pv(vg, &vg->pvs[vg->pv_count++]));
	}
	return 0;
}

int lvwc_vg_index_lv(struct lvwc_vg *vg, struct dm_config_node *node, struct lvwc_lv **end)
{
	struct lvwc_lv *lv = dm_pool_zalloc(vg->pool, sizeof(*lv));
	struct lvwc_lv_facts *facts = dm_pool_zalloc(vg->pool, sizeof(*facts));

	if (!lv || !facts)
		return lvwc_fail_memory(vg->ctx);
	*lv = (struct lvwc_lv){ .vg = vg, .node = node, .name = node->key, .facts = facts };
	*end = lv;
	if (!lvwc_name_is_valid(lv->name))
		return lvwc_vg_damaged(vg, "\"%.128s\" is not a valid name for an LV", lv->name);
	LVWC_TRY(read_common(vg, node, lv->id));
	LVWC_TRY(index_once(vg, vg->store->lvs_by_name, "LVs are called", lv->name, lv));
	return index_once(vg, vg->store->lvs_by_id, "LVs have the UUID", lv->id, lv);
}

static int read_lvs(struct lvwc_vg *vg)
{
	const struct dm_config_node *section = lvwc_node_get(vg->node, "logical_volumes");
	struct lvwc_lv **end = &vg->lvs;

	if (section && section->v)
		return lvwc_vg_bad_key(vg, vg->node, "logical_volumes", "a section");
	vg->store->lvs_by_name = dm_hash_create(count_children(section));
	vg->store->lvs_by_id = dm_hash_create(count_children(section));
	if (!vg->store->lvs_by_name || !vg->store->lvs_by_id)
		return lvwc_fail_memory(vg->ctx);
	for (struct dm_config_node *node = section ? section->child : NULL; node;
	     node = node->sib) {
		LVWC_TRY(lvwc_vg_index_lv(vg, node, end));
		end = &(*end)->next;
	}
	return lvwc_vg_relink(vg);
}

static int read_vg(struct lvwc_vg *vg)
{
	static const char *const strings[] = { "system_id", "lock_type" };

	for (vg->node = vg->store->tree->root; vg->node && vg->node->v;)
		vg->node = vg->node->sib;
	if (!vg->node || !lvwc_name_is_valid(vg->node->key))
		return lvwc_vg_damaged(vg, "it names no volume group");
	vg->name = vg->node->key;
	for (size_t i = 0; i < LVWC_COUNT(strings); i++)
		if (lvwc_node_get(vg->node, strings[i]) && !lvwc_node_string(vg->node, strings[i]))
			return lvwc_vg_bad_key(vg, vg->node, strings[i], "a string");
	LVWC_TRY(read_common(vg, vg->node, vg->id));
	LVWC_TRY(lvwc_vg_need_number(vg, vg->node, "seqno", 0, UINT32_MAX, &vg->seqno));
	LVWC_TRY(lvwc_vg_need_number(vg, vg->node, "extent_size", 1, UINT32_MAX,
				     &vg->extent_sectors));
	LVWC_TRY(read_pvs(vg));
	return read_lvs(vg);
}

int lvwc_vg_from_text(struct lvwc_ctx *ctx, const char *text, const char *source,
		      struct lvwc_vg **out)
{
	struct dm_config_tree *tree;
	struct lvwc_vg_store *store;
	struct lvwc_vg *vg;
	char what[LVWC_MESSAGE_SIZE / 2];
	int rc;

	*out = NULL;
	lvwc_format(what, sizeof(what), "the metadata on %s", source);
	LVWC_TRY(lvwc_syntax_parse(ctx, what, text, LVWC_SYNTAX_METADATA, &tree));
	vg = dm_pool_zalloc(tree->mem, sizeof(*vg));
	store = dm_pool_zalloc(tree->mem, sizeof(*store));
	source = dm_pool_strdup(tree->mem, what + strlen("the metadata "));
	if (!vg || !store || !source) {
		dm_config_destroy(tree);
		return lvwc_fail_memory(ctx);
	}
	*store = (struct lvwc_vg_store){ .tree = tree, .source = source };
	*vg = (struct lvwc_vg){ .ctx = ctx, .pool = tree->mem, .store = store };
	*out = vg;
	rc = read_vg(vg);
	if (rc < 0)
		lvwc_vg_release(out);
	return rc;
}

void lvwc_vg_unlock(struct lvwc_vg *vg)
{
	vg->store->committable = false;
	for (size_t i = 0; i < vg->store->open_pv_count; i++)
		lvwc_disk_release(&vg->store->open_pvs[i].writer);
	lvwc_lock_release(&vg->store->lock);
}

void lvwc_vg_release(struct lvwc_vg **vg)
{
	struct lvwc_vg_store *store = *vg ? (*vg)->store : NULL;

	if (!store)
		return;
	lvwc_vg_unlock(*vg);
	lvwc_hash_release(&store->pvs_by_key);
	lvwc_hash_release(&store->pvs_by_id);
	lvwc_hash_release(&store->lvs_by_name);
	lvwc_hash_release(&store->lvs_by_id);
	free(store->text);
	dm_config_destroy(store->tree);
	*vg = NULL;
}
