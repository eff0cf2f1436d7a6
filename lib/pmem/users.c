/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "pmem/users.h"

#include <unistd.h>

#include "core/log.h"
#include "metadata/import.h"
#include "metadata/label_scan.h"
#include "metadata/open.h"
#include "segment/layers.h"

static bool lies_on(const struct lvwc_pv *pv, const struct lvwc_pmem *pmem)
{
	return pv->device && pv->device->number && lvwc_pmem_is_under(pmem, pv->device->number);
}

static void add_users(struct lvwc_pmem_list *list, const struct lvwc_vg *vg, struct lvwc_pmem *pmem)
{
	const struct lvwc_pv *const *pvs = NULL;

	for (size_t i = 0; i < vg->pv_count; i++)
		if (lies_on(&vg->pvs[i], pmem))
			pvs = lvwc_pmem_extend(list, pvs, &vg->pvs[i]);
	if (!pvs)
		return;
	pmem->vgs = lvwc_pmem_extend(list, pmem->vgs, lvwc_pmem_text(list, "%s", vg->name));

	lvwc_vg_foreach_lv(lv, vg) {
		const struct lvwc_pv *const *pv = pvs;
		const struct lvwc_lv *pool;

		if (!lvwc_lv_is_cached(lv))
			continue;
		while (*pv && !lvwc_lv_uses_pv(lvwc_cached_cachevol(lv), *pv))
			pv++;
		if (!*pv)
			continue;
		pool = lvwc_lv_user(lv, "thin-pool", "pool");
		pmem->caches = lvwc_pmem_extend(
			list, pmem->caches,
			lvwc_pmem_text(list, "%s/%s", vg->name, pool ? pool->name : lv->name));
	}
}

static int add_users_in_vg(struct lvwc_pmem_list *list, const char *name)
{
	LVWC_AUTO(lvwc_vg_release) struct lvwc_vg *vg = NULL;

	LVWC_TRY(lvwc_vg_open(list->ctx, name, LVWC_VG_SHARED, &vg));
	lvwc_vg_unlock(vg);
	for (struct lvwc_pmem_item *item = list->first; item; item = item->next)
		add_users(list, vg, &item->facts);
	return 0;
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

	if (!list->first)
		return;
	if (lvwc_scan_vg_names(list->ctx, &names, &count) < 0) {
		lvwc_warn(list->ctx, "cannot tell what uses the persistent memory: %s",
			  lvwc_ctx_error(list->ctx));
		return;
	}
	for (size_t i = 0; i < count; i++) {
		if (add_users_in_vg(list, names[i]) < 0) {
			lvwc_warn(list->ctx, "cannot tell whether %s uses persistent memory: %s",
				  names[i], lvwc_ctx_error(list->ctx));
			complete = false;
		}
	}
	for (struct lvwc_pmem_item *item = list->first; item; item = item->next) {
		struct lvwc_pmem *pmem = &item->facts;

		if (pmem->vgs || (complete && can_look_inside(pmem))) {
			pmem->vgs = lvwc_pmem_extend(list, pmem->vgs, NULL);
			pmem->caches = lvwc_pmem_extend(list, pmem->caches, NULL);
		}
	}
}
