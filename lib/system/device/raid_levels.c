/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "system/device/raid_levels.h"

/* The copies of a chunk lie on neighbouring legs. */
static bool has_each_chunk(const struct lvwc_raid_set *set, size_t count)
{
	size_t near = set->near_copies ? set->near_copies : 2;
	size_t copies = near * LVWC_MAX(set->far_copies, 1);
	size_t first = 0;

	do {
		bool has_copy = false;

		for (size_t i = 0; i < copies; i++)
			has_copy |= set->is_whole[(first + i) % count];
		if (!has_copy)
			return false;
		first = (first + near) % count;
	} while (first != 0);
	return true;
}

bool lvwc_raid_survives(const char *level, const struct lvwc_raid_set *set)
{
	size_t count = LVWC_MIN(set->count, LVWC_MOST_LEGS);
	size_t lost = 0;

	for (size_t i = 0; i < count; i++)
		lost += !set->is_whole[i];
	if (lost == count)
		return false;
	if (lvwc_starts_with(level, "raid10"))
		return has_each_chunk(set, count);
	if (lvwc_starts_with(level, "raid1"))
		return true;
	if (lvwc_starts_with(level, "raid6"))
		return lost <= 2;
	return lost <= (lvwc_starts_with(level, "raid4") || lvwc_starts_with(level, "raid5"));
}

bool lvwc_raid_is_redundant(const char *level)
{
	return lvwc_starts_with(level, "raid") && !lvwc_starts_with(level, "raid0");
}
