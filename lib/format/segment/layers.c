/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "format/segment/layers.h"

#include <string.h>

/* If the names of a VG and one LV together are longer, lvm refuses every change to the VG. */
#define LONGEST_NAMES 124

struct lvwc_words lvwc_origin_name(const char *volume)
{
	return lvwc_words("%s" LVWC_ORIGIN_SUFFIX, volume);
}

struct lvwc_words lvwc_cachevol_name(const char *cachevol)
{
	return lvwc_words("%s" LVWC_CACHEVOL_SUFFIX, cachevol);
}

struct lvwc_words lvwc_cachevol_stem(const char *name)
{
	size_t length = strlen(name);

	if (lvwc_ends_with(name, LVWC_CACHEVOL_SUFFIX))
		length -= strlen(LVWC_CACHEVOL_SUFFIX);
	return lvwc_words("%.*s", (int)length, name);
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

int lvwc_layers_check_name(const struct lvwc_vg *vg, const char *stem, const char *suffix)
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

const char *lvwc_sub_lv_suffix(const struct lvwc_lv *lv, const char *stem)
{
	size_t length = strlen(stem);

	return lvwc_starts_with(lv->name, stem) && lv->name[length] == '_' ? lv->name + length
									   : NULL;
}

int lvwc_layers_check_names(const struct lvwc_lv *lv, const struct lvwc_lv *cachevol)
{
	if (cachevol)
		LVWC_TRY(lvwc_layers_check_name(lv->vg, cachevol->name, LVWC_CACHEVOL_SUFFIX));
	if (lvwc_lv_is_cached(lv))
		return 0;
	LVWC_TRY(lvwc_layers_check_name(lv->vg, lv->name, LVWC_ORIGIN_SUFFIX));
	for (struct lvwc_descent part = { .lv = lv }; part.lv; lvwc_descend(&part)) {
		const char *suffix = lvwc_sub_lv_suffix(part.lv, lv->name);

		if (suffix)
			LVWC_TRY(lvwc_layers_check_name(lv->vg, lvwc_origin_name(lv->name).text,
							suffix));
	}
	return 0;
}
