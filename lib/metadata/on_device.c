/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "metadata/on_device.h"

#include "device/stack.h"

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
