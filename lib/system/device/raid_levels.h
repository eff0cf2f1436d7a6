/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How many legs, and which, each RAID level can do without. */
#pragma once

#include "core/util.h"

#define LVWC_MOST_LEGS 256

struct lvwc_raid_set {
	size_t count;
	unsigned near_copies; /* of raid10; 0 for LVM's layout, which has two */
	unsigned far_copies;
	bool is_whole[LVWC_MOST_LEGS];
};

/* `level` is as md, dm-raid or LVM spells it, such as "raid5_ls". Any other needs every leg. */
bool lvwc_raid_survives(const char *level, const struct lvwc_raid_set *set);

struct lvwc_raid_level {
	char text[16];
};

/* Whether it survives the loss of one leg. It takes any segment type of LVM, or level of md. */
bool lvwc_raid_is_redundant(const char *level);
