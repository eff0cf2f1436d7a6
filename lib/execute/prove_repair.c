/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "execute/prove_repair.h"

#include <errno.h>

#include "activate/query.h"
#include "cache_format/write_back.h"
#include "device/sides.h"

/* The metadata says where the origin is now, unless LVM no longer sees its PV. */
static int write_to_origin(struct lvwc_job *job)
{
	LVWC_AUTO(lvwc_image_release) struct lvwc_image image = { 0 };
	LVWC_AUTO(lvwc_volume_release) struct lvwc_volume *origin = NULL;
	const struct lvwc_snapshot *now = &job->snapshot;

	if (now->origin_device->read_only)
		return 0;
	LVWC_TRY(lvwc_job_open_cache(job, &image));
	LVWC_TRY(lvwc_lv_unseen_pv(now->origin)
			 ? lvwc_job_open_device(job, now->origin_device, true, &origin)
			 : lvwc_job_open_lv(job, now->origin, true, &origin));
	return lvwc_image_write_back_sample(job->ctx, &image, origin);
}

/* The end of a cachevol is far from the entries, which a failed instance may still commit. */
static int rewrite_end_of_cache(struct lvwc_job *job)
{
	LVWC_AUTO(lvwc_volume_release) struct lvwc_volume *cache = NULL;
	const struct lvwc_snapshot *now = &job->snapshot;
	char block[4096];
	uint64_t offset;

	if (now->instance.line.mode == LVWC_MODE_PMEM || now->cache_device->read_only ||
	    now->cache_device->suspended)
		return 0;
	LVWC_TRY(lvwc_job_open_device(job, now->cache_device, true, &cache));
	offset = lvwc_volume_bytes(cache) - sizeof(block);
	LVWC_TRY(lvwc_volume_read(cache, offset, block, sizeof(block)));
	LVWC_TRY(lvwc_volume_write(cache, offset, block, sizeof(block)));
	return lvwc_volume_sync(cache);
}

static int fail_still_broken(struct lvwc_job *job, int rc, dev_t side)
{
	char devices[LVWC_DEVICE_LIST_SIZE] = "";

	if (rc == -EINTR || rc == -ENOMEM)
		return rc;
	lvwc_list_pvs_under(side, " or ", devices);
	return lvwc_fail(job->ctx, -EIO,
			 "%s still takes no writes (%s), so the cache of %s stays failed, with its "
			 "data kept. Repair that device and run this again; "
			 "with --force, the volume takes writes until the next error",
			 devices, lvwc_ctx_error(job->ctx), job->snapshot.volume);
}

int lvwc_prove_repair(struct lvwc_job *job, const struct lvwc_step *step)
{
	const struct lvwc_snapshot *now = &job->snapshot;
	struct lvwc_instance instance;
	int rc = lvwc_dm_instance(job->ctx, now->device, &instance);

	(void)step;
	/* Only a failed instance that has come to rest leaves both devices alone meanwhile. */
	if (rc <= 0 || !instance.status.error || instance.status.writeback_blocks)
		return LVWC_MIN(rc, 0);
	if ((rc = write_to_origin(job)) < 0)
		return fail_still_broken(job, rc, instance.line.origin);
	if ((rc = rewrite_end_of_cache(job)) < 0)
		return fail_still_broken(job, rc, instance.line.cache);
	return 0;
}
