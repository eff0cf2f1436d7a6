/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "probe/pmem/users.h"

#include <unistd.h>

#include "core/log.h"
#include "format/metadata/import.h"
#include "format/metadata/label_scan.h"
#include "format/metadata/on_device.h"
#include "format/metadata/open.h"
#include "format/segment/layers.h"
#include "format/segment/other_caches.h"
#include "system/device/stack.h"

bool lvwc_pmem_is_under(const struct lvwc_pmem *pmem, dev_t device)
{
	return lvwc_stack_lies_on(device, pmem->number);
}

static void add_users(struct lvwc_pmem_list *list, const struct lvwc_vg *vg, struct lvwc_pmem *pmem)
{
	if (!lvwc_has_pv_on(vg, NULL, pmem->number))
		return;
	pmem->vgs = lvwc_pmem_extend(list, pmem->vgs, lvwc_pmem_text(list, "%s", vg->name));
	for (const struct lvwc_pv *pv = vg->pvs; list->with_ssds && pv < vg->pvs + vg->pv_count;
	     pv++)
		if (lvwc_pv_lies_on(pv, pmem->number) && lvwc_pv_free_extents(vg, pv) &&
		    lvwc_node_lists(pv->node, "status", "ALLOCATABLE"))
			lvwc_pmem_add_room(list, pmem,
					   &(struct lvwc_pmem_room){
						   .device = pv->device->path,
						   .vg = vg->name,
						   .bytes = lvwc_pv_free_extents(vg, pv) *
							    vg->extent_sectors * LVWC_SECTOR });

	lvwc_vg_foreach_lv(lv, vg)
		if (lvwc_lv_is_cached(lv) &&
		    lvwc_has_pv_on(vg, lvwc_cached_cachevol(lv), pmem->number))
			pmem->caches = lvwc_pmem_extend(
				list, pmem->caches,
				lvwc_pmem_text(list, "%s", lvwc_full_name(lvwc_lv_as_named(lv))));
}

/* lvm passes over a device that it may not open, as if it were no PV. */
static bool can_look_inside(const struct lvwc_pmem *pmem)
{
	return pmem->enabled && (!pmem->device || access(pmem->device, R_OK) == 0);
}

void lvwc_pmem_find_users(struct lvwc_pmem_list *list)
{
	const char *const *names;
	size_t count = 0;
	bool complete = true;

	if (list->count == 0)
		return;
	for (size_t i = 0; i < list->count; i++)
		list->out_of_memory |=
			lvwc_other_caches_on(list->ctx, list->pool, list->devices[i]->number,
					     &list->devices[i]->other_caches) == -ENOMEM;
	if (lvwc_scan_vg_names(list->ctx, &names, &count) < 0) {
		lvwc_warn(list->ctx, "cannot tell what uses the devices: %s",
			  lvwc_ctx_error(list->ctx));
		return;
	}
	for (size_t i = 0; i < count; i++) {
		LVWC_AUTO(lvwc_vg_release) struct lvwc_vg *vg = NULL;

		if (lvwc_vg_open(list->ctx, names[i], LVWC_VG_SHARED, &vg) < 0) {
			lvwc_warn(list->ctx, "cannot tell which devices %s uses: %s", names[i],
				  lvwc_ctx_error(list->ctx));
			complete = false;
			continue;
		}
		lvwc_vg_unlock(vg);
		for (size_t n = 0; n < list->count; n++)
			add_users(list, vg, list->devices[n]);
	}
	/* An empty list says that there are no users, where NULL says that they are unknown. */
	for (size_t i = 0; i < list->count; i++) {
		struct lvwc_pmem *pmem = list->devices[i];

		if (pmem->vgs || (complete && can_look_inside(pmem))) {
			pmem->vgs = lvwc_pmem_extend(list, pmem->vgs, NULL);
			pmem->caches = lvwc_pmem_extend(list, pmem->caches, NULL);
		}
	}
}
