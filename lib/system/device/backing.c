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

struct walk {
	lvwc_stack_visit_fn visit;
	void *data;
};

static bool visit_and_backing(dev_t device, void *data)
{
	const struct walk *walk = data;
	const dev_t backing = lvwc_loop_backing(device);

	/* A filesystem that was mounted over the file's folder may be on the loop device itself. */
	return walk->visit(device, walk->data) ||
	       (backing && !lvwc_stack_lies_on(backing, device) &&
		lvwc_stack_walk(backing, visit_and_backing, data));
}

bool lvwc_backing_walk(dev_t device, lvwc_stack_visit_fn visit, void *data)
{
	return lvwc_stack_walk(device, visit_and_backing, &(struct walk){ visit, data });
}

static bool is_device(dev_t device, void *wanted)
{
	return device == *(dev_t *)wanted;
}

bool lvwc_is_backed_by(dev_t upper, dev_t lower)
{
	return upper && lower && lvwc_backing_walk(upper, is_device, &lower);
}
