/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plan/cachevol/join_vg.h"

#include <string.h>

#include "plan/cachevol/give_back.h"
#include "plan/checks/cachevol.h"
#include "system/lvm/config.h"

uint64_t lvwc_extents_of_new_pv(const struct lvwc_vg *vg, const struct lvwc_device *device)
{
	return (device->size_bytes - LVWC_MIN(device->size_bytes, LVWC_PV_OVERHEAD)) / LVWC_SECTOR /
	       vg->extent_sectors;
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

int lvwc_check_joining(struct lvwc_round *round, const struct lvwc_named_device *named,
		       uint64_t *extents)
{
	const struct lvwc_device *device = &named->device;
	const struct lvwc_vg *vg = round->snapshot->vg;
	unsigned sector_size = common_sector_size(vg);

	if (device->vg_name[0])
		return lvwc_fail(
			round->ctx, -EXDEV,
			"%s belongs to the volume group %s; a cache must be in that of %s. "
			"To share a device among volume groups, give each of its caches "
			"with --partition",
			device->path, device->vg_name, round->volume);
	if (named->is_divided)
		return lvwc_fail(round->ctx, -EEXIST,
				 "%s %s; to cut one for %s in its free space, add --partition and "
				 "--cachesize",
				 device->path,
				 named->pv_words[0] ? named->pv_words : "has partitions",
				 round->volume);
	if (named->pv_words[0])
		return lvwc_fail(round->ctx, -EXDEV, "%s %s%s", device->path, named->pv_words,
				 strstr(named->contents.signatures, "LVM2_member")
					 ? ", but --devices, a filter or the devices file of LVM "
					   "hides it; name another device, or make this one visible"
					 : "; name another device, or a partition of this one");
	if (named->contents.signatures[0])
		return lvwc_fail(round->ctx, -EEXIST,
				 "%s is not in the volume group %s, and holds %s; if that may go, "
				 "erase it with \"wipefs -a %s\"",
				 device->path, vg->name, named->contents.signatures, device->path);
	if (sector_size && sector_size != device->sector_size &&
	    !lvwc_config_bool(round->ctx, "devices/allow_mixed_block_sizes", false))
		return lvwc_fail(round->ctx, -EOPNOTSUPP,
				 "%s has sectors of %u bytes and the PVs of %s have %u, so LVM "
				 "would not add it; use another device, or add --config "
				 "devices/allow_mixed_block_sizes=1",
				 device->path, device->sector_size, vg->name, sector_size);
	*extents = lvwc_extents_of_new_pv(vg, device);
	return lvwc_check_former_cache(round, device->path, &named->former);
}

int lvwc_plan_join(struct lvwc_round *round, const struct lvwc_device *device)
{
	/* Without -y, lvm refuses any signature that has appeared since we looked. */
	lvwc_add_lvm(round, LVWC_DO_VGEXTEND,
		     LVWC_ARGS("vgextend", round->snapshot->vg->name, device->path))
		->device = device;
	return LVWC_LOOK_AGAIN;
}

int lvwc_plan_leave(struct lvwc_round *round, const struct lvwc_past_step *join)
{
	const struct lvwc_vg *vg = round->snapshot->vg;
	const struct lvwc_device *device = &join->device;
	const struct lvwc_pv *pv = lvwc_vg_find_pv_on(vg, device->number);
	bool was_blank = !device->pv_id[0];

	if (pv && lvwc_pv_free_extents(vg, pv) == pv->pe_count)
		lvwc_add_vgreduce(round, vg->name, device, NULL);
	else if (!pv && was_blank &&
		 lvwc_journal_has_tried(round->journal, LVWC_DO_VGREDUCE, device->number) &&
		 !lvwc_journal_has_tried(round->journal, LVWC_DO_PVREMOVE, device->number))
		lvwc_add_pvremove(round, device, NULL);
	else
		return 0;
	return LVWC_LOOK_AGAIN;
}
