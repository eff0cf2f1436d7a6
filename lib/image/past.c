/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "image/past.h"

#include <string.h>

#include "metadata/archive.h"
#include "segment/layers.h"
#include "segment/settings.h"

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

/* A sector of a PV. */
struct spot {
	const char *pv_id;
	uint64_t sector;
};

static bool locate(const struct lvwc_lv *lv, uint64_t sector, struct spot *out)
{
	const struct lvwc_run *runs;
	size_t count = 0;

	if (!lvwc_lv_is_plain(lv) || lvwc_lv_runs(lv, &runs, &count) < 0)
		return false;
	for (const struct lvwc_run *run = runs; run < runs + count; run++) {
		uint64_t chunk = run->chunk ? run->chunk : run->length;
		uint64_t inside = sector - run->start;
		const struct lvwc_stripe *stripe;

		if (inside >= run->length)
			continue;
		stripe = &run->stripes[inside / chunk % run->stripe_count];
		*out = (struct spot){
			stripe->pv->id,
			stripe->offset + inside / chunk / run->stripe_count * chunk +
				inside % chunk,
		};
		return true;
	}
	return false;
}

/* A sector of a cachevol, which in a raid1 one lies on each image. */
struct position {
	const struct lvwc_lv *lv;
	uint64_t sector;
};

struct comparison {
	struct position old, new;
	struct spot spot;
};

static int is_at_spot(const struct lvwc_lv *lv, void *data)
{
	const struct comparison *comparison = data;
	struct spot spot;

	return !strstr(lv->name, "_rmeta_") && locate(lv, comparison->new.sector, &spot) &&
	       spot.sector == comparison->spot.sector &&
	       strcmp(spot.pv_id, comparison->spot.pv_id) == 0;
}

static int shares_spot(const struct lvwc_lv *lv, void *data)
{
	struct comparison *comparison = data;

	return !strstr(lv->name, "_rmeta_") &&
	       locate(lv, comparison->old.sector, &comparison->spot) &&
	       lvwc_lv_walk(comparison->new.lv, is_at_spot, comparison);
}

static const struct lvwc_lv *find_volume_cached_at(const struct lvwc_vg *vg, struct position at)
{
	lvwc_vg_foreach_lv(lv, vg) {
		struct comparison comparison = { .new = at };
		struct lvwc_settings settings;

		if (!lvwc_lv_is_cached(lv) || lvwc_settings_import(lv, &settings) < 0)
			continue;
		comparison.old = (struct position){ lvwc_cached_cachevol(lv),
						    settings.value[LVWC_SETTING_START_SECTOR] };
		if (lvwc_lv_walk(comparison.old.lv, shares_spot, &comparison))
			return lv;
	}
	return NULL;
}

struct removal {
	struct position at;
	struct dm_hash_table *later_ids; /* of the LVs in all newer versions */
	struct lvwc_removed_volume *out;
	bool shown;
};

static bool find_removal(const struct lvwc_archive_entry *entry, void *data)
{
	struct removal *removal = data;
	const struct lvwc_lv *volume;

	if (!entry->vg) /* it may have shown a later cache there */
		return true;
	volume = find_volume_cached_at(entry->vg, removal->at);
	if (!volume) {
		lvwc_vg_foreach_lv(lv, entry->vg)
			if (!dm_hash_insert(removal->later_ids, lv->id, removal))
				return true;
		return false;
	}
	/* The command matters too: after a forced detach, a gap in the archive would look alike. */
	removal->shown = (strstr(entry->description, "lvremove") ||
			  strstr(entry->description, "vgremove")) &&
			 !dm_hash_lookup(removal->later_ids, volume->id) &&
			 !lvwc_vg_find_lv_by_id(entry->vg, removal->at.lv->id);
	lvwc_format(removal->out->name, sizeof(removal->out->name), "%s/%s", entry->vg->name,
		    volume->name);
	return true;
}

bool lvwc_past_cache_was_removed(const struct lvwc_lv *lv, uint64_t sector,
				 struct lvwc_removed_volume *out)
{
	struct removal removal = { { lv, sector }, dm_hash_create(128), out, false };

	if (!removal.later_ids)
		return false;
	lvwc_archive_walk(lv->vg, find_removal, &removal);
	dm_hash_destroy(removal.later_ids);
	return removal.shown;
}
