/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "format/segment/legs.h"

#include <string.h>

#include "system/lvm/config.h"

#define DEFAULT_REGION_KIB 2048
#define SUPERBLOCK_BYTES 8192 /* dm-raid's, and that of its bitmap */

bool lvwc_lv_is_mirror(const struct lvwc_lv *lv)
{
	return strcmp(lvwc_lv_type(lv), "raid1") == 0;
}

static struct lvwc_lv *named_lv(const struct lvwc_vg *vg, const struct dm_config_value *name)
{
	return name && name->type == DM_CFG_STRING ? lvwc_vg_find_lv(vg, name->v.str) : NULL;
}

bool lvwc_mirror_leg(const struct lvwc_lv *lv, unsigned index, struct lvwc_leg *out)
{
	const struct dm_config_value *name;

	if (!lvwc_lv_is_mirror(lv) || index >= LVWC_MAX_MIRROR_LEGS)
		return false;
	name = lvwc_node_get(lvwc_lv_first_segment(lv), "raids")->v;
	for (unsigned skipped = 0; name && skipped < 2 * index; skipped++)
		name = name->next;
	out->meta = named_lv(lv->vg, name);
	out->image = name ? named_lv(lv->vg, name->next) : NULL;
	return out->meta && out->image;
}

unsigned lvwc_mirror_count(const struct lvwc_lv *lv)
{
	struct lvwc_leg leg;
	unsigned count = 0;

	while (lvwc_mirror_leg(lv, count + 1, &leg))
		count++;
	return count;
}

uint64_t lvwc_legs_on(const struct lvwc_lv *lv, const struct lvwc_pv *pv)
{
	struct lvwc_leg leg;
	uint64_t legs = 0;

	for (unsigned i = 0; lvwc_mirror_leg(lv, i, &leg); i++)
		if (lvwc_lv_uses_pv(leg.meta, pv) || lvwc_lv_uses_pv(leg.image, pv))
			legs |= LVWC_LEG_BIT(i);
	return legs;
}

bool lvwc_mirror_is_half_made(const struct lvwc_lv *lv)
{
	struct lvwc_leg leg;

	for (unsigned i = 0; lvwc_mirror_leg(lv, i, &leg); i++)
		if (lvwc_lv_has_flag(leg.meta, "VISIBLE") &&
		    !lvwc_lv_has_flag(leg.image, "VISIBLE"))
			return true;
	return false;
}

bool lvwc_lv_is_given_up(const struct lvwc_lv *lv)
{
	return strcmp(lvwc_lv_type(lv), "error") == 0 && !lvwc_lv_has_flag(lv, "VISIBLE");
}

uint64_t lvwc_lost_legs(const struct lvwc_lv *lv)
{
	struct lvwc_leg leg;
	uint64_t legs = 0;

	for (unsigned i = 0; lvwc_mirror_leg(lv, i, &leg); i++)
		if (lvwc_lv_unseen_pv(leg.meta) || lvwc_lv_unseen_pv(leg.image) ||
		    lvwc_lv_is_given_up(leg.image))
			legs |= LVWC_LEG_BIT(i);
	return legs;
}

uint64_t lvwc_extents_of_leg(const struct lvwc_vg *vg, uint64_t extents)
{
	const uint64_t extent_bytes = vg->extent_sectors * LVWC_SECTOR;
	const int64_t region_kib =
		lvwc_config_int(vg->ctx, "activation/raid_region_size", DEFAULT_REGION_KIB);
	const uint64_t regions =
		extents * extent_bytes / LVWC_KIB / (uint64_t)LVWC_MAX(region_kib, 1);

	return extents + (SUPERBLOCK_BYTES + (regions + 7) / 8 + extent_bytes - 1) / extent_bytes;
}
