/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "boot/boot_volume.h"

#include <libdevmapper.h>
#include <limits.h>
#include <mntent.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "boot/initramfs.h"
#include "core/files.h"
#include "device/stack.h"
#include "device/sysfs.h"

/* btrfs has a device number of its own, so only the mount table names its disk. */
static dev_t mount_source(const char *folder)
{
	FILE *table = setmntent("/proc/self/mounts", "re");
	char line[2 * PATH_MAX];
	struct mntent mount;
	struct stat source;
	dev_t device = 0;

	if (!table)
		return 0;
	while (getmntent_r(table, &mount, line, sizeof(line)))
		if (strcmp(mount.mnt_dir, folder) == 0 && stat(mount.mnt_fsname, &source) == 0 &&
		    S_ISBLK(source.st_mode))
			device = source.st_rdev;
	endmntent(table);
	return device;
}

static dev_t device_under(const char *folder)
{
	struct stat status;

	if (stat(folder, &status) < 0)
		return 0;
	return major(status.st_dev) ? status.st_dev : mount_source(folder);
}

static dev_t resume_device(void)
{
	char text[32];
	dev_t device = 0;

	if (lvwc_read_text("/sys/power/resume", text, sizeof(text)) == 0)
		lvwc_stack_parse_number(text, &device);
	return device;
}

static bool is_device(dev_t device, void *wanted)
{
	return device == *(dev_t *)wanted;
}

static bool is_in_group(dev_t device, void *group)
{
	char text[LVWC_NAME_SIZE + 1];
	char *vg = text;
	char *lv;
	char *layer;

	return lvwc_sysfs_text(device, "dm/uuid", text, sizeof(text)) == 0 &&
	       lvwc_starts_with(text, "LVM-") &&
	       lvwc_sysfs_text(device, "dm/name", text, sizeof(text)) == 0 &&
	       dm_split_lvm_name(NULL, NULL, &vg, &lv, &layer) && strcmp(vg, group) == 0;
}

bool lvwc_boot_needs_volume(const char *volume, dev_t device, char *reason, size_t size)
{
	const struct {
		const char *what;
		dev_t device;
	} needs[] = {
		{ "/", device_under("/") },
		{ "/usr", device_under("/usr") },
		{ "the resume device", resume_device() },
	};
	char group[LVWC_NAME_SIZE];

	for (size_t i = 0; device && i < LVWC_COUNT(needs); i++)
		if (needs[i].device && lvwc_stack_walk(needs[i].device, is_device, &device))
			return lvwc_format(reason, size, "%s holds %s", volume, needs[i].what);

	/* The initramfs activates a group as a whole, and only once it sees every PV. */
	lvwc_format(group, sizeof(group), "%.*s", (int)strcspn(volume, "/"), volume);
	for (size_t i = 0; i < LVWC_COUNT(needs); i++)
		if (needs[i].device && lvwc_stack_walk(needs[i].device, is_in_group, group))
			return lvwc_format(reason, size, "%s is in the volume group of %s", volume,
					   needs[i].what);
	return false;
}

void lvwc_boot_warn_of_modules(struct lvwc_ctx *ctx, const char *reason, const dev_t *cache_pvs,
			       size_t count)
{
	struct lvwc_modules needed = { 0 };

	lvwc_modules_add_target(&needed);
	for (size_t i = 0; i < count; i++)
		lvwc_modules_add_drivers(&needed, cache_pvs[i]);
	if (needed.count > 0)
		lvwc_initramfs_warn(ctx, reason, &needed);
}
