/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A --cachedevice that is not in the volume group yet. */
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "convert/order.h"
#include "probe/probe.h"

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
	return pv ? 0 : check_blank(job, device);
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
