/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "dm/control.h"

#include <fcntl.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "core/files.h"
#include "dm/query.h"
#include "system/device/dm_task.h"

#define KERNEL_RECORD_SIZE 8192

int lvwc_dm_create(struct lvwc_ctx *ctx, const struct lvwc_mapping *mapping,
		   struct lvwc_dm_device *out)
{
	LVWC_AUTO(lvwc_task_release) struct dm_task *task = NULL;
	int rc = lvwc_dm_find_uuid(ctx, mapping->uuid, out);

	if (rc < 0 || out->exists)
		return rc;
	task = lvwc_task_new(DM_DEVICE_CREATE, NULL);
	if (task &&
	    !(dm_task_set_name(task, mapping->name) && dm_task_set_uuid(task, mapping->uuid)))
		lvwc_task_release(&task);
	/* Whatever major number is named, the driver uses its own. */
	if (task && mapping->minor >= 0)
		dm_task_set_major_minor(task, 1, mapping->minor, 1);
	rc = lvwc_task_run(ctx, task, "create", mapping->name);
	return rc < 0 ? rc : lvwc_dm_find_uuid(ctx, mapping->uuid, out);
}

/* A refused table gives only an errno. The reason goes to the kernel's log. */
static void add_kernel_reason(struct lvwc_ctx *ctx, int log, dev_t device)
{
	const struct lvwc_words prefix =
		lvwc_words("device-mapper: table: %u:%u: ", major(device), minor(device));
	char record[KERNEL_RECORD_SIZE];
	ssize_t length;

	while ((length = read(log, record, sizeof(record) - 1)) > 0) {
		const char *reason;

		record[length] = '\0';
		reason = strstr(record, prefix.text);
		if (!reason)
			continue;
		reason += strlen(prefix.text);
		lvwc_append(ctx->error, sizeof(ctx->error), "; the kernel says \"%.*s\"",
			    (int)strcspn(reason, "\n"), reason);
	}
}

int lvwc_dm_load(struct lvwc_ctx *ctx, const struct lvwc_dm_device *device,
		 const struct lvwc_dm_table *table, bool read_only)
{
	LVWC_AUTO(lvwc_task_release) struct dm_task *task = lvwc_task_new(DM_DEVICE_RELOAD, device);
	LVWC_AUTO(lvwc_fd_release) int log = -1;
	int rc;

	for (size_t i = 0; task && i < table->count; i++) {
		const struct lvwc_dm_target *target = &table->targets[i];

		if (!dm_task_add_target(task, target->start, target->sectors, target->type,
					target->arguments))
			lvwc_task_release(&task);
	}
	if (task && read_only)
		dm_task_set_ro(task);
	/* No file is opened while a device is suspended. */
	if (!ctx->holding_messages)
		log = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (log >= 0)
		lseek(log, 0, SEEK_END);
	rc = lvwc_task_run(ctx, task, "load a table into", device->name);
	if (rc < 0 && log >= 0)
		add_kernel_reason(ctx, log, device->number);
	return rc;
}

int lvwc_dm_clear(struct lvwc_ctx *ctx, const struct lvwc_dm_device *device)
{
	LVWC_AUTO(lvwc_task_release) struct dm_task *task = lvwc_task_new(DM_DEVICE_CLEAR, device);

	return lvwc_task_run(ctx, task, "drop the loaded table of", device->name);
}

int lvwc_dm_suspend(struct lvwc_ctx *ctx, const struct lvwc_dm_device *device)
{
	LVWC_AUTO(lvwc_task_release)
	struct dm_task *task = lvwc_task_new(DM_DEVICE_SUSPEND, device);

	if (task)
		dm_task_skip_lockfs(task);
	return lvwc_task_run(ctx, task, "suspend", device->name);
}

int lvwc_dm_resume(struct lvwc_udev *udev, const struct lvwc_dm_device *device,
		   const struct lvwc_mapping *mapping)
{
	LVWC_AUTO(lvwc_task_release) struct dm_task *task = lvwc_task_new(DM_DEVICE_RESUME, device);

	if (task) {
		dm_task_skip_lockfs(task);
		dm_task_set_read_ahead(task, mapping->read_ahead,
				       mapping->read_ahead_is_minimum ? DM_READ_AHEAD_MINIMUM_FLAG
								      : 0);
		if (!lvwc_udev_tag(udev, task, mapping->udev_flags))
			lvwc_task_release(&task);
	}
	return lvwc_task_run(udev->ctx, task, "resume", device->name);
}

int lvwc_dm_message(struct lvwc_ctx *ctx, const struct lvwc_dm_device *device, const char *message)
{
	LVWC_AUTO(lvwc_task_release)
	struct dm_task *task = lvwc_task_new(DM_DEVICE_TARGET_MSG, device);
	char verb[64];

	if (task && !dm_task_set_message(task, message))
		lvwc_task_release(&task);
	lvwc_format(verb, sizeof(verb), "send \"%s\" to", message);
	return lvwc_task_run(ctx, task, verb, device->name);
}

int lvwc_dm_rename(struct lvwc_udev *udev, const struct lvwc_dm_device *device,
		   const struct lvwc_mapping *mapping)
{
	LVWC_AUTO(lvwc_task_release) struct dm_task *task = lvwc_task_new(DM_DEVICE_RENAME, device);

	if (task && !(dm_task_set_newname(task, mapping->name) &&
		      lvwc_udev_tag(udev, task, mapping->udev_flags)))
		lvwc_task_release(&task);
	return lvwc_task_run(udev->ctx, task, "rename", device->name);
}

int lvwc_dm_remove(struct lvwc_udev *udev, const struct lvwc_dm_device *device, uint16_t udev_flags)
{
	LVWC_AUTO(lvwc_task_release) struct dm_task *task = lvwc_task_new(DM_DEVICE_REMOVE, device);

	if (task && !(dm_task_retry_remove(task) && lvwc_udev_tag(udev, task, udev_flags)))
		lvwc_task_release(&task);
	return lvwc_task_run(udev->ctx, task, "remove", device->name);
}

int lvwc_dm_remove_stack(struct lvwc_udev *udev, const struct lvwc_vg *vg,
			 const struct lvwc_dm_device *device, uint16_t udev_flags)
{
	LVWC_AUTO(lvwc_task_release) struct dm_task *task = lvwc_task_new(DM_DEVICE_DEPS, device);
	const struct dm_deps *below = NULL;
	int rc;

	if (task && !device->live_table)
		dm_task_query_inactive_table(task);
	LVWC_TRY(lvwc_task_run(udev->ctx, task, "look beneath", device->name));
	if (device->live_table || device->inactive_table)
		below = dm_task_get_deps(task);
	rc = lvwc_dm_remove(udev, device, udev_flags);
	for (uint32_t i = 0; rc == 0 && below && i < below->count; i++) {
		struct lvwc_dm_device lower;
		char id[LVWC_ID_SIZE];

		rc = lvwc_dm_find_number(udev->ctx, (dev_t)below->device[i], &lower);
		if (rc == 0 && lower.exists && lvwc_uuid_lv_id(vg, lower.uuid, id) &&
		    lower.open_count == 0)
			rc = lvwc_dm_remove_stack(udev, vg, &lower, LVWC_UDEV_HIDDEN);
	}
	return rc;
}
