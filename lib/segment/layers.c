/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "segment/layers.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "metadata/edit.h"
#include "metadata/names.h"

/* With one LV over this, lvm refuses every change to the VG. */
#define LONGEST_NAMES 124

static struct lvwc_layer_name layer_name(const char *stem, const char *suffix)
{
	struct lvwc_layer_name name;

	lvwc_format(name.text, sizeof(name.text), "%s%s", stem, suffix);
	return name;
}

struct lvwc_layer_name lvwc_origin_name(const char *volume)
{
	return layer_name(volume, LVWC_ORIGIN_SUFFIX);
}

struct lvwc_layer_name lvwc_cachevol_name(const char *cachevol)
{
	return layer_name(cachevol, LVWC_CACHEVOL_SUFFIX);
}

bool lvwc_lv_is_cached(const struct lvwc_lv *lv)
{
	return strcmp(lvwc_lv_type(lv), "writecache") == 0;
}

struct lvwc_lv *lvwc_cached_origin(const struct lvwc_lv *lv)
{
	return lvwc_lv_is_cached(lv) ? lvwc_lv_link(lv, "origin") : NULL;
}

struct lvwc_lv *lvwc_cached_cachevol(const struct lvwc_lv *lv)
{
	return lvwc_lv_is_cached(lv) ? lvwc_lv_link(lv, "writecache") : NULL;
}

struct lvwc_lv *lvwc_lv_cache_bearer(struct lvwc_lv *lv)
{
	return strcmp(lvwc_lv_type(lv), "thin-pool") == 0 ? lvwc_lv_link(lv, "pool") : lv;
}

static size_t mapped_length(const char *name)
{
	size_t length = 0;

	for (; *name; name++)
		length += *name == '-' ? 2 : 1;
	return length;
}

static int check_name(const struct lvwc_vg *vg, const char *stem, const char *suffix)
{
	char name[LVWC_NAME_SIZE];

	if (!lvwc_format(name, sizeof(name), "%s%s", stem, suffix) ||
	    strlen(vg->name) + strlen(name) > LONGEST_NAMES)
		return lvwc_fail(vg->ctx, -ENAMETOOLONG,
				 "the name %s/%s%s would be too long for LVM, which takes %d "
				 "characters for VG and LV together; choose a shorter name, or "
				 "shorten one with lvrename",
				 vg->name, stem, suffix, LONGEST_NAMES);
	if (mapped_length(vg->name) + 1 + mapped_length(name) >= LVWC_NAME_SIZE)
		return lvwc_fail(
			vg->ctx, -ENAMETOOLONG,
			"the name %s/%s%s would be too long for device-mapper, which takes "
			"%d characters and counts each - twice; shorten it with lvrename",
			vg->name, stem, suffix, LVWC_NAME_SIZE - 1);
	if (lvwc_vg_find_lv(vg, name))
		return lvwc_fail(vg->ctx, -EEXIST,
				 "the name %s/%s is needed, but taken; see lvs -a %s", vg->name,
				 name, vg->name);
	return 0;
}

/* Sub-LVs are named after the LV above them: "data_rimage_0" follows "data". */
struct renaming {
	const struct lvwc_lv *top;
	const char *old_stem;
	const char *new_stem;
	bool check_only;
};

static int rename_sub_lv(const struct lvwc_lv *lv, void *data)
{
	const struct renaming *renaming = data;
	size_t length = strlen(renaming->old_stem);
	char name[LVWC_NAME_SIZE];
	int rc;

	if (lv == renaming->top || !lvwc_starts_with(lv->name, renaming->old_stem) ||
	    lv->name[length] != '_')
		return 0;
	rc = check_name(lv->vg, renaming->new_stem, lv->name + length);
	if (rc < 0 || renaming->check_only)
		return rc;
	lvwc_format(name, sizeof(name), "%s%s", renaming->new_stem, lv->name + length);
	return lvwc_lv_rename(lvwc_vg_find_lv(lv->vg, lv->name), name);
}

static int rename_sub_lvs(const struct lvwc_lv *top, const char *old_stem, const char *new_stem)
{
	struct renaming renaming = { top, old_stem, new_stem, false };

	return strcmp(old_stem, new_stem) == 0 ? 0 : lvwc_lv_walk(top, rename_sub_lv, &renaming);
}

int lvwc_layers_check_origin_name(const struct lvwc_vg *vg, const char *volume)
{
	return check_name(vg, volume, LVWC_ORIGIN_SUFFIX);
}

int lvwc_layers_check_cachevol_name(const struct lvwc_vg *vg, const char *cachevol)
{
	return check_name(vg, cachevol, LVWC_CACHEVOL_SUFFIX);
}

int lvwc_layers_check_names(const struct lvwc_lv *lv, const struct lvwc_lv *cachevol)
{
	struct lvwc_layer_name origin = lvwc_origin_name(lv->name);
	struct renaming renaming = { lv, lv->name, origin.text, true };
	int rc = cachevol ? check_name(lv->vg, cachevol->name, LVWC_CACHEVOL_SUFFIX) : 0;

	if (rc < 0 || lvwc_lv_is_cached(lv))
		return rc;
	rc = check_name(lv->vg, lv->name, LVWC_ORIGIN_SUFFIX);
	return rc < 0 ? rc : lvwc_lv_walk(lv, rename_sub_lv, &renaming);
}

/* Its sub-LVs keep their names, because stock LVM does not rename them back when it detaches. */
static int take_cachevol(struct lvwc_lv *cachevol)
{
	struct lvwc_vg *vg = cachevol->vg;
	int rc = lvwc_node_set_listed(vg, cachevol->node, "status", "VISIBLE", false);

	if (rc == 0)
		rc = lvwc_node_set_listed(vg, cachevol->node, "flags", "CACHE_VOL", true);
	return rc < 0 ? rc : lvwc_lv_rename(cachevol, lvwc_cachevol_name(cachevol->name).text);
}

static int add_origin(struct lvwc_lv *lv, const char *id, struct lvwc_lv **origin)
{
	struct lvwc_vg *vg = lv->vg;
	struct lvwc_layer_name name = lvwc_origin_name(lv->name);
	int rc = rename_sub_lvs(lv, lv->name, name.text);

	if (rc == 0)
		rc = lvwc_vg_add_lv(vg, name.text, id, origin);
	if (rc == 0)
		rc = lvwc_node_set_listed(vg, (*origin)->node, "status", "WRITE",
					  lvwc_node_lists(lv->node, "status", "WRITE"));
	if (rc == 0)
		rc = lvwc_node_set_listed(vg, (*origin)->node, "flags", "WRITE_LOCKED",
					  lvwc_node_lists(lv->node, "flags", "WRITE_LOCKED"));
	return rc == 0 ? lvwc_lv_take_segments(*origin, lv) : rc;
}

static int add_segment(struct lvwc_lv *lv, const struct lvwc_lv *origin,
		       const struct lvwc_lv *cachevol)
{
	struct lvwc_vg *vg = lv->vg;
	int64_t extents = (int64_t)(lvwc_lv_sectors(lv) / vg->extent_sectors);
	struct dm_config_node *segment = lvwc_node_add_section(vg, lv->node, "segment1");
	int rc = segment ? lvwc_node_set_int(vg, lv->node, "segment_count", 1) : -ENOMEM;

	if (rc == 0)
		rc = lvwc_node_set_int(vg, segment, "start_extent", 0);
	if (rc == 0)
		rc = lvwc_node_set_int(vg, segment, "extent_count", extents);
	if (rc == 0)
		rc = lvwc_node_set_string(vg, segment, "type", "writecache");
	if (rc == 0)
		rc = lvwc_node_set_string(vg, segment, "writecache", cachevol->name);
	return rc < 0 ? rc : lvwc_node_set_string(vg, segment, "origin", origin->name);
}

int lvwc_layers_attach(struct lvwc_lv *lv, struct lvwc_lv *cachevol, const char *origin_id,
		       const struct lvwc_settings *settings, const char *profile)
{
	struct lvwc_lv *origin = NULL;
	int rc = lvwc_layers_check_names(lv, cachevol);

	if (rc == 0)
		rc = take_cachevol(cachevol);
	if (rc == 0)
		rc = add_origin(lv, origin_id, &origin);
	if (rc == 0 && profile)
		rc = lvwc_node_set_string(lv->vg, lv->node, "profile", profile);
	if (rc == 0)
		rc = add_segment(lv, origin, cachevol);
	if (rc == 0)
		rc = lvwc_vg_relink(lv->vg);
	return rc < 0 ? rc : lvwc_settings_export(lv, settings);
}

int lvwc_layers_detach(struct lvwc_lv *lv)
{
	struct lvwc_lv *origin = lvwc_cached_origin(lv);
	struct lvwc_lv *cachevol = lvwc_cached_cachevol(lv);
	int rc = rename_sub_lvs(origin, origin->name, lv->name);

	if (rc == 0)
		rc = lvwc_lv_take_segments(lv, origin);
	if (rc < 0)
		return rc;
	lvwc_lv_drop(origin);
	rc = lvwc_vg_relink(lv->vg);
	return rc < 0 ? rc : lvwc_layers_free_cachevol(cachevol);
}

int lvwc_layers_swap_cachevol(struct lvwc_lv *lv, struct lvwc_lv *cachevol)
{
	struct lvwc_lv *old = lvwc_cached_cachevol(lv);
	int rc = check_name(lv->vg, cachevol->name, LVWC_CACHEVOL_SUFFIX);

	if (rc == 0)
		rc = take_cachevol(cachevol);
	if (rc == 0)
		rc = lvwc_node_set_string(lv->vg, lvwc_lv_segment(lv), "writecache",
					  cachevol->name);
	if (rc == 0)
		rc = lvwc_vg_relink(lv->vg);
	return rc < 0 ? rc : lvwc_layers_free_cachevol(old);
}

static void name_without_suffix(const struct lvwc_lv *cachevol, char name[LVWC_NAME_SIZE])
{
	char *suffix;

	lvwc_format(name, LVWC_NAME_SIZE, "%s", cachevol->name);
	suffix = strstr(name, LVWC_CACHEVOL_SUFFIX);
	if (suffix)
		*suffix = '\0';
}

void lvwc_layers_freed_name(const struct lvwc_lv *cachevol, char name[LVWC_NAME_SIZE])
{
	const struct lvwc_lv *holder;
	uint64_t next = 0;

	name_without_suffix(cachevol, name);
	holder = lvwc_vg_find_lv(cachevol->vg, name);
	if (holder ? holder == cachevol : lvwc_name_is_valid(name))
		return;
	lvwc_vg_foreach_lv(lv, cachevol->vg) {
		uint64_t number = lvwc_starts_with(lv->name, "lvol")
					  ? strtoull(lv->name + strlen("lvol"), NULL, 10)
					  : UINT64_MAX;

		if (number < INT_MAX && number >= next)
			next = number + 1;
	}
	lvwc_format(name, LVWC_NAME_SIZE, "lvol%" PRIu64, next);
}

int lvwc_layers_free_cachevol(struct lvwc_lv *cachevol)
{
	struct lvwc_vg *vg = cachevol->vg;
	char stem[LVWC_NAME_SIZE];
	char name[LVWC_NAME_SIZE];
	int rc;

	lvwc_layers_freed_name(cachevol, name);
	name_without_suffix(cachevol, stem);
	rc = rename_sub_lvs(cachevol, cachevol->name, name);
	if (rc == 0)
		rc = rename_sub_lvs(cachevol, stem, name);
	if (rc == 0)
		rc = lvwc_node_set_listed(vg, cachevol->node, "flags", "CACHE_VOL", false);
	if (rc == 0)
		rc = lvwc_node_set_listed(vg, cachevol->node, "status", "CACHE_VOL", false);
	if (rc == 0)
		rc = lvwc_node_set_listed(vg, cachevol->node, "status", "VISIBLE", true);
	return rc < 0 ? rc : lvwc_lv_rename(cachevol, name);
}
