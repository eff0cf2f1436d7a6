/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "format/metadata/on_device.h"

#include <string.h>

#include "format/metadata/pv_read.h"
#include "system/device/stack.h"

bool lvwc_pv_lies_on(const struct lvwc_pv *pv, dev_t device)
{
	return pv->device && lvwc_stack_lies_on(pv->device->number, device);
}

static const struct lvwc_pv *find_pv(const struct lvwc_vg *vg, const struct lvwc_lv *lv,
				     dev_t device, bool is_on_it)
{
	for (const struct lvwc_pv *pv = vg->pvs; pv < vg->pvs + vg->pv_count; pv++)
		if ((!lv || lvwc_lv_uses_pv(lv, pv)) && lvwc_pv_lies_on(pv, device) == is_on_it)
			return pv;
	return NULL;
}

bool lvwc_has_pv_on(const struct lvwc_vg *vg, const struct lvwc_lv *lv, dev_t device)
{
	return find_pv(vg, lv, device, true);
}

bool lvwc_has_pv_beside(const struct lvwc_vg *vg, const struct lvwc_lv *lv, dev_t device)
{
	return find_pv(vg, lv, device, false);
}

dev_t lvwc_lv_first_disk(const struct lvwc_lv *lv)
{
	const struct lvwc_pv *pv = find_pv(lv->vg, lv, 0, false);

	return pv && pv->device && pv->device->number
		       ? lvwc_stack_find_disk(pv->device->number, 0, false)
		       : 0;
}

bool lvwc_is_outdated_pv(const struct lvwc_vg *vg, const char *path)
{
	struct lvwc_pv_on_disk on_disk;
	const struct lvwc_copy *copy;

	if (lvwc_pv_read_path(vg->ctx, path, &on_disk) < 0 || on_disk.damage[0])
		return false;
	for (size_t i = 0; i < vg->pv_count; i++)
		if (strcmp(vg->pvs[i].id, on_disk.device.pv_id) == 0)
			return false;
	copy = lvwc_pv_newest_copy(&on_disk);
	return copy && strcmp(copy->summary.id, vg->id) == 0 && copy->summary.seqno < vg->seqno;
}
