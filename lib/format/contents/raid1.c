/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "format/contents/raid1.h"

#include <endian.h>

#include "format/contents/volume_io.h"
#include "format/segment/legs.h"

#define RAID_MAGIC 0x64526D44U

/* The start of what dm-raid keeps in each _rmeta LV, little-endian. */
struct raid_superblock {
	uint32_t magic;
	uint32_t features;
	uint32_t leg_count;
	uint32_t position;
	uint64_t events;
	uint64_t failed_legs;     /* a bit for each position */
	uint64_t recovery_offset; /* all ones unless this leg is being rebuilt */
};

static bool read_leg(const struct lvwc_leg *leg, struct raid_superblock *superblock)
{
	LVWC_AUTO(lvwc_volume_release) struct lvwc_volume *volume = NULL;

	return lvwc_lv_is_linear_or_striped(leg->image) &&
	       !lvwc_lv_unseen_or_flagged_pv(leg->image) &&
	       !lvwc_lv_has_flag(leg->image, "REBUILD") &&
	       lvwc_volume_open_lv(leg->meta, false, &volume) == 0 &&
	       lvwc_volume_read(volume, 0, superblock, sizeof(*superblock)) == 0 &&
	       le32toh(superblock->magic) == RAID_MAGIC;
}

uint64_t lvwc_raid1_legs_in_sync(const struct lvwc_lv *lv)
{
	struct raid_superblock superblocks[LVWC_MAX_MIRROR_LEGS] = { 0 };
	struct raid_superblock newest = { 0 };
	struct lvwc_leg leg;
	uint64_t legs = 0;

	for (unsigned i = 0; lvwc_mirror_leg(lv, i, &leg); i++) {
		if (!read_leg(&leg, &superblocks[i]))
			continue;
		legs |= LVWC_LEG_BIT(i);
		if (le64toh(superblocks[i].events) >= le64toh(newest.events))
			newest = superblocks[i];
	}
	for (unsigned i = 0; i < LVWC_MAX_MIRROR_LEGS; i++) {
		const struct raid_superblock *own = &superblocks[i];

		if (le64toh(own->events) + 1 < le64toh(newest.events) ||
		    own->recovery_offset != UINT64_MAX ||
		    le32toh(own->position) >= LVWC_MAX_MIRROR_LEGS ||
		    le64toh(newest.failed_legs) & LVWC_LEG_BIT(le32toh(own->position)))
			legs &= ~LVWC_LEG_BIT(i);
	}
	return legs;
}

int lvwc_raid1_current_leg(const struct lvwc_lv *lv, const struct lvwc_lv **out)
{
	const uint64_t legs = lvwc_raid1_legs_in_sync(lv);
	struct lvwc_leg leg;

	/* After a crash the legs may differ, and the kernel then trusts the first good one. */
	if (!legs || !lvwc_mirror_leg(lv, (unsigned)__builtin_ctzll(legs), &leg))
		return lvwc_fail(lv->vg->ctx, -ENODEV,
				 "no leg of the mirror %s/%s is present, readable and in sync; "
				 "bring its PVs back",
				 lv->vg->name, lv->name);
	*out = leg.image;
	return 0;
}
