/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "boot/initramfs.h"

#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "core/child.h"
#include "core/log.h"

/* The fix uses the generator's own files under /etc, so that it outlives lvwc. */
struct generator {
	const char *sign; /* exists where this one makes the images */
	const char *lister;
	const char *fix_before, *fix_after; /* around the names of the modules */
};

/* In order: Debian lets dracut be installed, unused, beside initramfs-tools. */
static const struct generator generators[] = {
	{
		.sign = "/etc/kernel/postinst.d/initramfs-tools",
		.lister = "/usr/bin/lsinitramfs",
		.fix_before = "printf '%s\\n' '' ",
		.fix_after = " >>/etc/initramfs-tools/modules && update-initramfs -u -k all",
	},
	{
		.sign = "/usr/bin/dracut",
		.lister = "/usr/bin/lsinitrd",
		.fix_before = "echo 'add_drivers+=\" ",
		.fix_after = " \"' >>/etc/dracut.conf.d/writecache.conf && "
			     "dracut --force --regenerate-all",
	},
};

/* Around the kernel's release: Debian, Fedora and SUSE. */
static const struct image_name {
	const char *prefix, *suffix;
} image_names[] = {
	{ "/boot/initrd.img-", "" },
	{ "/boot/initramfs-", ".img" },
	{ "/boot/initrd-", "" },
};

struct image {
	char path[PATH_MAX];
};

static const struct generator *find_generator(void)
{
	for (size_t i = 0; i < LVWC_COUNT(generators); i++)
		if (access(generators[i].sign, F_OK) == 0 &&
		    access(generators[i].lister, X_OK) == 0)
			return &generators[i];
	return NULL;
}

static bool find_image(const char *release, struct image *image)
{
	for (size_t i = 0; i < LVWC_COUNT(image_names); i++)
		if (lvwc_format(image->path, sizeof(image->path), "%s%s%s", image_names[i].prefix,
				release, image_names[i].suffix) &&
		    access(image->path, F_OK) == 0)
			return true;
	return false;
}

/* The image of the newest kernel after `release`, which the next boot will usually take. */
static bool find_newer_image(const char *release, struct image *image)
{
	struct image candidate;
	glob_t kernels;
	bool found = false;

	if (glob("/lib/modules/*", GLOB_NOSORT, NULL, &kernels) != 0)
		return false;
	for (size_t i = 0; i < kernels.gl_pathc; i++) {
		const char *other = basename(kernels.gl_pathv[i]);

		if (strverscmp(other, release) > 0 && find_image(other, &candidate)) {
			release = other;
			*image = candidate;
			found = true;
		}
	}
	globfree(&kernels);
	return found;
}

/* False when the image has them all; otherwise says in `problem` what is wrong. */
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

void lvwc_initramfs_warn(struct lvwc_ctx *ctx, const char *reason,
			 const struct lvwc_modules *needed)
{
	const struct lvwc_modules_text names = lvwc_modules_format(needed);
	const struct generator *generator = find_generator();
	char problem[LVWC_MESSAGE_SIZE];
	struct utsname kernel = { 0 };
	struct image images[2];
	size_t count = 0;
	bool wrong = false;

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
		wrong = find_problem(ctx, generator, images[i].path, needed, problem,
				     sizeof(problem));
	if (wrong)
		lvwc_warn(ctx, "%s, and %s. The next boot can fail unless you run: %s%s%s", reason,
			  problem, generator->fix_before, names.text, generator->fix_after);
}
