/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "system/device/encryption.h"

#include <string.h>

#include "system/device/backing.h"
#include "system/device/dm_task.h"
#include "system/device/sysfs.h"

bool lvwc_device_encrypts(dev_t device)
{
	LVWC_AUTO(lvwc_dm_table_release) struct lvwc_dm_table table = { 0 };
	const struct lvwc_attribute uuid = lvwc_sysfs_string(device, "dm/uuid");
	struct lvwc_ctx unheard = { 0 };
	struct lvwc_dm_device mapped = { 0 };

	/* LUKS on a drive that encrypts by itself has a linear table. */
	if (lvwc_starts_with(uuid.text, "CRYPT-LUKS"))
		return true;
	/* The status names the targets, and unlike the table it has no key in it. */
	if (lvwc_starts_with(uuid.text, "LVM-") ||
	    lvwc_sysfs_text(device, "dm/name", mapped.name, sizeof(mapped.name)) < 0 ||
	    lvwc_dm_table_read(&unheard, &mapped, LVWC_TABLE_STATUS, &table) < 0)
		return false;
	for (size_t i = 0; i < table.count; i++)
		if (strcmp(table.targets[i].type, "crypt") == 0)
			return true;
	return false;
}

static bool encrypts(dev_t device, void *data)
{
	(void)data;
	return lvwc_device_encrypts(device);
}

bool lvwc_is_partly_encrypted(dev_t device)
{
	return lvwc_backing_walk(device, encrypts, NULL);
}

bool lvwc_is_wholly_encrypted(dev_t device)
{
	dev_t lower = lvwc_stack_disk_of(device);
	bool has_member = false;

	if (lvwc_device_encrypts(device))
		return true;
	if (!lower)
		lower = lvwc_loop_backing(device);
	if (lower)
		return !lvwc_stack_lies_on(lower, device) && lvwc_is_wholly_encrypted(lower);
	lvwc_foreach_device(member, LVWC_MEMBERS_OF, device) {
		if (!lvwc_is_wholly_encrypted(member.device))
			return false;
		has_member = true;
	}
	return has_member;
}
