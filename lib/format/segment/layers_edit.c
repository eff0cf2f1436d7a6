/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "format/segment/layers_edit.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "format/metadata/edit.h"
#include "format/metadata/names.h"
#include "format/metadata/node_edit.h"
#include "format/metadata/relink.h"
#include "format/segment/layers.h"
#include "format/segment/settings_store.h"
#include "system/lvm/installed.h"

static int rename_sub_lvs(const struct lvwc_lv *top, const char *old_stem, const char *new_stem)
{
	/* A part that has a longer stem already begins with the shorter one too. */
	const bool is_longer = strlen(new_stem) > strlen(old_stem);

	if (strcmp(old_stem, new_stem) == 0)
		return 0;
	for (struct lvwc_descent part = { .lv = top }; part.lv; lvwc_descend(&part)) {
		const char *suffix = lvwc_sub_lv_suffix(part.lv, old_stem);

		if (part.lv == top || !suffix ||
		    (is_longer && lvwc_sub_lv_suffix(part.lv, new_stem)))
			continue;
		LVWC_TRY(lvwc_layers_check_name(top->vg, new_stem, suffix));
		LVWC_TRY(lvwc_lv_rename(lvwc_vg_find_lv(top->vg, part.lv->name),
					lvwc_words("%s%s", new_stem, suffix).text));
	}
	return 0;
}

/* Its sub-LVs keep their names, because stock LVM does not rename them back when it detaches. */
static int take_cachevol(struct lvwc_lv *cachevol)
{
	struct lvwc_vg *vg = cachevol->vg;

	LVWC_TRY(lvwc_node_set_listed(vg, cachevol->node, "status", "VISIBLE", false));
	LVWC_TRY(lvwc_node_set_listed(vg, cachevol->node, "flags", "CACHE_VOL", true));
	return lvwc_lv_rename(cachevol, lvwc_cachevol_name(cachevol->name).text);
}

static int add_origin(struct lvwc_lv *lv, const char *id, struct lvwc_lv **origin)
{
	struct lvwc_vg *vg = lv->vg;
	struct lvwc_words name = lvwc_origin_name(lv->name);

	LVWC_TRY(rename_sub_lvs(lv, lv->name, name.text));
	LVWC_TRY(lvwc_vg_add_lv(vg, name.text, id, origin));
	LVWC_TRY(lvwc_node_set_listed(vg, (*origin)->node, "status", "WRITE",
				      lvwc_node_lists(lv->node, "status", "WRITE")));
	LVWC_TRY(lvwc_node_set_listed(vg, (*origin)->node, "flags", "WRITE_LOCKED",
				      lvwc_node_lists(lv->node, "flags", "WRITE_LOCKED")));
	return lvwc_lv_take_segments(*origin, lv);
}

static int add_segment(struct lvwc_lv *lv, const struct lvwc_lv *origin,
		       const struct lvwc_lv *cachevol)
{
	struct lvwc_vg *vg = lv->vg;
	int64_t extents = (int64_t)(lvwc_lv_sectors(lv) / vg->extent_sectors);
	struct dm_config_node *segment = lvwc_node_add_section(vg, lv->node, "segment1");

	if (!segment)
		return -ENOMEM;
	LVWC_TRY(lvwc_node_set_int(vg, lv->node, "segment_count", 1));
	LVWC_TRY(lvwc_node_set_int(vg, segment, "start_extent", 0));
	LVWC_TRY(lvwc_node_set_int(vg, segment, "extent_count", extents));
	LVWC_TRY(lvwc_node_set_string(vg, segment, "type", "writecache"));
	LVWC_TRY(lvwc_node_set_string(vg, segment, "writecache", cachevol->name));
	return lvwc_node_set_string(vg, segment, "origin", origin->name);
}

int lvwc_layers_attach(struct lvwc_lv *lv, struct lvwc_lv *cachevol, const char *origin_id,
		       const struct lvwc_settings *settings, const char *profile)
{
	struct lvwc_lv *origin = NULL;

	LVWC_TRY(lvwc_layers_check_names(lv, cachevol));
	LVWC_TRY(take_cachevol(cachevol));
	LVWC_TRY(add_origin(lv, origin_id, &origin));
	if (profile)
		LVWC_TRY(lvwc_node_set_string(lv->vg, lv->node, "profile", profile));
	LVWC_TRY(add_segment(lv, origin, cachevol));
	LVWC_TRY(lvwc_vg_relink(lv->vg));
	return lvwc_settings_export(lv, settings, lvwc_stock_has_newer_keys(lv->vg->ctx));
}

int lvwc_layers_detach(struct lvwc_lv *lv)
{
	struct lvwc_lv *origin = lvwc_cached_origin(lv);
	struct lvwc_lv *cachevol = lvwc_cached_cachevol(lv);

	LVWC_TRY(rename_sub_lvs(origin, origin->name, lv->name));
	LVWC_TRY(lvwc_lv_take_segments(lv, origin));
	lvwc_lv_drop(origin);
	LVWC_TRY(lvwc_vg_relink(lv->vg));
	return lvwc_layers_free_cachevol(cachevol);
}

int lvwc_layers_swap_cachevol(struct lvwc_lv *lv, struct lvwc_lv *cachevol)
{
	struct lvwc_lv *old = lvwc_cached_cachevol(lv);

	LVWC_TRY(lvwc_layers_check_name(lv->vg, cachevol->name, LVWC_CACHEVOL_SUFFIX));
	LVWC_TRY(take_cachevol(cachevol));
	LVWC_TRY(lvwc_node_set_string(lv->vg, lvwc_lv_first_segment(lv), "writecache",
				      cachevol->name));
	LVWC_TRY(lvwc_vg_relink(lv->vg));
	return lvwc_layers_free_cachevol(old);
}

int lvwc_layers_name_legs(struct lvwc_lv *cachevol)
{
	return rename_sub_lvs(cachevol, lvwc_cachevol_stem(cachevol->name).text, cachevol->name);
}

/* The N of the next name lvolN, as LVM picks it. */
static uint64_t next_lvol_number(const struct lvwc_vg *vg)
{
	uint64_t next = 0;

	lvwc_vg_foreach_lv(lv, vg) {
		uint64_t number = lvwc_starts_with(lv->name, "lvol")
					  ? strtoull(lv->name + strlen("lvol"), NULL, 10)
					  : UINT64_MAX;

		if (number < INT_MAX && number >= next)
			next = number + 1;
	}
	return next;
}

int lvwc_layers_free_cachevol(struct lvwc_lv *cachevol)
{
	struct lvwc_vg *vg = cachevol->vg;
	const char *suffix = strstr(cachevol->name, LVWC_CACHEVOL_SUFFIX);
	int length = suffix ? (int)(suffix - cachevol->name) : LVWC_NAME_SIZE;
	const struct lvwc_words stem = lvwc_words("%.*s", length, cachevol->name);
	const struct lvwc_lv *owner = lvwc_vg_find_lv(vg, stem.text);
	const bool is_free = owner ? owner == cachevol : lvwc_name_is_valid(stem.text);
	const struct lvwc_words name =
		is_free ? stem : lvwc_words("lvol%" PRIu64, next_lvol_number(vg));

	LVWC_TRY(rename_sub_lvs(cachevol, cachevol->name, name.text));
	LVWC_TRY(rename_sub_lvs(cachevol, stem.text, name.text));
	LVWC_TRY(lvwc_node_set_listed(vg, cachevol->node, "flags", "CACHE_VOL", false));
	LVWC_TRY(lvwc_node_set_listed(vg, cachevol->node, "status", "CACHE_VOL", false));
	LVWC_TRY(lvwc_node_set_listed(vg, cachevol->node, "status", "VISIBLE", true));
	return lvwc_lv_rename(cachevol, name.text);
}
