/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "pmem/users.h"

#include <unistd.h>

#include "core/log.h"
#include "device/stack.h"
#include "metadata/import.h"
#include "metadata/label_scan.h"
#include "metadata/open.h"
#include "segment/layers.h"

bool lvwc_pmem_is_under(const struct lvwc_pmem *pmem, dev_t device)
{
	return lvwc_stack_lies_on(device, pmem->number);
}

/* Whether the VG has a PV on this memory. If `lv` is given, only the PVs that it uses count. */
static bool has_pv_on(const struct lvwc_vg *vg, const struct lvwc_lv *lv,
		      const struct lvwc_pmem *pmem)
{
	for (const struct lvwc_pv *pv = vg->pvs; pv < vg->pvs + vg->pv_count; pv++)
		if (pv->device && (!lv || lvwc_lv_uses_pv(lv, pv)) &&
		    lvwc_pmem_is_under(pmem, pv->device->number))
			return true;
	return false;
}

static void add_users(struct lvwc_pmem_list *list, const struct lvwc_vg *vg, struct lvwc_pmem *pmem)
{
	if (!has_pv_on(vg, NULL, pmem))
		return;
	pmem->vgs = lvwc_pmem_extend(list, pmem->vgs, lvwc_pmem_text(list, "%s", vg->name));

	lvwc_vg_foreach_lv(lv, vg) {
		const struct lvwc_lv *pool;

		if (!lvwc_lv_is_cached(lv) || !has_pv_on(vg, lvwc_cached_cachevol(lv), pmem))
			continue;
		pool = lvwc_lv_user(lv, "thin-pool", "pool");
		pmem->caches = lvwc_pmem_extend(
			list, pmem->caches,
			lvwc_pmem_text(list, "%s/%s", vg->name, pool ? pool->name : lv->name));
	}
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
	if (lvwc_scan_vg_names(list->ctx, &names, &count) < 0) {
		lvwc_warn(list->ctx, "cannot tell what uses the persistent memory: %s",
			  lvwc_ctx_error(list->ctx));
		return;
	}
	for (size_t i = 0; i < count; i++) {
		LVWC_AUTO(lvwc_vg_release) struct lvwc_vg *vg = NULL;

		if (lvwc_vg_open(list->ctx, names[i], LVWC_VG_SHARED, &vg) < 0) {
			lvwc_warn(list->ctx, "cannot tell whether %s uses persistent memory: %s",
				  names[i], lvwc_ctx_error(list->ctx));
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
