/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "format/cache/former_owner.h"

#include <string.h>
#include <sys/stat.h>

#include "format/metadata/archive.h"
#include "format/segment/layers.h"
#include "format/segment/settings_store.h"

struct sizes {
	const struct lvwc_lv *cached;
	uint64_t largest;
};

static bool note_size(const struct lvwc_archive_entry *entry, void *data)
{
	struct sizes *sizes = data;
	const struct lvwc_lv *then;

	if (!entry->vg)
		return false;
	then = lvwc_vg_find_lv_by_id(entry->vg, sizes->cached->id);
	if (!then || !lvwc_lv_is_cached(then) ||
	    strcmp(lvwc_cached_cachevol(then)->id, lvwc_cached_cachevol(sizes->cached)->id) != 0)
		return true;
	sizes->largest = LVWC_MAX(sizes->largest, lvwc_lv_sectors(then));
	return false;
}

uint64_t lvwc_past_largest_sectors(const struct lvwc_lv *cached)
{
	struct sizes sizes = { cached, lvwc_lv_sectors(cached) };

	lvwc_archive_walk(cached->vg, note_size, &sizes);
	return sizes.largest;
}

/* Finds where a sector of the LV lies. A RAID metadata LV holds no sector of its cachevol. */
static bool locate(const struct lvwc_lv *lv, uint64_t sector, struct lvwc_stretch *out)
{
	return !strstr(lv->name, "_rmeta_") && lvwc_lv_locate(lv, sector, out);
}

/* A sector of a cachevol, which in a raid1 one lies on each image. */
struct position {
	const struct lvwc_lv *lv;
	uint64_t sector;
	const struct lvwc_device *device; /* in place of the LV */
};

/* pvremove takes the UUID away, and leaves only the path to go by. */
static bool was_pv(const struct lvwc_device *device, const struct lvwc_pv *pv)
{
	const char *path = lvwc_node_string(pv->node, "device");
	struct stat status;

	return strcmp(device->pv_id, pv->id) == 0 ||
	       (path && stat(path, &status) == 0 && status.st_rdev == device->number);
}

/* `spot` is from an earlier version of the metadata, so its PV is known only by the UUID. */
static bool lies_at(struct position at, struct lvwc_stretch spot)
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

static const struct lvwc_lv *find_volume_cached_at(const struct lvwc_vg *vg, struct position at)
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

struct removal {
	struct position at;
	struct dm_hash_table *later_ids; /* of the LVs in the newer versions */
	struct lvwc_removed_volume *out;
	bool shown;
};

static bool is_of_removal(const struct lvwc_archive_entry *entry)
{
	return entry->path &&
	       (strstr(entry->description, "lvremove") || strstr(entry->description, "vgremove"));
}

static bool find_removal(const struct lvwc_archive_entry *entry, void *data)
{
	struct removal *removal = data;
	const struct lvwc_lv *volume;

	if (!entry->vg) /* it may have shown a later cache there */
		return true;
	volume = find_volume_cached_at(entry->vg, removal->at);
	/* lvremove detaches first, and archives each of its steps. */
	if (!volume && is_of_removal(entry))
		return false;
	if (!volume) {
		lvwc_vg_foreach_lv(lv, entry->vg)
			if (!dm_hash_insert(removal->later_ids, lv->id, removal))
				return true;
		return false;
	}
	/* The command matters too: after a forced detach, a gap in the archive would look alike. */
	removal->shown = is_of_removal(entry) && !dm_hash_lookup(removal->later_ids, volume->id) &&
			 !(removal->at.lv && lvwc_vg_find_lv_by_id(entry->vg, removal->at.lv->id));
	lvwc_format(removal->out->name, sizeof(removal->out->name), "%s/%s", entry->vg->name,
		    volume->name);
	return true;
}

static bool was_removed(const struct lvwc_vg *vg, struct position at,
			struct lvwc_removed_volume *out)
{
	struct removal removal = { at, dm_hash_create(128), out, false };

	if (!removal.later_ids)
		return false;
	lvwc_archive_walk(vg, find_removal, &removal);
	dm_hash_destroy(removal.later_ids);
	return removal.shown;
}

bool lvwc_past_cache_was_removed(const struct lvwc_lv *lv, uint64_t sector,
				 struct lvwc_removed_volume *out)
{
	return was_removed(lv->vg, (struct position){ .lv = lv, .sector = sector }, out);
}

bool lvwc_past_device_cache_was_removed(const struct lvwc_vg *vg, const struct lvwc_device *device,
					uint64_t sector, struct lvwc_removed_volume *out)
{
	return was_removed(vg, (struct position){ .device = device, .sector = sector }, out);
}
