/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "service/obstacles.h"

#include <string.h>

#include "dm/query.h"
#include "system/device/presence.h"
#include "system/device/stack.h"
#include "system/device/sysfs.h"
#include "system/lvm/config.h"

/* SCSI calls a disk that works "running", and NVMe "live". Other devices have no such state. */
static bool has_offline_disk(dev_t origin)
{
	lvwc_foreach_device(at, LVWC_STACK_OF, origin) {
		struct lvwc_attribute state = lvwc_sysfs_string(at.device, "device/state");

		if (state.text[0] && strcmp(state.text, "running") != 0 &&
		    strcmp(state.text, "live") != 0)
			return true;
	}
	return false;
}

int lvwc_check_may_sort(struct lvwc_ctx *ctx, const struct lvwc_dm_device *device,
			const struct lvwc_instance *instance, bool has_failed)
{
	const struct lvwc_table_line *line = &instance->line;

	if (instance->status.error || has_failed)
		return lvwc_fail(ctx, -EIO,
				 "its cache has met an I/O error; once the disk is repaired, "
				 "restart this service");
	if (line->mode != LVWC_MODE_PMEM)
		return lvwc_fail(ctx, -EOPNOTSUPP,
				 "in ssd mode, sorting would hold writes for seconds");
	if (has_offline_disk(line->origin))
		return lvwc_fail(ctx, -ENODEV, "a disk of its origin is offline");
	if (lvwc_device_is_dead(line->origin) || lvwc_device_is_dead(line->cache))
		return lvwc_fail(ctx, -ENODEV, "a device beneath it is gone");
	if (device->inactive_table || lvwc_stack_is_suspended(device->number))
		return lvwc_fail(ctx, -EBUSY, "it is suspended, or has a second table loaded");
	if (lvwc_instance_is_emptying(ctx, instance))
		return lvwc_fail(ctx, -EBUSY, "it is draining");
	return 0;
}

/*
 * Older kernels send a write with forced unit access past the scheduler, and then starve reads
 * in a deep queue. Newer ones sort it, but more slowly. A disk without a cache never sees it.
 */
bool lvwc_forces_writes(const struct lvwc_instance *instance)
{
	return !instance->line.settings.given[LVWC_SETTING_NOFUA] &&
	       strcmp(lvwc_sysfs_string(instance->line.origin, "queue/write_cache").text,
		      "write through") != 0;
}

int lvwc_check_may_deepen(struct lvwc_ctx *ctx, const struct lvwc_instance *instance,
			  const struct lvwc_queues *queues)
{
	const struct lvwc_settings *settings = &instance->line.settings;

	if (settings->value[LVWC_SETTING_WRITEBACK_JOBS])
		return lvwc_fail(ctx, -EPERM, "writeback_jobs limits its queue");
	if (settings->given[LVWC_SETTING_FUA] && lvwc_forces_writes(instance))
		return lvwc_fail(ctx, -EPERM, "fua=1 is stored for it");
	if (!lvwc_config_bool(ctx, "global/prioritise_write_locks", true))
		return lvwc_fail(ctx, -EPERM,
				 "with global/prioritise_write_locks=0, a command that waits for "
				 "the volume group cannot be seen");
	return lvwc_queues_check_unshared(ctx, queues);
}
