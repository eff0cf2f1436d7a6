/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "probe/boot/boot_volume.h"

#include <string.h>

#include "probe/boot/resume.h"
#include "probe/boot/settings.h"
#include "system/device/backing.h"
#include "system/device/mounts.h"
#include "system/device/sysfs.h"

struct search {
	lvwc_stack_visit_fn visit;
	void *data;
	char found[LVWC_NAME_SIZE]; /* the last thing that was looked under */
};

/* A btrfs is mounted from one of its devices, and needs all of them. */
static bool walk_filesystem(struct search *search, dev_t device)
{
	const struct lvwc_path target = lvwc_sysfs_target(device);
	LVWC_AUTO(globfree) glob_t members = lvwc_glob("/sys/fs/btrfs/*/devices/*/dev");

	if (lvwc_backing_walk(device, search->visit, search->data))
		return true;
	for (size_t i = 0; target.text[0] && i < members.gl_pathc; i++) {
		const char *member = members.gl_pathv[i];
		const int length = (int)(strstr(member, "/devices/") - member);

		if (lvwc_has_match(
			    lvwc_path("%.*s/devices/%s", length, member, basename(target.text))
				    .text) &&
		    lvwc_backing_walk(lvwc_stack_read_number(member), search->visit, search->data))
			return true;
	}
	return false;
}

static bool walk_mount(struct search *search, const char *folder)
{
	const dev_t device = lvwc_device_at(folder);

	lvwc_format(search->found, sizeof(search->found), "%s", folder);
	return device && walk_filesystem(search, device);
}

static bool walk_mounts(struct search *search)
{
	if (walk_mount(search, "/") || walk_mount(search, "/usr"))
		return true;
	lvwc_foreach_mount(at, LVWC_FSTAB)
		if (mnt_fs_match_options(at.line, "x-initrd.mount") &&
		    walk_mount(search, mnt_fs_get_target(at.line)))
			return true;
	return false;
}

static bool is_in_group(dev_t device, void *group)
{
	struct lvwc_attribute name = lvwc_sysfs_string(device, "dm/name");
	char *vg = name.text;
	char *lv;
	char *layer;

	return lvwc_starts_with(lvwc_sysfs_string(device, "dm/uuid").text, "LVM-") &&
	       dm_split_lvm_name(NULL, NULL, &vg, &lv, &layer) && strcmp(vg, group) == 0;
}

static bool resumes_from_group(const struct lvwc_resume_device *resume, void *group)
{
	return resume->is_chosen && resume->number &&
	       lvwc_backing_walk(resume->number, is_in_group, group);
}

enum lvwc_boot_role lvwc_boot_role(const char *volume, dev_t device, char *reason, size_t size)
{
	char group[LVWC_NAME_SIZE];
	struct search on_volume = { .visit = lvwc_is_device, .data = &device };
	struct search in_group = { .visit = is_in_group, .data = group };

	if (device && walk_mounts(&on_volume)) {
		lvwc_format(reason, size, "%s holds %s", volume, on_volume.found);
		return LVWC_BOOT_MOUNTED;
	}
	/* The initramfs activates a group as a whole, and only once it sees every PV. */
	lvwc_format(group, sizeof(group), "%.*s", (int)strcspn(volume, "/"), volume);
	if (walk_mounts(&in_group)) {
		lvwc_format(reason, size, "%s is in the volume group of %s", volume,
			    in_group.found);
		return LVWC_BOOT_IN_GROUP;
	}
	if (!lvwc_each_resume_device(resumes_from_group, group))
		return LVWC_BOOT_NONE;
	lvwc_format(reason, size, "%s is in the volume group of the resume device", volume);
	return LVWC_BOOT_RESUMES;
}

bool lvwc_boot_rests_on(dev_t device)
{
	return walk_mounts(&(struct search){ .visit = lvwc_is_device, .data = &device });
}

bool lvwc_boot_waits_for_group(const char *group, char *reason, size_t size)
{
	struct search search = { .visit = is_in_group, .data = (void *)group };
	char path[PATH_MAX];

	lvwc_foreach_mount(at, LVWC_FSTAB) {
		lvwc_boot_device_path(mnt_fs_get_source(at.line), path, sizeof(path));
		if (!lvwc_starts_with(path, "/dev/") || mnt_fs_match_options(at.line, "+nofail") ||
		    mnt_fs_match_options(at.line, "+noauto"))
			continue;
		/* A device that is not there may be an inactive LV. */
		if (lvwc_device_at(path) && !walk_filesystem(&search, lvwc_device_at(path)))
			continue;
		lvwc_format(reason, size,
			    LVWC_FSTAB " waits for %s, which may need the volume group %s",
			    mnt_fs_get_source(at.line), group);
		return true;
	}
	return false;
}
