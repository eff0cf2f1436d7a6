/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "probe/hidden_pv/interior.h"

#include <endian.h>
#include <string.h>

#include "format/cache/layout.h"
#include "format/contents/displaced_pv.h"
#include "format/segment/layers.h"
#include "format/segment/settings_store.h"
#include "probe/hidden_pv/upper_devices.h"
#include "system/device/stack.h"

#define HUNTED_BYTES (64 * LVWC_MIB) /* of a disk, on which each try may cost a seek */

/* Notes the label that the hunt has found, if it is our PV's and no device starts there. */
static void note_displaced(struct search *search, const struct place *place,
			   const struct lvwc_label_hunt *hunt)
{
	if (strcmp(hunt->label.pv_id, search->pv->id) != 0 ||
	    (place->number && lvwc_offset_is_mapped(place->number, place->offset + hunt->at)))
		return;
	if (place->name)
		lvwc_note_place(search, LVWC_PV_INSIDE, place->name, place->remedy);
	else
		lvwc_note_place(search, LVWC_PV_INSIDE,
				TEXT(search, "%s, %s from its start", place->path,
				     lvwc_format_size(hunt->at).text),
				TEXT(search, "run \"%s\"%s",
				     lvwc_hunt_command(hunt, place->path).text,
				     place->number ? "" : ", name that copy in --devices"));
}

void lvwc_examine_gap(struct search *search, const struct place *place, uint64_t start)
{
	LVWC_AUTO(lvwc_disk_release) struct lvwc_disk disk = { .fd = -1 };
	struct lvwc_label_hunt hunt = { .disk = &disk };

	if (lvwc_open_place(place, &disk) == 0 &&
	    lvwc_hunt_at(&hunt, (start + LVWC_MIB - 1) / LVWC_MIB * LVWC_MIB))
		note_displaced(search, place, &hunt);
}

/* Whether a cache begins where one of the PV's cachevols did. Other data there sets has_data. */
static bool hunt_caches(struct lvwc_label_hunt *hunt, const struct lvwc_vg *vg,
			const struct lvwc_pv *pv)
{
	lvwc_vg_foreach_lv(lv, vg) {
		struct lvwc_descent part = { .lv = lvwc_cached_cachevol(lv) };
		struct lvwc_settings settings;

		if (!part.lv || lvwc_settings_import(lv, &settings) < 0)
			continue;
		for (; part.lv; lvwc_descend(&part)) {
			const uint64_t sector = settings.value[LVWC_SETTING_START_SECTOR];
			struct lvwc_stretch start;
			uint32_t magic = 0;

			if (lvwc_lv_locate(part.lv, sector, &start) && start.pv == pv)
				lvwc_disk_read(hunt->disk, start.offset, &magic, sizeof(magic));
			hunt->has_data |= magic != 0;
			if (le32toh(magic) == LVWC_CACHE_MAGIC)
				return true;
		}
	}
	return false;
}

static void note_label_lost(struct search *search, const struct place *place)
{
	const char *vg = search->vg->name;

	lvwc_note_closed(
		search, LVWC_PV_PERHAPS_INSIDE, place,
		"where it was last seen, and which has its cache but no label",
		TEXT(search,
		     "if that is the same device, run \"vgcfgbackup -f /run/%s.vg %s\" and "
		     "\"pvcreate --restorefile /run/%s.vg --uuid '%s' %s\"",
		     vg, vg, vg, lvwc_node_string(search->pv->node, "id"), place->path));
}

/* Persistent memory is searched throughout, as another PV may have been made at its start. */
static uint64_t bytes_to_hunt(const struct place *place, bool recognised)
{
	if (!place->depth && lvwc_starts_with(place->path, "/dev/pmem") &&
	    !lvwc_stack_disk_of(place->number))
		return place->reach;
	if (recognised)
		return 0;
	return place->number ? LVWC_MIN(place->reach, HUNTED_BYTES) : place->reach;
}

void lvwc_examine_interior(struct search *search, const struct place *place, bool recognised)
{
	LVWC_AUTO(lvwc_disk_release) struct lvwc_disk disk = { .fd = -1 };
	const uint64_t pv_bytes = search->device_bytes;
	struct lvwc_label_hunt hunt = { .disk = &disk };
	bool has_cache;

	if (lvwc_open_place(place, &disk) < 0) {
		lvwc_note_unreadable(search, place, "a device that cannot be read");
		return;
	}
	lvwc_disk_read_ahead(&disk);
	lvwc_hunt_at(&hunt, 0);
	while (lvwc_hunt_next(&hunt, bytes_to_hunt(place, recognised)))
		note_displaced(search, place, &hunt);
	/* A header that has been lost may have been of any length. */
	if (disk.size > pv_bytes && lvwc_hunt_at(&hunt, disk.size - pv_bytes))
		note_displaced(search, place, &hunt);
	has_cache = hunt_caches(&hunt, search->vg, search->pv) && lvwc_was_last_seen(search, place);
	if (has_cache && !recognised && place->size == pv_bytes)
		note_label_lost(search, place);
	else if (has_cache && !lvwc_vg_find_pv_on(search->vg, place->number))
		lvwc_note_closed(search, LVWC_PV_PERHAPS_INSIDE, place,
				 "where it was last seen, and which still has a cache",
				 "find out what has overwritten its start");
	else if (!recognised && hunt.has_data &&
		 !(place->number && !place->depth && lvwc_device_is_opened(place->number)))
		lvwc_note_closed(search, LVWC_PV_PERHAPS_INSIDE, place,
				 place->name ? "data that is not recognised"
					     : "whose contents are not recognised",
				 "open that if it is encrypted");
}
