/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "format/metadata/foresee.h"

#include <inttypes.h>

#include "format/metadata/edit.h"
#include "format/metadata/node_edit.h"
#include "format/metadata/relink.h"
#include "format/metadata/store.h"
#include "system/lvm/syntax.h"

int lvwc_vg_foresee_pv(struct lvwc_vg *vg, const struct lvwc_device *device, uint64_t extents)
{
	struct lvwc_pv *pv = &vg->pvs[vg->pv_count];
	char key[32];

	lvwc_format(key, sizeof(key), "foreseen%zu", vg->pv_count++);
	*pv = (struct lvwc_pv){
		.node = lvwc_node_add_section(vg, lvwc_node_get(vg->node, "physical_volumes"), key),
		.name = device->path,
		.device = device,
		.pe_start = LVWC_MIB / LVWC_SECTOR,
		.pe_count = extents,
	};
	if (!pv->node || !dm_hash_insert(vg->store->pvs_by_key, key, pv))
		return lvwc_fail_memory(vg->ctx);
	LVWC_TRY(lvwc_id_generate(vg->ctx, pv->id));
	return lvwc_node_set_listed(vg, pv->node, "status", "ALLOCATABLE", true);
}

/* The PV has no extents in use, so it is as good as gone once no device number leads to it. */
void lvwc_vg_foresee_no_pv(struct lvwc_vg *vg, dev_t device)
{
	static const struct lvwc_device nowhere = { .path = "", .sector_size = LVWC_SECTOR };

	for (struct lvwc_pv *pv = vg->pvs; pv < vg->pvs + vg->pv_count; pv++)
		if (pv->device && pv->device->number == device)
			pv->device = &nowhere;
}

/* The length of the PV's first stretch of free extents, which starts at `first`. */
static uint64_t first_free(const struct lvwc_vg *vg, const struct lvwc_pv *pv, uint64_t *first)
{
	uint64_t end;
	bool moved;

	*first = 0;
	do {
		moved = false;
		end = pv->pe_count;
		lvwc_vg_foreach_lv(lv, vg) {
			for (const struct lvwc_ref *ref = lv->facts->refs; ref; ref = ref->next) {
				if (ref->pv == pv && ref->first_extent == *first) {
					*first += ref->extent_count;
					moved = true;
				} else if (ref->pv == pv && ref->first_extent > *first) {
					end = LVWC_MIN(end, ref->first_extent);
				}
			}
		}
	} while (moved);
	return end - *first;
}

static bool is_named(const struct lvwc_foreseen_lv *wanted, const struct lvwc_pv *pv)
{
	for (size_t i = 0; i < wanted->device_count; i++)
		if (wanted->devices[i]->number == pv->device->number)
			return true;
	return false;
}

/* Lists the next segment's stripes. Gives the extents of each, or 0 if there is no room. */
static uint64_t place(const struct lvwc_vg *vg, const struct lvwc_foreseen_lv *wanted, bool named,
		      char *stripes, size_t size)
{
	uint64_t each = UINT64_MAX;
	unsigned found = 0;

	for (const struct lvwc_pv *pv = vg->pvs;
	     found < wanted->stripes && pv < vg->pvs + vg->pv_count; pv++) {
		uint64_t first;
		uint64_t length = pv->device && is_named(wanted, pv) == named
					  ? first_free(vg, pv, &first)
					  : 0;

		if (length == 0)
			continue;
		lvwc_append(stripes, size, "%s\"%s\", %" PRIu64, found++ ? ", " : "", pv->node->key,
			    first);
		each = LVWC_MIN(each, length);
	}
	return found == wanted->stripes ? each : 0;
}

static int append_segment(struct lvwc_lv *lv, unsigned number, const char *text)
{
	struct lvwc_vg *vg = lv->vg;
	struct dm_config_node *segment;
	struct dm_config_tree *tree;

	LVWC_TRY(lvwc_syntax_parse(vg->ctx, lv->name, text, LVWC_SYNTAX_METADATA, &tree));
	segment = dm_config_clone_node_with_mem(vg->pool, tree->root, 0);
	dm_config_destroy(tree);
	LVWC_TRY(lvwc_node_append(vg, lv->node, segment));
	LVWC_TRY(lvwc_node_set_int(vg, lv->node, "segment_count", number));
	return lvwc_vg_relink(vg);
}

static int add_segment(struct lvwc_lv *lv, const struct lvwc_foreseen_lv *wanted, unsigned number,
		       uint64_t *placed)
{
	struct lvwc_vg *vg = lv->vg;
	char stripes[1024] = "";
	char text[2048];
	uint64_t each = place(vg, wanted, !wanted->elsewhere, stripes, sizeof(stripes));

	if (each == 0 && wanted->elsewhere)
		each = place(vg, wanted, true, stripes, sizeof(stripes));
	if (each == 0)
		return lvwc_fail(vg->ctx, -ENOSPC,
				 "volume group %s lacks %" PRIu64
				 " free extents for %s; give a smaller size",
				 vg->name, wanted->extents - *placed, wanted->name);
	each = LVWC_MIN(each * wanted->stripes, wanted->extents - *placed);
	lvwc_format(text, sizeof(text),
		    "segment%u { start_extent=%" PRIu64 " extent_count=%" PRIu64
		    " type=\"striped\" stripe_count=%u stripe_size=%" PRIu64 " stripes=[%s] }",
		    number, *placed, each, wanted->stripes, LVWC_MIN(vg->extent_sectors, 128),
		    stripes);
	*placed += each;
	return append_segment(lv, number, text);
}

static int add_segments(struct lvwc_lv *lv, const struct lvwc_foreseen_lv *wanted)
{
	uint64_t placed = 0;

	for (unsigned number = 1; placed < wanted->extents; number++)
		LVWC_TRY(add_segment(lv, wanted, number, &placed));
	return 0;
}

int lvwc_vg_foresee_move(struct lvwc_lv *lv, const struct lvwc_device *device)
{
	const struct lvwc_foreseen_lv wanted = { lv->name, lv->facts->extents, 1, &device,
						 1,        .elsewhere = false };

	for (const struct dm_config_node *segment; (segment = lvwc_lv_first_segment(lv));)
		lvwc_node_unset(lv->node, segment->key);
	return add_segments(lv, &wanted);
}

static int add_lv(struct lvwc_vg *vg, const char *name, bool is_visible, struct lvwc_lv **out)
{
	char id[LVWC_ID_SIZE];

	LVWC_TRY(lvwc_id_generate(vg->ctx, id));
	LVWC_TRY(lvwc_vg_add_lv(vg, name, id, out));
	LVWC_TRY(lvwc_node_set_listed(vg, (*out)->node, "status", "WRITE", true));
	return lvwc_node_set_listed(vg, (*out)->node, "status", "VISIBLE", is_visible);
}

static int add_striped(struct lvwc_vg *vg, const struct lvwc_foreseen_lv *wanted, bool is_visible,
		       struct lvwc_lv **out)
{
	LVWC_TRY(add_lv(vg, wanted->name, is_visible, out));
	return add_segments(*out, wanted);
}

static int add_mirror(struct lvwc_vg *vg, const struct lvwc_foreseen_lv *wanted,
		      struct lvwc_lv **out)
{
	char text[(2 * LVWC_SPARE_PVS + 1) * (LVWC_NAME_SIZE + 16)];

	lvwc_format(text, sizeof(text),
		    "segment1 { start_extent=0 extent_count=%" PRIu64
		    " type=\"raid1\" device_count=%zu raids=[",
		    wanted->extents, wanted->device_count);
	for (size_t i = 0; i < 2 * wanted->device_count; i++) {
		const struct lvwc_words name =
			lvwc_words("%s_%s_%zu", wanted->name, i % 2 ? "rimage" : "rmeta", i / 2);
		const struct lvwc_foreseen_lv part = {
			.name = name.text,
			.extents = i % 2 ? wanted->extents : wanted->meta_extents,
			.stripes = 1,
			.devices = &wanted->devices[i / 2],
			.device_count = 1,
		};

		LVWC_TRY(add_striped(vg, &part, false, out));
		lvwc_append(text, sizeof(text), "%s\"%s\"", i ? ", " : "", name.text);
	}
	lvwc_append(text, sizeof(text), "] }");
	LVWC_TRY(add_lv(vg, wanted->name, true, out));
	return append_segment(*out, 1, text);
}

int lvwc_vg_foresee_lv(struct lvwc_vg *vg, const struct lvwc_foreseen_lv *wanted,
		       struct lvwc_lv **out)
{
	return wanted->meta_extents ? add_mirror(vg, wanted, out)
				    : add_striped(vg, wanted, true, out);
}
