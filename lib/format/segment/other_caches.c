/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "format/segment/other_caches.h"

#include <string.h>

#include "format/segment/table_line.h"
#include "system/device/dm_task.h"
#include "system/device/stack.h"
#include "system/device/sysfs.h"

bool lvwc_device_is_lvms(dev_t device)
{
	return lvwc_starts_with(lvwc_sysfs_string(device, "dm/uuid").text, "LVM-");
}

/* Gives 1 if the mapping has a writecache whose cache lies on the device. */
static int caches_on(struct lvwc_ctx *ctx, const struct lvwc_dm_device *mapping, dev_t device)
{
	LVWC_AUTO(lvwc_dm_table_release) struct lvwc_dm_table table = { 0 };
	int rc = lvwc_dm_table_read(ctx, mapping, LVWC_TABLE_LIVE, &table);
	struct lvwc_table_line line;

	if (rc < 0)
		return rc == -ENXIO ? 0 : rc;
	for (size_t i = 0; i < table.count; i++) {
		if (strcmp(table.targets[i].type, "writecache") != 0)
			continue;
		LVWC_TRY(lvwc_table_line_parse(ctx, table.targets[i].arguments, &line));
		if (lvwc_stack_lies_on(line.cache, device))
			return 1;
	}
	return 0;
}

int lvwc_other_caches_on(struct lvwc_ctx *ctx, struct dm_pool *pool, dev_t device,
			 const char *const **names)
{
	LVWC_AUTO(lvwc_devices_release) struct lvwc_devices at = { .relation = LVWC_EVERY_DEVICE };
	struct lvwc_dm_device mapping = { 0 };
	const char **found = dm_pool_zalloc(pool, sizeof(*found));
	size_t count = 0;

	while (found && lvwc_devices_next(&at)) {
		const char **shorter = found;
		int rc;

		if (lvwc_sysfs_text(at.device, "dm/name", mapping.name, sizeof(mapping.name)) < 0 ||
		    lvwc_device_is_lvms(at.device) || !lvwc_stack_lies_on(at.device, device))
			continue;
		if ((rc = caches_on(ctx, &mapping, device)) < 0)
			return rc;
		if (rc == 0 || !(found = dm_pool_zalloc(pool, (count + 2) * sizeof(*found))))
			continue;
		memcpy(found, shorter, count * sizeof(*found));
		if (!(found[count++] = dm_pool_strdup(pool, mapping.name)))
			return lvwc_fail_memory(ctx);
	}
	if (at.error)
		return lvwc_fail_errno(ctx, "cannot list the block devices in /sys");
	*names = found;
	return found ? 0 : lvwc_fail_memory(ctx);
}
