/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "execute/verify.h"

#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "dm/verify.h"
#include "plan/recovery.h"
#include "system/device/stack.h"
#include "system/device/sysfs.h"

static bool is_image_of(const struct lvwc_vg *vg, const char *path)
{
	struct stat file;
	struct stat image;

	if (stat(path, &file) < 0)
		return false;
	for (const struct lvwc_pv *pv = vg->pvs; pv < vg->pvs + vg->pv_count; pv++)
		if (pv->device && stat(pv->device->path, &image) == 0 &&
		    image.st_dev == file.st_dev && image.st_ino == file.st_ino)
			return true;
	return false;
}

static bool lies_on_our_image(const struct lvwc_vg *vg, dev_t device)
{
	char path[PATH_MAX];

	lvwc_foreach_device(at, LVWC_STACK_OF, device)
		if (lvwc_sysfs_text(at.device, "loop/backing_file", path, sizeof(path)) == 0 &&
		    is_image_of(vg, path))
			return true;
	return false;
}

/* A copy of a running VG is harmless. The very file that one runs on is not. */
static bool maps_the_volume(const struct lvwc_snapshot *now, dev_t device)
{
	char uuid[LVWC_UUID_SIZE];
	char id[LVWC_ID_SIZE];

	if (lvwc_sysfs_text(device, "dm/uuid", uuid, sizeof(uuid)) < 0)
		return false;
	if (now->vg->on_images)
		return lies_on_our_image(now->vg, device);
	return lvwc_uuid_lv_id(now->vg, uuid, id) && strcmp(id, now->lv->id) == 0;
}

/* Where we may not ask device-mapper, sysfs still tells whether the volume is really inactive. */
static int verify_unmapped(const struct lvwc_snapshot *now)
{
	const char *remedy = now->vg->on_images
				     ? "name the loop devices, not their files"
				     : "leave out --driverloaded n and global/activation=0";

	lvwc_foreach_device(at, LVWC_EVERY_DEVICE, 0)
		if (maps_the_volume(now, at.device))
			return lvwc_fail(now->ctx, -EBUSY, "%s is in use through device-mapper: %s",
					 now->volume, remedy);
	return 0;
}

/* A closed linear or striped device is mapped anew from the metadata before it is used. */
static int verify_layer(const struct lvwc_lv *lv, const struct lvwc_dm_device *device)
{
	return lvwc_lv_is_linear_or_striped(lv) && device->open_count == 0
		       ? 0
		       : lvwc_verify_extents(lv, device);
}

static bool has_visible_pv(const struct lvwc_lv *lv)
{
	for (const struct lvwc_pv *pv = lv->vg->pvs; pv < lv->vg->pvs + lv->vg->pv_count; pv++)
		if (pv->device && lvwc_lv_uses_pv(lv, pv))
			return true;
	return false;
}

static bool is_of_a_known_kind(const struct lvwc_lv *lv)
{
	return lvwc_lv_is_linear_or_striped(lv) || lvwc_starts_with(lvwc_lv_type(lv), "raid");
}

/* The other visible LVs in the snapshot are those that may become the cachevol, or be removed. */
static int verify_other_lvs(const struct lvwc_snapshot *now)
{
	for (const struct lvwc_mapped *at = now->mapped; at; at = at->next) {
		const struct lvwc_lv *lv = lvwc_uuid_lv(now->vg, at->dm.uuid);

		if (lv && lv != now->lv && lvwc_lv_has_flag(lv, "VISIBLE") &&
		    is_of_a_known_kind(lv) && !lvwc_name_is_of_no_lv(now->vg, at->dm.name))
			LVWC_TRY(lvwc_verify_extents(lv, &at->dm));
	}
	return 0;
}

static int verify_volume(const struct lvwc_snapshot *now)
{
	const struct lvwc_lv *origin = lvwc_origin_or_self(now);

	if (!now->has_kernel)
		return verify_unmapped(now);
	LVWC_TRY(lvwc_verify_sole_user(now->ctx, now->cache_device, now->device));
	if (now->cached)
		LVWC_TRY(verify_layer(now->cachevol, now->cache_device));
	if (!now->active)
		return now->cached ? verify_layer(origin, now->origin_device) : 0;
	if (!has_visible_pv(now->lv))
		return lvwc_fail(
			now->ctx, -ENODEV,
			"%s is active, but none of its PVs can be seen, so it may belong to "
			"another copy of %s; make them visible, or name them with --devices",
			now->device->name, now->vg->name);
	if (now->running && !now->origin_device->exists)
		return lvwc_fail(now->ctx, -ESTALE,
				 "%s runs a cache whose origin is no LV, so LVM did not make it; "
				 "see \"dmsetup table %s\"",
				 now->device->name, now->device->name);
	if (now->running && !now->cache_is_live)
		LVWC_TRY(lvwc_verify_cache_device(now->vg, now->instance.line.cache));
	/* The planners refuse any other kind of LV, with a better reason. */
	if (!now->cached && !now->running && !is_of_a_known_kind(origin))
		return 0;
	return lvwc_verify_extents(origin, now->running ? now->origin_device : now->device);
}

int lvwc_verify_snapshot(const struct lvwc_snapshot *now)
{
	if (now->lv)
		LVWC_TRY(verify_volume(now));
	return verify_other_lvs(now);
}
