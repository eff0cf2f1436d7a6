/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "system/device/backing.h"

#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "system/device/mounts.h"
#include "system/device/sysfs.h"

dev_t lvwc_device_at(const char *path)
{
	struct stat status;

	if (stat(path, &status) < 0)
		return 0;
	if (S_ISBLK(status.st_mode))
		return status.st_rdev;
	/* btrfs has device numbers of its own, so only the mount table names its disk. */
	return major(status.st_dev) ? status.st_dev : lvwc_source_of_mount(path);
}

dev_t lvwc_loop_backing(dev_t device)
{
	const struct lvwc_path attribute = lvwc_sysfs_path(device, "loop/backing_file");
	char file[PATH_MAX];

	return lvwc_read_text(attribute.text, file, sizeof(file)) == 0 ? lvwc_device_at(file) : 0;
}

bool lvwc_backing_walk(dev_t device, lvwc_stack_visit_fn visit, void *data)
{
	lvwc_foreach_device(at, LVWC_STACK_OF, device) {
		const dev_t backing = lvwc_loop_backing(at.device);

		if (visit(at.device, data))
			return true;
		/* A filesystem mounted over the file's folder may be on the loop device itself. */
		if (backing && !lvwc_stack_lies_on(backing, at.device) &&
		    lvwc_backing_walk(backing, visit, data))
			return true;
	}
	return false;
}

bool lvwc_is_device(dev_t device, void *wanted)
{
	return device == *(dev_t *)wanted;
}

bool lvwc_is_backed_by(dev_t upper, dev_t lower)
{
	return upper && lower && lvwc_backing_walk(upper, lvwc_is_device, &lower);
}
