/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Whether the devices under a cachevol, the kernel and the RAM can carry the cache. */
#include <inttypes.h>

#include "activate/query.h"
#include "boot/boot_volume.h"
#include "boot/grub.h"
#include "cache_format/layout.h"
#include "cache_format/stray_cache.h"
#include "convert/checks.h"
#include "device/bad_sectors.h"
#include "device/media.h"
#include "device/ram.h"
#include "device/sysfs.h"

int lvwc_check_settings(struct lvwc_job *job, const struct lvwc_settings *settings,
			enum lvwc_mode mode, bool needs_target)
{
	struct lvwc_target_version version;
	int rc = job->state.kernel ? lvwc_dm_target_version(job->ctx, &version) : -ENOPKG;

	if (rc < 0 && needs_target && job->state.kernel)
		return rc;
	return lvwc_settings_validate(job->ctx, job->volume, settings, mode,
				      rc == 0 ? &version : NULL);
}

static int check_memory(struct lvwc_job *job, const struct lvwc_cachevol *cachevol, uint64_t blocks,
			uint32_t block_size)
{
	uint64_t needed = lvwc_index_bytes(blocks, cachevol->mode);
	struct lvwc_memory memory;
	uint64_t fits;
	int rc = lvwc_probe_memory(job->ctx, &memory);

	if (rc < 0)
		return rc;
	/* Changing a setting builds a second index beside the first. */
	fits = memory.available_bytes / 2 / lvwc_index_bytes(1, cachevol->mode) * block_size;
	fits -= fits % LVWC_MIB;
	if (needed > memory.available_bytes / 10 * 9 && !job->options.force)
		return lvwc_fail(
			job->ctx, -ENOMEM,
			"a cache of %s in blocks of %u bytes needs %s of RAM, and %s is "
			"available; a cache of %s would fit%s",
			lvwc_format_size(cachevol->sectors * LVWC_SECTOR).text, block_size,
			lvwc_format_size(needed).text,
			lvwc_format_size(memory.available_bytes).text, lvwc_format_size(fits).text,
			block_size < 4096 ? ", or eight times that with block_size=4096" : "");
	if (needed > memory.available_bytes / 2)
		lvwc_remark(job, LVWC_LOG_WARNING,
			    "the cache of %s takes %s of RAM, more than half of what is available, "
			    "and tuning it takes as much again for a moment",
			    job->volume, lvwc_format_size(needed).text);
	return 0;
}

static void warn_slow_mode(struct lvwc_job *job, const struct lvwc_device *device,
			   const struct lvwc_media *media)
{
	struct lvwc_stray_cache cache;
	char advice[256];

	if (lvwc_probe_stray_cache(job->ctx, media->pmem_disk, &cache) < 0 ||
	    (cache.dirty_blocks && !cache.made_by_lvm))
		lvwc_format(advice, sizeof(advice),
			    "Leave %s in that mode while it may hold another cache's writes",
			    media->namespace_name);
	else
		lvwc_format(advice, sizeof(advice),
			    "This gives it DAX, and erases it: ndctl create-namespace -f -e %s -m "
			    "fsdax",
			    media->namespace_name);
	lvwc_remark(job, LVWC_LOG_WARNING,
		    "%s is persistent memory in %s mode, so the cache runs in the slower ssd "
		    "mode. %s",
		    device->path, media->slow_mode, advice);
}

static int check_device(struct lvwc_job *job, const struct lvwc_cachevol *cachevol,
			const struct lvwc_device *device)
{
	struct lvwc_media media;
	int rc = lvwc_probe_media(job->ctx, device->number, &media);

	if (rc < 0)
		return rc;
	if (media.volatile_why[0] && !job->options.force)
		return lvwc_fail(
			job->ctx, -EOPNOTSUPP,
			"%s is %s: a reboot or power cut would lose the newest data of %s; "
			"if that is acceptable, add --force",
			device->path, media.volatile_why, job->volume);
	if (media.volatile_why[0])
		lvwc_remark(job, LVWC_LOG_WARNING,
			    "%s is %s: a reboot or power cut will lose the newest data of %s",
			    device->path, media.volatile_why, job->volume);
	if (cachevol->mode == LVWC_MODE_PMEM && !media.page_aligned)
		return lvwc_fail(
			job->ctx, -EOPNOTSUPP,
			"%s does not start and end on a page boundary, so the kernel cannot "
			"map it; partition it in whole MiB",
			device->path);
	if (cachevol->mode == LVWC_MODE_PMEM && media.asynchronous)
		return lvwc_fail(
			job->ctx, -EOPNOTSUPP,
			"%s is virtio-pmem, whose asynchronous DAX the kernel refuses for a "
			"cache; use another device, or a namespace in sector mode",
			device->path);
	if (media.slow_mode[0])
		warn_slow_mode(job, device, &media);
	if (media.dax && cachevol->lv && !lvwc_lv_is_linear_or_striped(cachevol->lv))
		lvwc_remark(job, LVWC_LOG_WARNING,
			    "%s is mirrored, and RAID has no DAX, so the cache runs in ssd mode",
			    lvwc_full_name(cachevol->lv));
	return 0;
}

static int check_stripe(struct lvwc_job *job, const struct lvwc_lv *lv,
			const struct lvwc_segment *run, const struct lvwc_stripe *stripe)
{
	const uint64_t page_sectors = (uint64_t)getpagesize() / LVWC_SECTOR;
	const struct lvwc_device *device = stripe->pv->device;
	uint64_t length = run->length / run->stripe_count;
	uint64_t bad = device ? lvwc_probe_bad_sectors(device->number, stripe->offset, length) : 0;

	if (bad)
		return lvwc_fail(job->ctx, -EIO,
				 "%s has %" PRIu64 " known bad sectors under %s; put the cachevol "
				 "elsewhere, or clear them with \"ndctl clear-errors\"",
				 device->path, bad, lvwc_full_name(lv));
	/* The kernel would round such an offset down, and write outside the LV. */
	if (device && lvwc_device_is_dax(device->number) &&
	    (stripe->offset | length | run->chunk) % page_sectors)
		return lvwc_fail(job->ctx, -EOPNOTSUPP,
				 "the extents of %s on %s are not aligned to %d KiB pages, as DAX "
				 "needs; make the PV and VG with LVM's default alignment",
				 lvwc_full_name(lv), device->path, getpagesize() / 1024);
	return 0;
}

static int check_extents(const struct lvwc_lv *lv, void *job)
{
	const struct lvwc_segment *runs;
	size_t count = 0;
	int rc = lvwc_lv_is_linear_or_striped(lv) ? lvwc_lv_segments(lv, &runs, &count) : 0;

	for (size_t i = 0; rc == 0 && i < count; i++)
		for (size_t j = 0; rc == 0 && j < runs[i].stripe_count; j++)
			rc = check_stripe(job, lv, &runs[i], &runs[i].stripes[j]);
	return rc;
}

int lvwc_check_cachevol_extents(struct lvwc_job *job, const struct lvwc_lv *lv)
{
	return lv->vg->on_images ? 0 : lvwc_lv_walk(lv, check_extents, job);
}

static void warn_unmirrored(struct lvwc_job *job, const struct lvwc_cachevol *cachevol)
{
	const struct lvwc_state *state = &job->state;
	const struct lvwc_lv *origin = state->cached ? state->origin : state->lv;
	const char *type = origin ? lvwc_lv_type(origin) : "";

	if (lvwc_starts_with(type, "raid") && !lvwc_starts_with(type, "raid0") &&
	    (!cachevol->lv || lvwc_lv_is_linear_or_striped(cachevol->lv)))
		lvwc_remark(
			job, LVWC_LOG_WARNING,
			"%s is redundant (%s) but its cache is not: one failed cache device loses "
			"its newest data. A raid1 cachevol avoids that",
			job->volume, type);
}

static void warn_boot(struct lvwc_job *job, const struct lvwc_cachevol *cachevol)
{
	dev_t *devices =
		dm_pool_alloc(job->state.vg->pool, (cachevol->device_count + 1) * sizeof(dev_t));

	if (!devices || job->warned_of_boot)
		return;
	job->warned_of_boot = true;
	for (size_t i = 0; i < cachevol->device_count; i++)
		devices[i] = cachevol->devices[i]->number;
	lvwc_probe_warn_boot(job->ctx, job->volume, job->state.holder.number, devices,
			     cachevol->device_count);
}

static int check_grub(struct lvwc_job *job)
{
	const struct lvwc_state *state = &job->state;
	struct lvwc_grub_use use;

	if (!state->lv || state->cached || job->made_origin)
		return 0;
	lvwc_probe_grub(state->lv, state->active ? state->holder.number : 0, &use);
	if (use.verdict == LVWC_GRUB_READS_IT && !job->options.force)
		return lvwc_fail(
			job->ctx, -EOPNOTSUPP,
			"%s %s, and GRUB cannot read a volume with a writecache, so the "
			"machine would not boot; move /boot to a volume of its own without "
			"a cache, or add --force",
			job->volume, use.evidence);
	if (use.verdict != LVWC_GRUB_NO_SIGN)
		lvwc_remark(job, LVWC_LOG_WARNING,
			    "%s %s. GRUB cannot read a volume with a writecache: if it boots from "
			    "this one, detach the cache before the next boot",
			    job->volume, use.evidence);
	return 0;
}

int lvwc_check_cache_media(struct lvwc_job *job, const struct lvwc_cachevol *cachevol,
			   const struct lvwc_settings *settings)
{
	uint64_t start = LVWC_MIN(settings->value[LVWC_SETTING_START_SECTOR], cachevol->sectors);
	uint64_t blocks = lvwc_image_block_count((cachevol->sectors - start) * LVWC_SECTOR,
						 settings->block_size);
	int rc = lvwc_check_settings(job, settings, cachevol->mode, true);

	if (rc == 0 && blocks == 0)
		rc = lvwc_fail(job->ctx, -ENOSPC, "%s/%s has no room for a single block%s",
			       job->state.vg->name, cachevol->name,
			       start ? " after start_sector" : "");
	if (rc == 0)
		warn_unmirrored(job, cachevol);
	if (rc < 0 || job->state.vg->on_images)
		return rc;
	for (size_t i = 0; rc == 0 && i < cachevol->device_count; i++) {
		const struct lvwc_device *device = cachevol->devices[i];

		if (device->sector_size > settings->block_size)
			return lvwc_fail(
				job->ctx, -EOPNOTSUPP,
				"%s has sectors of %u bytes, too large for the %u-byte "
				"sectors of %s; use another device%s",
				device->path, device->sector_size, settings->block_size,
				job->volume,
				job->state.cached
					? ""
					: ", or block_size=4096 if all its I/O is in 4 KiB");
		rc = check_device(job, cachevol, device);
	}
	if (rc == 0)
		rc = check_memory(job, cachevol, blocks, settings->block_size);
	if (rc == 0)
		rc = check_grub(job);
	if (rc == 0)
		warn_boot(job, cachevol);
	return rc;
}
