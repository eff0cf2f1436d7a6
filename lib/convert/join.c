/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A --cachedevice that is not in the volume group yet. */
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "cache_format/history.h"
#include "cache_format/stray_cache.h"
#include "contents/signatures.h"
#include "convert/order.h"
#include "device/sysfs.h"
#include "lvm/config.h"
#include "metadata/label_scan.h"

/* What lvm keeps for the label and the metadata, by default. */
#define PV_OVERHEAD LVWC_MIB

static int check_blank(struct lvwc_job *job, const struct lvwc_device *device)
{
	LVWC_AUTO(lvwc_volume_release) struct lvwc_volume *volume = NULL;
	struct lvwc_contents contents = { 0 };
	int fd = open(device->path, O_RDONLY | O_EXCL | O_DIRECT | O_CLOEXEC);
	int rc;

	if (fd < 0)
		return lvwc_fail_errno(job->ctx, "cannot use %s as a cache device", device->path);
	rc = lvwc_volume_open_fd(job->ctx, device->path, fd, &volume);
	if (rc == 0)
		rc = lvwc_probe_contents(job->ctx, volume, device->sector_size, &contents);
	if (rc < 0 || !contents.signatures[0])
		return rc;
	return lvwc_fail(job->ctx, -EEXIST,
			 "%s is not in the volume group %s, and holds %s; if that may go, erase it "
			 "with \"wipefs -a %s\"",
			 device->path, job->state.vg->name, contents.signatures, device->path);
}

static int check_no_stray_cache(struct lvwc_job *job, const struct lvwc_device *device)
{
	struct lvwc_removed_volume removed;
	struct lvwc_stray_cache cache;
	int rc = lvwc_probe_stray_cache(job->ctx, device->number, &cache);

	if (rc == -EINTR || (rc == 0 && cache.dirty_blocks == 0))
		return rc;
	if (rc == 0 && cache.made_by_lvm &&
	    lvwc_past_device_cache_was_removed(job->state.vg, device, cache.start_sector,
					       &removed)) {
		lvwc_remark(job, LVWC_LOG_WARNING,
			    "%s still holds cached writes of an earlier %s, which was removed; "
			    "attaching erases them",
			    device->path, removed.name);
		return 0;
	}
	if (rc == 0)
		rc = lvwc_fail(job->ctx, -ENOTEMPTY,
			       "%s holds a writecache, at sector %" PRIu64 ", with %" PRIu64
			       " blocks that never reached their volume; %s",
			       cache.device, cache.start_sector, cache.dirty_blocks,
			       cache.made_by_lvm ? "vgcfgrestore can attach it there again"
						 : "set it up again with dmsetup and flush it");
	if (!job->options.discard_cached_writes)
		return lvwc_fail(job->ctx, rc,
				 "%s. To erase it anyway, add --discard-cached-writes",
				 job->ctx->error);
	lvwc_remark(job, LVWC_LOG_WARNING, "the cached writes on %s will be lost", device->path);
	return 0;
}

/* The sector size of all the VG's PVs, or 0 when they differ: vgextend then takes any. */
static unsigned common_sector_size(const struct lvwc_vg *vg)
{
	unsigned size = 0;

	for (const struct lvwc_pv *pv = vg->pvs; pv < vg->pvs + vg->pv_count; pv++) {
		if (pv->device && size && pv->device->sector_size != size)
			return 0;
		if (pv->device)
			size = pv->device->sector_size;
	}
	return size;
}

static int check_sector_size(struct lvwc_job *job, const struct lvwc_device *device)
{
	unsigned size = common_sector_size(job->state.vg);

	if (!size || size == device->sector_size ||
	    lvwc_config_bool(job->ctx, "devices/allow_mixed_block_sizes", false))
		return 0;
	return lvwc_fail(job->ctx, -EOPNOTSUPP,
			 "%s has sectors of %u bytes and the PVs of %s have %u, so LVM would not "
			 "add it; use another device, or add --config "
			 "devices/allow_mixed_block_sizes=1",
			 device->path, device->sector_size, job->state.vg->name, size);
}

static const struct lvwc_device *find_pv(struct lvwc_ctx *ctx, dev_t number)
{
	const struct lvwc_device *const *devices;
	size_t count = 0;

	if (lvwc_scan_devices(ctx, &devices, &count) < 0)
		return NULL;
	for (size_t i = 0; i < count; i++)
		if (devices[i]->number == number && devices[i]->pv_id[0])
			return devices[i];
	return NULL;
}

int lvwc_outside_device(struct lvwc_job *job, const char *path, struct lvwc_source *out)
{
	const struct lvwc_vg *vg = job->state.vg;
	struct lvwc_device *device = dm_pool_zalloc(vg->pool, sizeof(*device));
	const struct lvwc_device *pv;
	uint64_t sectors = 0;
	uint64_t sector_size = LVWC_SECTOR;
	struct stat node;
	int rc;

	if (!device)
		return lvwc_fail_memory(job->ctx);
	if (stat(path, &node) < 0)
		return lvwc_fail_errno(job->ctx, "cannot use %s as a cache device", path);
	if (!S_ISBLK(node.st_mode))
		return lvwc_fail(job->ctx, -ENOTBLK, "the cache device %s is not a block device",
				 path);
	pv = find_pv(job->ctx, node.st_rdev);
	if (pv && pv->vg_name[0])
		return lvwc_fail(job->ctx, -EXDEV,
				 "%s belongs to the volume group %s; a cache must be in that of %s",
				 path, pv->vg_name, job->volume);
	lvwc_sysfs_u64(node.st_rdev, "size", &sectors);
	lvwc_sysfs_u64(node.st_rdev, "queue/logical_block_size", &sector_size);
	*device = pv ? *pv
		     : (struct lvwc_device){ .path = path,
					     .number = node.st_rdev,
					     .size_bytes = sectors * LVWC_SECTOR,
					     .sector_size = (unsigned)sector_size };
	*out = (struct lvwc_source){ .device = device };
	out->all_extents = (device->size_bytes - LVWC_MIN(device->size_bytes, PV_OVERHEAD)) /
			   LVWC_SECTOR / vg->extent_sectors;
	out->free_extents = out->all_extents;
	rc = pv ? 0 : check_blank(job, device);
	if (rc == 0)
		rc = check_sector_size(job, device);
	return rc < 0 ? rc : check_no_stray_cache(job, device);
}

int lvwc_plan_join(struct lvwc_job *job, const struct lvwc_device *device)
{
	const char *vg_name = job->state.vg->name;
	/* No -y: lvm then refuses any signature that has appeared since we looked. */
	const char *const args[] = { "vgextend", vg_name, device->path, NULL };

	lvwc_ask(job, "Add %s to the volume group %s?", device->path, vg_name);
	if (!job->preview && job->joined_count < LVWC_COUNT(job->joined)) {
		struct lvwc_joined *joined = &job->joined[job->joined_count++];

		lvwc_format(joined->path, sizeof(joined->path), "%s", device->path);
		joined->number = device->number;
		joined->was_blank = !device->pv_id[0];
	}
	return lvwc_add_lvm(job, args);
}
