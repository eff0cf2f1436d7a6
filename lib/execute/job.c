/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "execute/job.h"

#include <string.h>

#include "core/clock.h"
#include "core/files.h"
#include "dm/query.h"
#include "format/contents/raid1.h"
#include "format/metadata/import.h"

void lvwc_job_unlock(struct lvwc_job *job)
{
	lvwc_guardian_dismiss(&job->guardian);
	lvwc_udev_wait(&job->udev);
	lvwc_fd_release(&job->passes_excluded);
	if (job->snapshot.vg)
		lvwc_vg_unlock(job->snapshot.vg);
}

uint64_t lvwc_job_deadline(struct lvwc_job *job)
{
	if (job->request.options.timeout_ms && !job->deadline_ms)
		job->deadline_ms = lvwc_now_ms() + job->request.options.timeout_ms;
	return job->deadline_ms;
}

int lvwc_job_open_device(struct lvwc_job *job, const struct lvwc_dm_device *device, bool writable,
			 struct lvwc_volume **out)
{
	return lvwc_volume_open_fd(job->ctx, device->name, lvwc_dm_open(job->ctx, device, writable),
				   out);
}

int lvwc_job_open_lv(struct lvwc_job *job, const struct lvwc_lv *lv, bool writable,
		     struct lvwc_volume **out)
{
	struct lvwc_dm_device device = { 0 };

	if (lvwc_lv_is_linear_or_striped(lv))
		return lvwc_volume_open_lv(lv, writable, out);
	/* A step may have mapped it since the snapshot was taken. */
	if (job->snapshot.has_kernel)
		LVWC_TRY(lvwc_find_lv_device(lv, &device));
	if (!writable && !device.live_table && strcmp(lvwc_lv_type(lv), "raid1") == 0) {
		LVWC_TRY(lvwc_raid1_current_leg(lv, &lv));
		return lvwc_volume_open_lv(lv, false, out);
	}
	if (!device.live_table || device.suspended)
		return lvwc_fail(
			job->ctx, -ENXIO,
			"%s is of type %s, which only a running device-mapper device can reach%s",
			lvwc_full_name(lv), lvwc_lv_type(lv),
			lv->vg->on_images ? ": set up loop devices for the images" : "");
	return lvwc_job_open_device(job, &device, writable, out);
}

struct lvwc_image lvwc_job_image(const struct lvwc_job *job, const struct lvwc_settings *settings)
{
	return (struct lvwc_image){ .name = job->snapshot.volume,
				    .start_sector = settings->value[LVWC_SETTING_START_SECTOR] };
}

int lvwc_job_open_cache(struct lvwc_job *job, struct lvwc_image *image)
{
	const struct lvwc_snapshot *now = &job->snapshot;

	*image = lvwc_job_image(job, &now->settings);
	image->block_size = now->settings.block_size;
	image->origin_bytes = lvwc_lv_sectors(now->lv) * LVWC_SECTOR;
	image->cached = now->lv;
	/* A running cache can outlive the label of its PV. */
	if (now->cache_is_live && !now->cache_device->suspended && lvwc_lv_unseen_pv(now->cachevol))
		return lvwc_job_open_device(job, now->cache_device, false, &image->cache);
	return lvwc_job_open_lv(job, now->cachevol, false, &image->cache);
}

void lvwc_image_release(struct lvwc_image *image)
{
	lvwc_volume_release(&image->cache);
}

void lvwc_pair_release(struct lvwc_pair *pair)
{
	lvwc_image_release(&pair->image);
	lvwc_volume_release(&pair->origin);
}
