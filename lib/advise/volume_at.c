/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "advise/volume_at.h"

#include <errno.h>
#include <mntent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "device/stack.h"
#include "device/sysfs.h"
#include "segment/other_caches.h"
#include "status/status.h"

struct search {
	struct lvwc_volume_name first;
	dev_t found;
	bool has_several;
};

/* btrfs gives its files a device number of its own, so its mount has to name the real one. */
static dev_t device_mounted_over(const char *path)
{
	LVWC_AUTO(lvwc_free_release) char *real = realpath(path, NULL);
	FILE *mounts = real ? setmntent("/proc/self/mounts", "re") : NULL;
	char line[2 * PATH_MAX];
	struct mntent entry;
	struct stat source;
	size_t longest = 0;
	dev_t device = 0;

	while (mounts && getmntent_r(mounts, &entry, line, sizeof(line))) {
		size_t length = strlen(entry.mnt_dir);

		if (length < longest || !lvwc_starts_with(real, entry.mnt_dir) ||
		    (length > 1 && real[length] && real[length] != '/'))
			continue;
		longest = length;
		device = stat(entry.mnt_fsname, &source) == 0 && S_ISBLK(source.st_mode)
				 ? source.st_rdev
				 : 0;
	}
	if (mounts)
		endmntent(mounts);
	return device;
}

/* The walk goes down from the top, so what lies under the first LV is a part of it or its PV. */
static bool note_volume(dev_t device, void *data)
{
	struct search *search = data;

	if (!lvwc_device_is_lvms(device) || lvwc_stack_lies_on(search->found, device))
		return false;
	search->has_several = search->found != 0;
	if (!search->found &&
	    lvwc_volume_of_mapping(lvwc_sysfs_string(device, "dm/name").text, &search->first))
		search->found = device;
	return search->has_several;
}

int lvwc_volume_at(struct lvwc_ctx *ctx, const char *text, struct lvwc_volume_name *out)
{
	int rc = lvwc_volume_name_parse(ctx, text, NULL, out);
	struct search search = { 0 };
	struct stat file;
	dev_t device;

	if (rc == 0)
		return 0;
	if (stat(text, &file) < 0)
		return text[0] == '/' || text[0] == '.'
			       ? lvwc_fail(ctx, rc,
					   "cannot look at %s: %s; name a volume as VG/LV, or a "
					   "file on one",
					   text, strerror(errno))
			       : rc;
	device = S_ISBLK(file.st_mode) ? file.st_rdev : file.st_dev;
	if (major(device) == 0)
		device = device_mounted_over(text);
	if (device)
		lvwc_stack_walk(device, note_volume, &search);
	if (!search.found || search.has_several)
		return lvwc_fail(ctx, -ENOENT, "%s lies on %s; name one as VG/LV", text,
				 search.found
					 ? "several logical volumes"
					 : "no logical volume, and only those take a writecache");
	*out = search.first;
	return 0;
}
