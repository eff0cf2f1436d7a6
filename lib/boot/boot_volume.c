/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "boot/boot_volume.h"

#include <glob.h>
#include <libdevmapper.h>
#include <mntent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "boot/modules.h"
#include "core/child.h"
#include "core/log.h"
#include "device/stack.h"
#include "device/sysfs.h"

static dev_t device_under(const char *folder)
{
	char line[2 * PATH_MAX];
	struct mntent mount;
	struct stat status;
	dev_t device = 0;
	FILE *table;

	if (stat(folder, &status) < 0)
		return 0;
	if (major(status.st_dev))
		return status.st_dev;
	/* btrfs has a device number of its own, so only the mount table names its disk. */
	table = setmntent("/proc/self/mounts", "re");
	if (!table)
		return 0;
	while (getmntent_r(table, &mount, line, sizeof(line)))
		if (strcmp(mount.mnt_dir, folder) == 0 && stat(mount.mnt_fsname, &status) == 0 &&
		    S_ISBLK(status.st_mode))
			device = status.st_rdev;
	endmntent(table);
	return device;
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

bool lvwc_boot_needs_volume(const char *volume, dev_t device, char *reason, size_t size)
{
	const struct {
		const char *what;
		dev_t device;
	} needs[] = {
		{ "/", device_under("/") },
		{ "/usr", device_under("/usr") },
		{ "the resume device", lvwc_stack_read_number("/sys/power/resume") },
	};
	char group[LVWC_NAME_SIZE];

	for (size_t i = 0; i < LVWC_COUNT(needs); i++)
		if (lvwc_stack_lies_on(needs[i].device, device))
			return lvwc_format(reason, size, "%s holds %s", volume, needs[i].what);

	/* The initramfs activates a group as a whole, and only once it sees every PV. */
	lvwc_format(group, sizeof(group), "%.*s", (int)strcspn(volume, "/"), volume);
	for (size_t i = 0; i < LVWC_COUNT(needs); i++)
		if (needs[i].device && lvwc_stack_walk(needs[i].device, is_in_group, group))
			return lvwc_format(reason, size, "%s is in the volume group of %s", volume,
					   needs[i].what);
	return false;
}

/* The fix uses the generator's own files under /etc, so that it outlives lvwc. */
struct generator {
	const char *sign; /* exists where this one makes the images */
	const char *lister;
	const char *fix_before, *fix_after; /* around the names of the modules */
};

/* The order matters, because Debian lets dracut lie unused beside initramfs-tools. */
static const struct generator generators[] = {
	{ "/etc/kernel/postinst.d/initramfs-tools", "/usr/bin/lsinitramfs", "printf '%s\\n' '' ",
	  " >>/etc/initramfs-tools/modules && update-initramfs -u -k all" },
	{ "/usr/bin/dracut", "/usr/bin/lsinitrd", "echo 'add_drivers+=\" ",
	  " \"' >>/etc/dracut.conf.d/writecache.conf && dracut --force --regenerate-all" },
};

static const struct generator *find_generator(void)
{
	for (size_t i = 0; i < LVWC_COUNT(generators); i++)
		if (access(generators[i].sign, F_OK) == 0 &&
		    access(generators[i].lister, X_OK) == 0)
			return &generators[i];
	return NULL;
}

/* Debian, Fedora and SUSE each name a kernel's image in their own way. */
static bool find_image(const char *release, struct lvwc_path *image)
{
	const struct lvwc_path names[] = {
		lvwc_path("/boot/initrd.img-%s", release),
		lvwc_path("/boot/initramfs-%s.img", release),
		lvwc_path("/boot/initrd-%s", release),
	};

	for (size_t i = 0; i < LVWC_COUNT(names); i++) {
		if (access(names[i].text, F_OK) == 0) {
			*image = names[i];
			return true;
		}
	}
	return false;
}

/* Finds the image of the newest kernel after `release`, which the next boot will usually take. */
static bool find_newer_image(const char *release, struct lvwc_path *image)
{
	glob_t kernels;
	bool found = false;

	if (glob("/lib/modules/*", GLOB_NOSORT, NULL, &kernels) != 0)
		return false;
	for (size_t i = 0; i < kernels.gl_pathc; i++) {
		const char *other = basename(kernels.gl_pathv[i]);

		if (strverscmp(other, release) > 0 && find_image(other, image)) {
			release = other;
			found = true;
		}
	}
	globfree(&kernels);
	return found;
}

/* Returns false if the image has all the modules, and otherwise describes the problem. */
static bool find_problem(struct lvwc_ctx *ctx, const struct generator *generator, const char *path,
			 const struct lvwc_modules *needed, char *problem, size_t size)
{
	const char *const argv[] = { generator->lister, path, NULL };
	struct lvwc_modules missing = *needed;
	struct lvwc_child child;

	lvwc_verbose(ctx, "looking for %s in %s", lvwc_modules_format(needed).text, path);
	if (lvwc_child_run(ctx, generator->lister, argv, &child) == 0 && child.status == 0) {
		missing = lvwc_modules_missing(needed, child.output);
		lvwc_format(problem, size, "%s lacks %s", path, lvwc_modules_format(&missing).text);
	} else {
		lvwc_format(problem, size, "%s cannot read %s, which may lack %s",
			    generator->lister, path, lvwc_modules_format(needed).text);
	}
	free(child.output);
	free(child.errors);
	return missing.count > 0;
}

void lvwc_boot_warn_of_modules(struct lvwc_ctx *ctx, const char *reason, const dev_t *cache_pvs,
			       size_t pv_count)
{
	const struct lvwc_modules needed = lvwc_modules_needed(cache_pvs, pv_count);
	const struct lvwc_modules_text names = lvwc_modules_format(&needed);
	const struct generator *generator = find_generator();
	char problem[LVWC_MESSAGE_SIZE];
	struct utsname kernel = { 0 };
	struct lvwc_path images[2];
	size_t count = 0;
	bool wrong = false;

	if (needed.count == 0)
		return;
	if (!generator) {
		lvwc_warn(ctx,
			  "%s, and neither initramfs-tools nor dracut is here to say what the "
			  "initramfs holds. Before the next boot, make sure that it has %s",
			  reason, names.text);
		return;
	}
	uname(&kernel);
	count += find_image(kernel.release, &images[count]);
	count += find_newer_image(kernel.release, &images[count]);
	if (count == 0)
		wrong = lvwc_format(problem, sizeof(problem),
				    "/boot has no initramfs for Linux %s to check for %s",
				    kernel.release, names.text);
	for (size_t i = 0; i < count && !wrong; i++)
		wrong = find_problem(ctx, generator, images[i].text, &needed, problem,
				     sizeof(problem));
	if (wrong)
		lvwc_warn(ctx, "%s, and %s. The next boot can fail unless you run: %s%s%s", reason,
			  problem, generator->fix_before, names.text, generator->fix_after);
}
