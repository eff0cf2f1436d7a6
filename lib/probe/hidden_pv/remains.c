/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "probe/hidden_pv/remains.h"

#include <endian.h>

#include "format/cache/layout.h"
#include "format/segment/layers.h"
#include "format/segment/settings_store.h"

uint64_t lvwc_pv_device_bytes(const struct lvwc_vg *vg, const struct lvwc_pv *pv)
{
	uint64_t sectors = pv->pe_start + pv->pe_count * vg->extent_sectors;

	lvwc_node_u64(pv->node, "dev_size", &sectors);
	return sectors * LVWC_SECTOR;
}

dev_t lvwc_pv_last_seen(const struct lvwc_pv *pv)
{
	const char *path = lvwc_node_string(pv->node, "device");
	struct stat status;

	return path && stat(path, &status) == 0 && S_ISBLK(status.st_mode) ? status.st_rdev : 0;
}

bool lvwc_hunt_caches(struct lvwc_label_hunt *hunt, const struct lvwc_vg *vg,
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
