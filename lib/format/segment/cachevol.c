/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "format/segment/cachevol.h"

#include "format/segment/layers.h"
#include "format/segment/legs.h"

/* On x86-64 the kernel keeps an index entry for each block, and in ssd mode the disk's too. */
#define INDEX_ENTRY_BYTES 72
#define DISK_ENTRY_BYTES 16

int lvwc_cachevol_describe(struct lvwc_lv *lv, struct lvwc_cachevol *out)
{
	const struct lvwc_vg *vg = lv->vg;

	*out = (struct lvwc_cachevol){ .lv = lv,
				       .sectors = lvwc_lv_sectors(lv),
				       .mirrors = lvwc_mirror_count(lv) };
	lvwc_format(out->name, sizeof(out->name), "%s", lvwc_cachevol_stem(lv->name).text);
	out->devices = dm_pool_alloc(vg->pool, (vg->pv_count + 1) * sizeof(void *));
	if (!out->devices)
		return lvwc_fail_memory(vg->ctx);
	for (size_t i = 0; i < vg->pv_count; i++)
		if (vg->pvs[i].device && lvwc_lv_uses_pv(lv, &vg->pvs[i]))
			out->devices[out->device_count++] = vg->pvs[i].device;
	if (lvwc_cachevol_mode(lv, &out->mode) < 0)
		out->mode = LVWC_MODE_UNKNOWN;
	return 0;
}

int lvwc_cachevol_mode(const struct lvwc_lv *cachevol, enum lvwc_mode *mode)
{
	const struct lvwc_vg *vg = cachevol->vg;
	const struct lvwc_pv *by_dax[2] = { NULL, NULL };

	*mode = LVWC_MODE_UNKNOWN;
	if (vg->on_images)
		return 0;
	/* RAID hides the memory beneath it. */
	if (!lvwc_lv_is_linear_or_striped(cachevol)) {
		*mode = LVWC_MODE_SSD;
		return 0;
	}
	for (size_t i = 0; i < vg->pv_count; i++) {
		const struct lvwc_pv *pv = &vg->pvs[i];

		if (!lvwc_lv_uses_pv(cachevol, pv))
			continue;
		if (!pv->device)
			return 0;
		by_dax[pv->device->dax] = pv;
	}
	if (by_dax[false] && by_dax[true])
		return lvwc_fail(vg->ctx, -EXDEV,
				 "%s/%s lies on %s, which has DAX, and on %s, which has not; a "
				 "cache needs devices of one kind",
				 vg->name, cachevol->name, by_dax[true]->name, by_dax[false]->name);
	*mode = by_dax[true] ? LVWC_MODE_PMEM : LVWC_MODE_SSD;
	return 0;
}

uint64_t lvwc_index_bytes(uint64_t blocks, enum lvwc_mode mode)
{
	return blocks * (INDEX_ENTRY_BYTES + (mode == LVWC_MODE_PMEM ? 0 : DISK_ENTRY_BYTES));
}

uint64_t lvwc_extents_if_all_on(const struct lvwc_lv *lv, const struct lvwc_pv *pv)
{
	const uint64_t extents =
		lv && pv && lvwc_lv_is_linear_or_striped(lv) ? lvwc_lv_extents_on(lv, pv) : 0;

	return extents && lvwc_lv_sectors(lv) == extents * lv->vg->extent_sectors ? extents : 0;
}
