/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "system/device/array.h"

#include <string.h>

#include "system/device/raid_levels.h"
#include "system/device/stack.h"
#include "system/device/sysfs.h"

dev_t lvwc_array_holding(dev_t device)
{
	lvwc_foreach_device(upper, LVWC_HOLDERS_OF, device)
		if (lvwc_sysfs_string(upper.device, "md/array_state").text[0])
			return upper.device;
	return 0;
}

dev_t lvwc_array_above(dev_t device, dev_t *member)
{
	dev_t array = lvwc_array_holding(device);

	*member = device;
	lvwc_foreach_device(upper, LVWC_HOLDERS_OF, device)
		if (!array)
			array = lvwc_array_above(upper.device, member);
	return array;
}

bool lvwc_array_is_stopped(dev_t array)
{
	return strcmp(lvwc_sysfs_string(array, "md/array_state").text, "inactive") == 0;
}

static struct lvwc_attribute member_attribute(dev_t array, dev_t member, const char *name)
{
	const struct lvwc_path folder = lvwc_sysfs_target(member);

	return lvwc_sysfs_string(array,
				 lvwc_path("md/dev-%s/%s", basename(folder.text), name).text);
}

static bool find_slot(dev_t array, dev_t member, uint64_t *slot)
{
	return lvwc_parse_u64(member_attribute(array, member, "slot").text, slot);
}

enum lvwc_member_state lvwc_member_state(dev_t array, dev_t member)
{
	const struct lvwc_attribute state = member_attribute(array, member, "state");
	uint64_t slot;

	if (strstr(state.text, "faulty"))
		return LVWC_MEMBER_FAULTY;
	if (strstr(state.text, "in_sync"))
		return LVWC_MEMBER_IN_SYNC;
	return find_slot(array, member, &slot) ? LVWC_MEMBER_REBUILDING : LVWC_MEMBER_SPARE;
}

bool lvwc_array_survives(dev_t array, const dev_t *members, size_t count)
{
	const uint64_t layout = lvwc_sysfs_number(array, "md/layout");
	struct lvwc_raid_set set = { .count = lvwc_sysfs_number(array, "md/raid_disks"),
				     .near_copies = layout & 0xff,
				     .far_copies = (layout >> 8) & 0xff };
	uint64_t slot;

	for (size_t i = 0; i < count; i++)
		if (lvwc_member_state(array, members[i]) == LVWC_MEMBER_IN_SYNC &&
		    find_slot(array, members[i], &slot) && slot < LVWC_MOST_LEGS)
			set.is_whole[slot] = true;
	return lvwc_raid_survives(lvwc_sysfs_string(array, "md/level").text, &set);
}
