/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "probe/hidden_pv/upper_devices.h"

#include <string.h>

#include "system/device/stack.h"
#include "system/device/sysfs.h"

struct start {
	struct lvwc_extent wanted;
	bool found;
};

static void compare_start(struct lvwc_extent lower, void *data)
{
	struct start *start = data;

	start->found |= lower.device == start->wanted.device && lower.start == start->wanted.start;
}

static bool starts_one(enum lvwc_relation relation, struct start start)
{
	lvwc_foreach_device(upper, relation, start.wanted.device) {
		lvwc_stack_map((struct lvwc_extent){ upper.device, 0, 1 }, compare_start, &start);
		if (start.found)
			return true;
	}
	return false;
}

bool lvwc_offset_is_mapped(dev_t device, uint64_t offset)
{
	const struct start start = { .wanted = { device, offset / LVWC_SECTOR, 1 } };

	return starts_one(LVWC_PARTITIONS_OF, start) || starts_one(LVWC_HOLDERS_OF, start);
}

static bool has_data(dev_t device)
{
	return lvwc_sysfs_number(device, "size") > 0;
}

/* An md array that is assembled in part holds its members too, but has no size. */
bool lvwc_device_is_opened(dev_t device)
{
	lvwc_foreach_device(holder, LVWC_HOLDERS_OF, device)
		if (has_data(holder.device))
			return true;
	return false;
}

static bool has_uuid_prefix(dev_t device, const char *prefix)
{
	return lvwc_starts_with(lvwc_sysfs_string(device, "dm/uuid").text, prefix);
}

/* The inside of a pool or a RAID set shows in the volumes that are made of it. */
static bool is_lvm_layer(dev_t device)
{
	const struct lvwc_attribute uuid = lvwc_sysfs_string(device, "dm/uuid");

	return lvwc_starts_with(uuid.text, "LVM-") && strchr(uuid.text + strlen("LVM-"), '-');
}

/* Whether all that the lower device holds shows in this one: an array, a multipath or LVM's top. */
static bool stands_for(dev_t upper, dev_t lower)
{
	char text[sizeof("LVM-") + LVWC_ID_SIZE - 1]; /* up to the end of the VG's UUID */

	if (!has_data(upper))
		return false;
	if (lvwc_sysfs_text(upper, "md/level", text, sizeof(text)) == 0)
		return true;
	return lvwc_sysfs_text(upper, "dm/uuid", text, sizeof(text)) == 0 &&
	       (lvwc_starts_with(text, "mpath-") ||
		(lvwc_starts_with(text, "LVM-") && has_uuid_prefix(lower, text)));
}

bool lvwc_device_needs_no_search(dev_t device, const struct lvwc_vg *vg)
{
	const struct lvwc_words own = lvwc_words("LVM-%s", vg->id);

	if (is_lvm_layer(device))
		return true;
	lvwc_foreach_device(holder, LVWC_HOLDERS_OF, device)
		if (stands_for(holder.device, device))
			return true;
	/* LVM makes no PV of what lies on the VG's own volumes. */
	lvwc_foreach_device(at, LVWC_STACK_OF, device)
		if (has_uuid_prefix(at.device, own.text))
			return true;
	return false;
}

bool lvwc_lv_has_device(const struct lvwc_lv *lv)
{
	const struct lvwc_words uuid = lvwc_words("LVM-%s%s", lv->vg->id, lv->id);

	lvwc_foreach_device(at, LVWC_EVERY_DEVICE, 0)
		if (has_uuid_prefix(at.device, uuid.text) && !is_lvm_layer(at.device) &&
		    has_data(at.device))
			return true;
	return false;
}
