/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "execute/initramfs.h"

#include <sys/sysmacros.h>

#include "probe/boot/initramfs.h"

dev_t lvwc_real_device(const struct lvwc_snapshot *now)
{
	return now->active && major(now->device->number) ? now->device->number : 0;
}

static int describe(struct lvwc_snapshot *now, const struct lvwc_cachevol *cachevol,
		    struct lvwc_boot_cache *cache)
{
	struct lvwc_initramfs *found = &now->facts.initramfs;
	dev_t *pvs = dm_pool_alloc(now->pool, (cachevol->device_count + 1) * sizeof(*pvs));

	if (!pvs)
		return lvwc_fail_memory(now->ctx);
	*cache = (struct lvwc_boot_cache){
		.role = lvwc_boot_role(now->volume, lvwc_real_device(now), found->need,
				       sizeof(found->need)),
		.pvs = pvs,
		.pv_count = cachevol->device_count,
		.is_mirrored = cachevol->mirrors > 0,
	};
	for (size_t i = 0; i < cachevol->device_count; i++) {
		pvs[i] = cachevol->devices[i]->number;
		cache->joins |= !lvwc_vg_find_pv_on(now->vg, pvs[i]);
	}
	return 0;
}

static bool is_on_cxl(const struct lvwc_snapshot *now, const struct lvwc_cachevol *cachevol)
{
	for (size_t i = 0; i < cachevol->device_count; i++)
		if (now->facts.media[i].cxl_command[0])
			return true;
	return false;
}

int lvwc_gather_initramfs(struct lvwc_job *job, const struct lvwc_cachevol *cachevol)
{
	struct lvwc_snapshot *now = &job->snapshot;
	struct lvwc_initramfs *found = &now->facts.initramfs;
	struct lvwc_boot_cache cache;

	LVWC_TRY(describe(now, cachevol, &cache));
	if (cache.role == LVWC_BOOT_NONE) {
		found->only_fstab_waits =
			is_on_cxl(now, cachevol) &&
			lvwc_boot_waits_for_group(now->vg->name, found->need, sizeof(found->need));
		return 0;
	}
	lvwc_job_unlock(job);
	lvwc_initramfs_examine(job->ctx, &cache, found);
	LVWC_TRY(lvwc_check_interrupt(job->ctx));
	return LVWC_LOOK_AGAIN;
}

int lvwc_rebuild_initramfs(struct lvwc_job *job, const struct lvwc_step *step)
{
	struct lvwc_boot_cache cache;

	lvwc_job_unlock(job);
	LVWC_TRY(describe(&job->snapshot, &step->cachevol, &cache));
	return lvwc_initramfs_rebuild(job->ctx, &cache);
}
