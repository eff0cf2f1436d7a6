/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Asks about the kernel's faults, and finds the caches that are open to them. */
#include "lvwc/guard.h"

#include <sys/stat.h>

#include "core/log.h"
#include "dm/control.h"
#include "dm/query.h"
#include "probe/kernel/exposure.h"
#include "report/status/wanted.h"
#include "system/device/stack.h"
#include "system/device/sysfs.h"
#include "system/lvm/config_load.h"

static void list_places(struct lvwc_probe_places *places, const void *devices)
{
	char node[LVWC_NAME_SIZE];

	for (const char *const *path = devices; path && *path; path++)
		lvwc_add_probe_place(places, *path, true);
	/* A mapping may be suspended, or be somebody's volume with a PV inside. */
	lvwc_foreach_device(at, LVWC_EVERY_DEVICE, 0)
		if (!lvwc_sysfs_string(at.device, "dm/name").text[0] &&
		    lvwc_stack_node(at.device, node, sizeof(node)))
			lvwc_add_probe_place(places, node, false);
}

static int check_block_device(struct lvwc_ctx *ctx, const char *path, dev_t *number)
{
	struct stat node;

	if (stat(path, &node) < 0)
		return lvwc_fail_errno(ctx, "cannot find %s", path);
	*number = node.st_rdev;
	return S_ISBLK(node.st_mode) ? 0 : lvwc_fail(ctx, -ENOTBLK, "%s is no block device", path);
}

int lvwc_probe_kernel(struct lvwc_ctx *ctx, const char *const *devices)
{
	struct lvwc_target_version version;
	char problems[LVWC_MESSAGE_SIZE / 2] = "";
	dev_t number;
	int rc;

	for (const char *const *path = devices; path && *path; path++)
		LVWC_TRY(check_block_device(ctx, *path, &number));
	LVWC_TRY(lvwc_config_load(ctx));
	if ((rc = lvwc_dm_available(ctx)) <= 0)
		return rc < 0 ? rc : lvwc_fail(ctx, -ENODEV, "device-mapper is not available");
	LVWC_TRY(lvwc_dm_target_version(ctx, &version));
	lvwc_foreach_fault(fault, ~0U) {
		const struct lvwc_fault_verdict verdict =
			lvwc_kernel_verdict(ctx, fault, LVWC_PROBE_FULLY, list_places, devices);
		const struct lvwc_words words = lvwc_fault_describe(fault, &verdict);

		if (verdict.is == LVWC_FAULT_NO_PLACE && !(devices && *devices))
			lvwc_notice(ctx, "%s; name a blank one to try that too", words.text);
		else if (verdict.is != LVWC_FAULT_ABSENT)
			lvwc_append(problems, sizeof(problems), "%s; ", words.text);
	}
	return problems[0] ? lvwc_fail(ctx, -EOPNOTSUPP, "%s" LVWC_KERNEL_REMEDY, problems) : 0;
}

/* No block can then be cached before the guard comes, so the volume is safe from its first use. */
static int stop_if_empty(struct lvwc_ctx *ctx, const struct lvwc_dm_device *device,
			 const struct lvwc_exposure *exposure)
{
	struct lvwc_instance now;
	bool is_proven = false;

	lvwc_foreach_fault(fault, exposure->running & ~exposure->accepted)
		is_proven |= exposure->verdicts[fault].is == LVWC_FAULT_PRESENT;
	if (!is_proven || lvwc_dm_instance(ctx, device, &now) != 1 || lvwc_used_blocks(&now.status))
		return 0;
	LVWC_TRY(lvwc_dm_message(ctx, device, "cleaner"));
	return lvwc_instance_flag_draining(ctx, &now);
}

static int examine(struct lvwc_ctx *ctx, dev_t number, unsigned flags,
		   void (*visit)(const struct lvwc_exposed_cache *cache, void *data), void *data)
{
	struct lvwc_exposure exposure;
	struct lvwc_instance instance;
	struct lvwc_dm_device device;
	struct lvwc_volume_name name;
	int rc;

	LVWC_TRY(lvwc_dm_find_number(ctx, number, &device));
	if (!lvwc_starts_with(device.uuid, "LVM-") || !lvwc_volume_of_mapping(device.name, &name))
		return 0;
	if ((rc = lvwc_dm_instance(ctx, &device, &instance)) <= 0)
		return rc;
	/* Only the table proves that it has stopped caching. */
	if (instance.line.settings.given[LVWC_SETTING_CLEANER] &&
	    (instance.line.mode == LVWC_MODE_SSD || !lvwc_used_blocks(&instance.status)))
		return 0;
	lvwc_read_exposure(ctx, &instance.line, LVWC_PROBE_NEVER, &exposure);
	if (!(exposure.running & ~exposure.accepted))
		return 0;
	if (flags & LVWC_STOP_IF_EMPTY && stop_if_empty(ctx, &device, &exposure) < 0)
		lvwc_warn(ctx, "%s", ctx->error);
	visit(&(struct lvwc_exposed_cache){ lvwc_words("%s/%s", name.vg, name.lv).text,
					    lvwc_stack_find_disk(instance.line.origin, 0, false) },
	      data);
	return 0;
}

int lvwc_exposed_caches_walk(struct lvwc_ctx *ctx, const char *device, unsigned flags,
			     void (*visit)(const struct lvwc_exposed_cache *cache, void *data),
			     void *data)
{
	LVWC_AUTO(lvwc_devices_release)
	struct lvwc_devices at = { .relation = device ? LVWC_STACK_OF : LVWC_EVERY_DEVICE };
	int rc;

	if (device)
		LVWC_TRY(check_block_device(ctx, device, &at.device));
	if ((rc = lvwc_dm_available(ctx)) <= 0)
		return rc;
	while (lvwc_devices_next(&at))
		LVWC_TRY(examine(ctx, at.device, flags, visit, data));
	if (!device && at.error)
		return lvwc_fail(ctx, at.error, "cannot list the block devices in /sys");
	return 0;
}
