/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "dm/query.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "core/files.h"
#include "core/text.h"
#include "dm/mapping.h"
#include "dm/run_flags.h"
#include "system/device/bad_sectors.h"
#include "system/device/dm_task.h"
#include "system/device/sides.h"
#include "system/lvm/config.h"

int lvwc_dm_available(struct lvwc_ctx *ctx)
{
	LVWC_AUTO(lvwc_fd_release) int control = -1;

	if (!lvwc_config_allows_driver(ctx))
		return 0;
	/* Opening the node loads the driver. Where there is no node, libdevmapper makes one. */
	control = open("/dev/mapper/control", O_RDWR | O_CLOEXEC);
	if (control < 0 && errno != EACCES && access("/sys/class/misc/device-mapper", F_OK) < 0)
		return 0;
	if (geteuid() != 0)
		return lvwc_fail(ctx, -EACCES,
				 "only root may use device-mapper: run this with sudo");
	return 1;
}

static int describe(struct lvwc_ctx *ctx, struct dm_task *task, const char *what,
		    struct lvwc_dm_device *out)
{
	struct lvwc_dm_device found = { 0 };
	struct dm_info info = { 0 };
	int rc = lvwc_task_run(ctx, task, "look up", what);

	if (rc == 0 && dm_task_get_info(task, &info) && info.exists) {
		found.exists = true;
		found.suspended = info.suspended;
		found.live_table = info.live_table;
		found.inactive_table = info.inactive_table;
		found.read_only = info.read_only;
		found.open_count = info.open_count;
		found.number = makedev(info.major, info.minor);
		lvwc_format(found.name, sizeof(found.name), "%s", dm_task_get_name(task));
		lvwc_format(found.uuid, sizeof(found.uuid), "%s", dm_task_get_uuid(task));
	}
	*out = found;
	return rc;
}

int lvwc_dm_find_uuid(struct lvwc_ctx *ctx, const char *uuid, struct lvwc_dm_device *out)
{
	LVWC_AUTO(lvwc_task_release) struct dm_task *task = lvwc_task_new(DM_DEVICE_INFO, NULL);

	if (task && !dm_task_set_uuid(task, uuid))
		lvwc_task_release(&task);
	return describe(ctx, task, uuid, out);
}

int lvwc_dm_find_name(struct lvwc_ctx *ctx, const char *name, struct lvwc_dm_device *out)
{
	LVWC_AUTO(lvwc_task_release) struct dm_task *task = lvwc_task_new(DM_DEVICE_INFO, NULL);

	if (task && !dm_task_set_name(task, name))
		lvwc_task_release(&task);
	return describe(ctx, task, name, out);
}

int lvwc_dm_find_number(struct lvwc_ctx *ctx, dev_t number, struct lvwc_dm_device *out)
{
	LVWC_AUTO(lvwc_task_release) struct dm_task *task = lvwc_task_new(DM_DEVICE_INFO, NULL);

	if (task && !dm_is_dm_major(major(number))) {
		memset(out, 0, sizeof(*out));
		return 0;
	}
	if (task && !dm_task_set_major_minor(task, (int)major(number), (int)minor(number), 0))
		lvwc_task_release(&task);
	return describe(ctx, task, "a mapped device", out);
}

int lvwc_dm_walk(struct lvwc_ctx *ctx, int (*visit)(const char *name, dev_t number, void *data),
		 void *data)
{
	LVWC_AUTO(lvwc_task_release) struct dm_task *task = lvwc_task_new(DM_DEVICE_LIST, NULL);
	int rc = lvwc_task_run(ctx, task, "list", "the mapped devices");
	const struct dm_names *entry = rc < 0 ? NULL : dm_task_get_names(task);

	while (rc == 0 && entry && entry->dev) {
		rc = visit(entry->name, (dev_t)entry->dev, data);
		entry = entry->next ? (const void *)((const char *)entry + entry->next) : NULL;
	}
	return rc;
}

/* Gives 1 when the answer is one line of that target. The arguments last as long as the task. */
static int ask_target(struct lvwc_ctx *ctx, struct dm_task *task, const char *name,
		      const char *target, uint64_t *sectors, char **arguments)
{
	char *type = NULL;
	uint64_t start;
	int rc;

	/* Otherwise a thin pool commits its metadata to answer. */
	if (task)
		dm_task_no_flush(task);
	rc = lvwc_task_run(ctx, task, "ask the kernel about", name);
	if (rc < 0)
		return rc == -ENXIO ? 0 : rc;
	if (dm_get_next_target(task, NULL, &start, sectors, &type, arguments))
		return 0;
	return type && strcmp(type, target) == 0;
}

int lvwc_dm_instance(struct lvwc_ctx *ctx, const struct lvwc_dm_device *device,
		     struct lvwc_instance *out)
{
	LVWC_AUTO(lvwc_task_release) struct dm_task *table = lvwc_task_new(DM_DEVICE_TABLE, device);
	LVWC_AUTO(lvwc_task_release) struct dm_task *status = NULL;
	char *arguments = NULL;
	int rc = ask_target(ctx, table, device->name, "writecache", &out->sectors, &arguments);

	if (rc <= 0)
		return rc;
	LVWC_TRY(lvwc_table_line_parse(ctx, arguments, &out->line));
	status = lvwc_task_new(DM_DEVICE_STATUS, device);
	rc = ask_target(ctx, status, device->name, "writecache", &out->sectors, &arguments);
	if (rc <= 0)
		return rc;
	rc = lvwc_status_line_parse(ctx, arguments, &out->status);
	return rc < 0 ? rc : 1;
}

static int read_legs(struct lvwc_ctx *ctx, const char *name, const char *line,
		     struct lvwc_dm_legs *out)
{
	LVWC_AUTO(lvwc_pool_release) struct dm_pool *pool = dm_pool_create("raid", LVWC_KIB);
	struct dm_status_raid *raid;

	if (!pool)
		return lvwc_fail_memory(ctx);
	if (!dm_get_status_raid(pool, line, &raid))
		return lvwc_fail(ctx, -EBADMSG, "cannot read the status of %s: %s", name, line);
	out->sectors_to_sync =
		raid->total_regions - LVWC_MIN(raid->insync_regions, raid->total_regions);
	for (const char *leg = raid->dev_health; *leg && out->count < LVWC_MAX_MIRROR_LEGS; leg++) {
		const uint64_t bit = LVWC_LEG_BIT(out->count++);

		/* "D" has failed, and "-" was left out of the table. */
		if (*leg == 'D' || *leg == '-')
			out->failed |= bit;
		/* While the set as a whole is synchronised, no leg is "A", but each has every
		 * write. */
		else if (*leg == 'A' || !strchr(raid->dev_health, 'A'))
			out->in_sync |= bit;
	}
	return 0;
}

/* The table ends with two devices for each leg, of which the second has the data. */
static void find_images(char *table, struct lvwc_dm_legs *legs)
{
	char *blank;

	for (unsigned word = 2 * legs->count; word > 0 && (blank = strrchr(table, ' ')); word--) {
		if (word % 2 == 0)
			lvwc_parse_device(blank + 1, &legs->images[word / 2 - 1]);
		*blank = '\0';
	}
}

void lvwc_instance_failed_device(const struct lvwc_instance *instance,
				 char list[LVWC_DEVICE_LIST_SIZE])
{
	const struct lvwc_table_line *line = &instance->line;

	/* In pmem mode the cache takes no requests, so it can only fail by a bad block. */
	lvwc_name_failed_device(line->origin, line->cache,
				line->mode == LVWC_MODE_PMEM &&
					!lvwc_probe_bad_sectors(line->cache, 0, UINT64_MAX),
				list);
}

int lvwc_dm_legs(struct lvwc_ctx *ctx, dev_t number, struct lvwc_dm_legs *out)
{
	LVWC_AUTO(lvwc_task_release) struct dm_task *status = NULL;
	LVWC_AUTO(lvwc_task_release) struct dm_task *table = NULL;
	struct lvwc_dm_device device;
	char *line = NULL;
	uint64_t sectors;
	int rc = lvwc_dm_find_number(ctx, number, &device);

	*out = (struct lvwc_dm_legs){ 0 };
	if (rc < 0 || !device.exists)
		return rc;
	status = lvwc_task_new(DM_DEVICE_STATUS, &device);
	rc = ask_target(ctx, status, device.name, "raid", &sectors, &line);
	if (rc <= 0)
		return rc;
	LVWC_TRY(read_legs(ctx, device.name, line, out));
	table = lvwc_task_new(DM_DEVICE_TABLE, &device);
	rc = ask_target(ctx, table, device.name, "raid", &sectors, &line);
	if (rc > 0)
		find_images(line, out);
	return LVWC_MIN(rc, 0);
}

static bool find_version(struct lvwc_ctx *ctx, int request, struct lvwc_target_version *out)
{
	LVWC_AUTO(lvwc_task_release) struct dm_task *task = lvwc_task_new(request, NULL);
	const struct dm_versions *entry;

	if (task && request == DM_DEVICE_GET_TARGET_VERSION)
		dm_task_set_name(task, "writecache");
	if (lvwc_task_run(ctx, task, "find", "the writecache target") < 0)
		return false;
	for (entry = dm_task_get_versions(task); strcmp(entry->name, "writecache") != 0;
	     entry = (const void *)((const char *)entry + entry->next))
		if (!entry->next)
			return false;
	*out = (struct lvwc_target_version){ entry->version[0], entry->version[1],
					     entry->version[2] };
	return true;
}

int lvwc_dm_target_version(struct lvwc_ctx *ctx, struct lvwc_target_version *out)
{
	/* Asking by name makes the kernel load the module, but only since Linux 5.4. */
	if (find_version(ctx, DM_DEVICE_GET_TARGET_VERSION, out) ||
	    find_version(ctx, DM_DEVICE_LIST_VERSIONS, out))
		return 0;
	return lvwc_fail(ctx, -ENOPKG,
			 "this kernel cannot load the module dm-writecache: see what "
			 "\"modprobe dm-writecache\" says, or boot a kernel that has it");
}

/* Stock LVM starts a new instance only with another table, so the table tells them apart. */
static void describe_instance(const struct lvwc_instance *instance, char text[LVWC_TABLE_LINE_SIZE])
{
	lvwc_settings_describe(&instance->line.settings, text, LVWC_TABLE_LINE_SIZE);
	lvwc_append(text, LVWC_TABLE_LINE_SIZE, " sectors=%" PRIu64, instance->sectors);
}

int lvwc_instance_flag_draining(struct lvwc_ctx *ctx, const struct lvwc_instance *instance)
{
	struct lvwc_dm_device origin;
	char table[LVWC_TABLE_LINE_SIZE];
	int rc = lvwc_dm_find_number(ctx, instance->line.origin, &origin);

	describe_instance(instance, table);
	return rc < 0 ? rc : lvwc_run_flag_set(ctx, LVWC_RUN_FLAG_DRAINING, &origin, table);
}

bool lvwc_instance_is_draining(struct lvwc_ctx *ctx, const struct lvwc_instance *instance)
{
	struct lvwc_dm_device origin;
	char table[LVWC_TABLE_LINE_SIZE];

	if (instance->line.settings.given[LVWC_SETTING_CLEANER])
		return true;
	describe_instance(instance, table);
	return lvwc_dm_find_number(ctx, instance->line.origin, &origin) == 0 &&
	       lvwc_run_flag_holds(LVWC_RUN_FLAG_DRAINING, &origin, table);
}

bool lvwc_instance_is_emptying(struct lvwc_ctx *ctx, const struct lvwc_instance *instance)
{
	return lvwc_instance_keeps_nothing(instance) || lvwc_instance_is_draining(ctx, instance);
}

/* A killed lvm can leave a -real device beside a top one that does not use it. */
static bool is_bypassed(const struct lvwc_lv *lv, const struct lvwc_dm_device *real)
{
	LVWC_AUTO(lvwc_dm_table_release) struct lvwc_dm_table table = { 0 };
	struct lvwc_dm_device top;
	char uuid[LVWC_UUID_SIZE];

	lvwc_role_uuid(uuid, lv->vg, lv->id, LVWC_ROLE_TOP);
	return lvwc_dm_find_uuid(lv->vg->ctx, uuid, &top) == 0 && top.live_table &&
	       lvwc_dm_table_read(lv->vg->ctx, &top, LVWC_TABLE_LIVE, &table) == 0 &&
	       !lvwc_starts_with(table.targets[0].type, "snapshot") &&
	       !lvwc_dm_table_passes_through(&table, real->number);
}

int lvwc_find_volume_device(const struct lvwc_lv *lv, struct lvwc_dm_device *out)
{
	/* The kernel decides, not the metadata: a killed lvm can leave the two at odds. */
	static const enum lvwc_role innermost_first[] = { LVWC_ROLE_REAL, LVWC_ROLE_POOL_DATA,
							  LVWC_ROLE_TOP };
	struct lvwc_dm_device found;
	char uuid[LVWC_UUID_SIZE];

	memset(out, 0, sizeof(*out));
	for (size_t i = 0; !lv->vg->on_images && i < LVWC_COUNT(innermost_first); i++) {
		lvwc_role_uuid(uuid, lv->vg, lv->id, innermost_first[i]);
		LVWC_TRY(lvwc_dm_find_uuid(lv->vg->ctx, uuid, &found));
		if (found.exists && innermost_first[i] == LVWC_ROLE_REAL && is_bypassed(lv, &found))
			continue;
		if (found.live_table || (found.exists && !out->exists))
			*out = found;
		if (found.live_table)
			break;
	}
	return 0;
}

int lvwc_find_lv_device(const struct lvwc_lv *lv, struct lvwc_dm_device *out)
{
	char uuid[LVWC_UUID_SIZE];

	lvwc_role_uuid(uuid, lv->vg, lv->id, LVWC_ROLE_CACHEVOL);
	LVWC_TRY(lvwc_dm_find_uuid(lv->vg->ctx, uuid, out));
	return out->exists ? 0 : lvwc_find_volume_device(lv, out);
}
