/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "format/cache/former_owner.h"

#include <string.h>
#include <sys/stat.h>

#include "core/text.h"
#include "format/metadata/archive.h"
#include "format/segment/layers.h"
#include "format/segment/settings_store.h"

uint64_t lvwc_past_largest_sectors(const struct lvwc_lv *cached)
{
	LVWC_AUTO(lvwc_versions_release) struct lvwc_versions at = { .current = cached->vg };
	uint64_t largest = lvwc_lv_sectors(cached);

	while (lvwc_versions_next(&at)) {
		const struct lvwc_lv *then;

		if (!at.vg)
			continue;
		then = lvwc_vg_find_lv_by_id(at.vg, cached->id);
		if (!then || !lvwc_lv_is_cached(then) ||
		    strcmp(lvwc_cached_cachevol(then)->id, lvwc_cached_cachevol(cached)->id) != 0)
			break;
		largest = LVWC_MAX(largest, lvwc_lv_sectors(then));
	}
	return largest;
}

/* Finds where a sector of the LV lies. A RAID metadata LV holds no sector of its cachevol. */
static bool locate(const struct lvwc_lv *lv, uint64_t sector, struct lvwc_stretch *out)
{
	return !strstr(lv->name, "_rmeta_") && lvwc_lv_locate(lv, sector, out);
}

/* pvremove takes the UUID away, and leaves only the path to go by. */
static bool was_pv(const struct lvwc_device *device, const struct lvwc_pv *pv)
{
	const char *path = lvwc_node_string(pv->node, "device");
	struct stat status;

	return strcmp(device->pv_id, pv->id) == 0 ||
	       (path && stat(path, &status) == 0 && status.st_rdev == device->number);
}

/* `spot` is from an earlier version of the metadata, so its PV is known only by the UUID. */
static bool lies_at(struct lvwc_position at, struct lvwc_stretch spot)
{
	struct lvwc_stretch own;

	if (!at.lv)
		return was_pv(at.device, spot.pv) && spot.offset == at.sector * LVWC_SECTOR;
	for (struct lvwc_descent part = { .lv = at.lv }; part.lv; lvwc_descend(&part))
		if (locate(part.lv, at.sector, &own) && own.offset == spot.offset &&
		    strcmp(own.pv->id, spot.pv->id) == 0)
			return true;
	return false;
}

static const struct lvwc_lv *find_volume_cached_at(const struct lvwc_vg *vg,
						   struct lvwc_position at)
{
	lvwc_vg_foreach_lv(lv, vg) {
		struct lvwc_descent part = { .lv = lvwc_cached_cachevol(lv) };
		struct lvwc_settings settings;
		struct lvwc_stretch start;

		if (!part.lv || lvwc_settings_import(lv, &settings) < 0)
			continue;
		for (; part.lv; lvwc_descend(&part))
			if (locate(part.lv, settings.value[LVWC_SETTING_START_SECTOR], &start) &&
			    lies_at(at, start))
				return lv;
	}
	return NULL;
}

static bool is_of_removal(const struct lvwc_versions *version)
{
	return version->path.text[0] && (strstr(version->description, "lvremove") ||
					 strstr(version->description, "vgremove"));
}

bool lvwc_past_cache_was_removed(const struct lvwc_vg *vg, struct lvwc_position at,
				 char name[2 * LVWC_NAME_SIZE])
{
	LVWC_AUTO(lvwc_versions_release) struct lvwc_versions version = { .current = vg };
	LVWC_AUTO(lvwc_hash_release) struct dm_hash_table *later_ids = dm_hash_create(128);

	/* A version that cannot be read may have shown a later cache there. */
	while (later_ids && lvwc_versions_next(&version) && version.vg) {
		const struct lvwc_lv *volume = find_volume_cached_at(version.vg, at);

		if (volume) {
			lvwc_format(name, 2 * (size_t)LVWC_NAME_SIZE, "%s/%s", version.vg->name,
				    volume->name);
			/* The command matters: after a forced detach, a gap would look alike. */
			return is_of_removal(&version) && !dm_hash_lookup(later_ids, volume->id) &&
			       !(at.lv && lvwc_vg_find_lv_by_id(version.vg, at.lv->id));
		}
		/* lvremove detaches first, and archives each of its steps. */
		if (is_of_removal(&version))
			continue;
		lvwc_vg_foreach_lv(lv, version.vg)
			if (!dm_hash_insert(later_ids, lv->id, later_ids))
				return false;
	}
	return false;
}
