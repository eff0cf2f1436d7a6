/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "execute/prove_repair.h"

#include <errno.h>

#include "dm/query.h"
#include "format/cache/trial_writes.h"
#include "system/device/sides.h"

static int fail_still_broken(struct lvwc_job *job, int rc, dev_t side)
{
	char devices[LVWC_DEVICE_LIST_SIZE] = "";

	if (rc == 0 || rc == -EINTR || rc == -ENOMEM)
		return rc;
	lvwc_list_pvs_under(side, " or ", devices);
	return lvwc_fail(job->ctx, -EIO,
			 "%s still fails (%s), so the cache of %s stays as it is. Repair that "
			 "device and run this again; "
			 "with --force, the volume takes writes until the next error",
			 devices, lvwc_ctx_error(job->ctx), job->snapshot.volume);
}

static int try_origin(struct lvwc_job *job)
{
	LVWC_AUTO(lvwc_image_release) struct lvwc_image image = { 0 };
	LVWC_AUTO(lvwc_volume_release) struct lvwc_volume *origin = NULL;
	const struct lvwc_snapshot *now = &job->snapshot;
	const struct lvwc_volume *failed = NULL;
	int rc;

	if (now->origin_device->read_only)
		return 0;
	LVWC_TRY(lvwc_job_open_cache(job, &image));
	/* The metadata says where the origin is now, unless LVM no longer sees its PV. */
	rc = lvwc_lv_unseen_pv(now->origin)
		     ? lvwc_job_open_device(job, now->origin_device, true, &origin)
		     : lvwc_job_open_lv(job, now->origin, true, &origin);
	if (rc == 0)
		rc = lvwc_image_try_origin(job->ctx, &image, origin, &failed);
	return fail_still_broken(job, rc,
				 failed == image.cache ? now->instance.line.cache
						       : now->instance.line.origin);
}

/* In pmem mode the processor writes to the cache, and no request can fail. */
static int try_cache(struct lvwc_job *job)
{
	const struct lvwc_snapshot *now = &job->snapshot;
	LVWC_AUTO(lvwc_image_release)
	struct lvwc_image image = lvwc_job_image(job, &now->instance.line.settings);

	if (now->instance.line.mode == LVWC_MODE_PMEM || now->cache_device->read_only ||
	    now->cache_device->suspended)
		return 0;
	/* A cache that has returned is not mapped yet. */
	LVWC_TRY(now->cache_outage.is_dead
			 ? lvwc_job_open_lv(job, now->cachevol, true, &image.cache)
			 : lvwc_job_open_device(job, now->cache_device, true, &image.cache));
	return fail_still_broken(job, lvwc_image_try_cache(job->ctx, &image),
				 now->instance.line.cache);
}

int lvwc_prove_repair(struct lvwc_job *job, const struct lvwc_step *step)
{
	struct lvwc_instance instance;
	int rc = lvwc_dm_instance(job->ctx, job->snapshot.device, &instance);

	(void)step;
	/* Only a failed instance that has come to rest leaves both devices alone meanwhile. */
	if (rc <= 0 || !instance.status.error || instance.status.writeback_blocks)
		return LVWC_MIN(rc, 0);
	LVWC_TRY(try_origin(job));
	return try_cache(job);
}
