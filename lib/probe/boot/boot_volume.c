/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "probe/boot/boot_volume.h"

#include <glob.h>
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
static bool walk_btrfs(struct search *search, dev_t device)
{
	const struct lvwc_path target = lvwc_sysfs_target(device);
	const struct lvwc_path pattern =
		lvwc_path("/sys/fs/btrfs/*/devices/%s", basename(target.text));
	struct lvwc_path members;
	bool ended = false;
	glob_t found;

	if (!target.text[0] || glob(pattern.text, 0, NULL, &found) != 0)
		return false;
	members = lvwc_path("%.*s*/dev", (int)(basename(found.gl_pathv[0]) - found.gl_pathv[0]),
			    found.gl_pathv[0]);
	globfree(&found);
	if (glob(members.text, 0, NULL, &found) != 0)
		return false;
	for (size_t i = 0; i < found.gl_pathc && !ended; i++)
		ended = lvwc_backing_walk(lvwc_stack_read_number(found.gl_pathv[i]), search->visit,
					  search->data);
	globfree(&found);
	return ended;
}

static bool walk_mount(struct search *search, const char *folder)
{
	const dev_t device = lvwc_device_at(folder);

	lvwc_format(search->found, sizeof(search->found), "%s", folder);
	return device && (lvwc_backing_walk(device, search->visit, search->data) ||
			  walk_btrfs(search, device));
}

static int walk_early_mount(struct libmnt_fs *line, void *search)
{
	return mnt_fs_match_options(line, "x-initrd.mount") &&
	       walk_mount(search, mnt_fs_get_target(line));
}

static bool walk_mounts(struct search *search)
{
	return walk_mount(search, "/") || walk_mount(search, "/usr") ||
	       lvwc_each_mount(LVWC_FSTAB, walk_early_mount, search) > 0;
}

static bool is_device(dev_t device, void *wanted)
{
	return device == *(dev_t *)wanted;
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
	struct search on_volume = { .visit = is_device, .data = &device };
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
	return walk_mounts(&(struct search){ .visit = is_device, .data = &device });
}

/* A device that is not there may be an inactive LV. */
static int walk_awaited_line(struct libmnt_fs *line, void *data)
{
	struct search *search = data;
	char path[PATH_MAX];
	dev_t device;

	lvwc_boot_device_path(mnt_fs_get_source(line), path, sizeof(path));
	if (!lvwc_starts_with(path, "/dev/") || mnt_fs_match_options(line, "+nofail") ||
	    mnt_fs_match_options(line, "+noauto"))
		return false;
	lvwc_format(search->found, sizeof(search->found), "%s", mnt_fs_get_source(line));
	device = lvwc_device_at(path);
	return !device || lvwc_backing_walk(device, search->visit, search->data) ||
	       walk_btrfs(search, device);
}

bool lvwc_boot_waits_for_group(const char *group, char *reason, size_t size)
{
	struct search search = { .visit = is_in_group, .data = (void *)group };

	if (lvwc_each_mount(LVWC_FSTAB, walk_awaited_line, &search) <= 0)
		return false;
	lvwc_format(reason, size, LVWC_FSTAB " waits for %s, which may need the volume group %s",
		    search.found, group);
	return true;
}
