/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "probe/boot/generator.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/child.h"
#include "core/log.h"
#include "probe/boot/settings.h"

#define UPDATE_CONF "/etc/initramfs-tools/update-initramfs.conf"
#define MOST_TEXT (256 * LVWC_KIB)
#define QUOTED_ERROR_BYTES 300

static const struct lvwc_generator initramfs_tools = {
	"initramfs-tools", "/usr/sbin/update-initramfs", "/usr/bin/lsinitramfs",
	"/usr/share/initramfs-tools/hooks/lvwc-guard", false
};
static const struct lvwc_generator dracut = { "dracut", "/usr/bin/dracut", "/usr/bin/lsinitrd",
					      "/usr/lib/dracut/modules.d/91lvwc-guard", true };

static bool is_installed(const struct lvwc_generator *generator)
{
	return access(generator->program, X_OK) == 0 && access(generator->lister, X_OK) == 0;
}

static bool mentions(const char *path, const char *words)
{
	LVWC_AUTO(lvwc_free_release) char *text = malloc(MOST_TEXT);

	if (!text || lvwc_read_text(path, text, MOST_TEXT) < 0)
		return false;
	lvwc_append(text, MOST_TEXT, "\n");
	return strstr(text, words);
}

/*
 * Either may lie unused beside the other, and a removed one leaves its files under /etc. What tells
 * is update-initramfs: it goes with its package, or else dracut brings a stand-in of its own.
 */
const struct lvwc_generator *lvwc_generator_find(void)
{
	if (is_installed(&initramfs_tools) && !mentions(initramfs_tools.program, "dracut"))
		return &initramfs_tools;
	return is_installed(&dracut) ? &dracut : NULL;
}

/* Debian, Fedora and SUSE each name a kernel's image in their own way. */
static bool find_image(const char *release, struct lvwc_boot_image *image)
{
	static const char *const names[][2] = { { "initrd.img", "" },
						{ "initramfs", ".img" },
						{ "initrd", "" } };

	lvwc_format(image->release, sizeof(image->release), "%s", release);
	for (size_t i = 0; i < LVWC_COUNT(names); i++) {
		lvwc_format(image->path, sizeof(image->path), "/boot/%s-%s%s", names[i][0], release,
			    names[i][1]);
		if (access(image->path, F_OK) == 0)
			return true;
	}
	return false;
}

static int newest_first(const void *one, const void *other)
{
	return strverscmp(*(char *const *)other, *(char *const *)one);
}

void lvwc_boot_images_find(struct lvwc_boot_images *images)
{
	LVWC_AUTO(globfree) glob_t kernels = lvwc_glob("/lib/modules/*");

	images->count = 0;
	if (kernels.gl_pathc)
		qsort(kernels.gl_pathv, kernels.gl_pathc, sizeof(char *), newest_first);
	for (size_t i = 0; i < kernels.gl_pathc && images->count < LVWC_MOST_IMAGES; i++)
		images->count +=
			find_image(basename(kernels.gl_pathv[i]), &images->each[images->count]);
}

/* The message quotes the end of what the program said, where a script names its failure. */
static int run(struct lvwc_ctx *ctx, const char *const *argv, const char *verb, const char *path,
	       char **output)
{
	struct lvwc_child child;
	int rc = lvwc_child_run(ctx, argv[0], argv, &child);
	LVWC_AUTO(lvwc_free_release) char *errors = child.errors;
	size_t length = errors ? strlen(errors) : 0;

	*output = child.output;
	if (rc < 0 || child.status == 0)
		return rc;
	LVWC_TRY(lvwc_check_interrupt(ctx));
	while (length && errors[length - 1] == '\n')
		errors[--length] = '\0';
	return lvwc_fail(ctx, -EIO, "%s cannot %s %s%s%s", argv[0], verb, path, length ? ": " : "",
			 length ? errors + length - LVWC_MIN(length, QUOTED_ERROR_BYTES) : "");
}

int lvwc_generator_list(struct lvwc_ctx *ctx, const struct lvwc_generator *generator,
			const struct lvwc_boot_image *image, char **listing)
{
	const char *const argv[] = { generator->lister, image->path, NULL };
	LVWC_AUTO(lvwc_free_release) char *built_in = calloc(1, MOST_TEXT);
	LVWC_AUTO(lvwc_free_release) char *files = NULL;

	if (!built_in)
		return lvwc_fail_memory(ctx);
	LVWC_TRY(run(ctx, argv, "read", image->path, &files));
	(void)lvwc_read_text(lvwc_path("/lib/modules/%s/modules.builtin", image->release).text,
			     built_in, MOST_TEXT);
	if (asprintf(listing, "%s\n%s\n", files, built_in) >= 0)
		return 0;
	*listing = NULL;
	return lvwc_fail_memory(ctx);
}

int lvwc_generator_check_ready(struct lvwc_ctx *ctx, const struct lvwc_generator *generator)
{
	if (access("/boot", W_OK) < 0)
		return lvwc_fail(ctx, -EROFS, "/boot is read-only; mount it for writing");
	if (!generator->is_dracut &&
	    strcmp(lvwc_boot_setting(UPDATE_CONF, "update_initramfs=").value, "no") == 0)
		return lvwc_fail(ctx, -EPERM,
				 UPDATE_CONF " forbids a rebuild; set update_initramfs=yes there");
	return 0;
}

static int name_modules(struct lvwc_ctx *ctx, const struct lvwc_generator *generator,
			const struct lvwc_modules *modules)
{
	const char *path = generator->is_dracut ? "/etc/dracut.conf.d/writecache.conf"
						: "/etc/initramfs-tools/modules";
	LVWC_AUTO(lvwc_fd_release)
	int fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0644);
	bool written = fd >= 0;

	for (size_t i = 0; written && i < modules->count; i++) {
		/* The file's last line may lack its end, so each one starts with that. */
		const struct lvwc_path line =
			generator->is_dracut
				? lvwc_path("\nadd_drivers+=\" %s \"\n", modules->names[i])
				: lvwc_path("\n%s\n", modules->names[i]);

		written = mentions(path, line.text) || dprintf(fd, "%s", line.text) > 0;
	}
	return written && fsync(fd) == 0 ? 0 : lvwc_fail_errno(ctx, "cannot write %s", path);
}

/* dracut copies over the old image, so a full /boot or a crash would leave none that boots. */
static int run_dracut(struct lvwc_ctx *ctx, const struct lvwc_boot_image *image, int boot)
{
	const struct lvwc_path fresh = lvwc_path("%s.new", image->path);
	const char *const argv[] = { dracut.program, "--force", fresh.text, image->release, NULL };
	LVWC_AUTO(lvwc_free_release) char *output = NULL;
	int rc = run(ctx, argv, "rebuild", image->path, &output);

	if (rc == 0 && (syncfs(boot) < 0 || rename(fresh.text, image->path) < 0))
		rc = lvwc_fail_errno(ctx, "cannot replace %s", image->path);
	if (rc < 0)
		(void)unlink(fresh.text);
	return rc;
}

static int run_update_initramfs(struct lvwc_ctx *ctx, const struct lvwc_boot_image *image)
{
	const char *const argv[] = { initramfs_tools.program, "-u", "-k", image->release, NULL };
	LVWC_AUTO(lvwc_free_release) char *output = NULL;
	struct stat before = { 0 };
	struct stat after;

	(void)stat(image->path, &before);
	LVWC_TRY(run(ctx, argv, "rebuild", image->path, &output));
	/* It also succeeds when it has chosen to do nothing. */
	if (stat(image->path, &after) < 0 ||
	    memcmp(&before.st_mtim, &after.st_mtim, sizeof(after.st_mtim)) == 0)
		return lvwc_fail(ctx, -EIO, "%s left %s as it was", argv[0], image->path);
	return 0;
}

int lvwc_generator_rebuild(struct lvwc_ctx *ctx, const struct lvwc_generator *generator,
			   const struct lvwc_boot_images *images,
			   const struct lvwc_modules *modules)
{
	LVWC_AUTO(lvwc_fd_release) int boot = open("/boot", O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	/* Two generators at once would write to the same temporary file. */
	if (boot < 0 || flock(boot, LOCK_EX) < 0)
		return lvwc_fail_errno(ctx, "cannot lock /boot");
	LVWC_TRY(name_modules(ctx, generator, modules));
	for (const struct lvwc_boot_image *at = images->each; at < images->each + images->count;
	     at++) {
		lvwc_notice(ctx, "rebuilding %s with %s", at->path, generator->name);
		LVWC_TRY(generator->is_dracut ? run_dracut(ctx, at, boot)
					      : run_update_initramfs(ctx, at));
	}
	return syncfs(boot) == 0 ? 0 : lvwc_fail_errno(ctx, "cannot flush /boot");
}
