/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "probe/boot/grub.h"

#include <blkid.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/files.h"
#include "format/contents/volume_io.h"
#include "format/metadata/names.h"
#include "system/device/mounts.h"
#include "system/device/stack.h"

#define EXT_MAGIC_OFFSET (1024 + 56)
#define EXT_LAST_MOUNTED_OFFSET (1024 + 136)

#define conclude(out, result, ...)                                                                 \
	((out)->verdict = (result),                                                                \
	 (void)lvwc_format((out)->evidence, sizeof((out)->evidence), __VA_ARGS__))

static bool lies_on(const char *node, dev_t device)
{
	struct stat status;

	return device && lvwc_starts_with(node, "/dev/") && stat(node, &status) == 0 &&
	       S_ISBLK(status.st_mode) && lvwc_stack_lies_on(status.st_rdev, device);
}

/* The table's name for the root device may be /dev/root, which need not exist. */
static bool is_mounted_from(struct libmnt_fs *mount, dev_t device)
{
	const char *source = mnt_fs_get_source(mount);

	return lies_on(source, device) || (lvwc_starts_with(source, "/dev/") &&
					   lvwc_stack_lies_on(mnt_fs_get_devno(mount), device));
}

/* A btrfs subvolume has a device number of its own, so the mount decides where it is known. */
static bool is_in_mount(const char *path, const char *mount_point)
{
	struct statx inner;
	struct statx outer;

	if (statx(AT_FDCWD, path, AT_NO_AUTOMOUNT, STATX_MNT_ID, &inner) < 0 ||
	    statx(AT_FDCWD, mount_point, AT_NO_AUTOMOUNT, STATX_MNT_ID, &outer) < 0)
		return false;
	return (inner.stx_dev_major == outer.stx_dev_major &&
		inner.stx_dev_minor == outer.stx_dev_minor) ||
	       ((inner.stx_mask & outer.stx_mask & STATX_MNT_ID) &&
		inner.stx_mnt_id == outer.stx_mnt_id);
}

/* Outside /boot, the name alone could be that of anybody's folder. */
static bool is_grub_folder(const char *folder)
{
	static const char *const marks[] = { "grub.cfg", "grubenv", "i386-pc", "x86_64-efi",
					     "arm64-efi" };

	for (size_t i = 0; i < LVWC_COUNT(marks); i++)
		if (access(lvwc_path("%s/%s", folder, marks[i]).text, F_OK) == 0)
			return true;
	return lvwc_starts_with(folder, "/boot/") && access(folder, F_OK) == 0;
}

static void examine_mount(const char *mount_point, struct lvwc_grub_use *out)
{
	static const char *const folders[] = { "/grub", "/grub2", "/boot/grub", "/boot/grub2", "" };
	const char *prefix = strcmp(mount_point, "/") == 0 ? "" : mount_point;
	char path[PATH_MAX];

	for (size_t i = 0; i < LVWC_COUNT(folders); i++) {
		lvwc_format(path, sizeof(path), "%s%s", prefix, folders[i]);
		if (lvwc_starts_with(basename(path), "grub") && is_in_mount(path, mount_point) &&
		    is_grub_folder(path)) {
			conclude(out, LVWC_GRUB_READS_IT, "holds %s", path);
			return;
		}
	}
	if (!is_in_mount("/boot", mount_point))
		return;
	if (is_grub_folder("/boot/grub") || is_grub_folder("/boot/grub2"))
		conclude(out, LVWC_GRUB_READS_IT, "holds the kernels in /boot");
	else if (strcmp(mount_point, "/boot") == 0)
		conclude(out, LVWC_GRUB_READS_IT, "is mounted on /boot");
}

/* Returns whether anything on the device is mounted. */
static bool examine_mounts(dev_t device, struct lvwc_grub_use *out)
{
	bool mounted = false;

	lvwc_foreach_mount(at, LVWC_MOUNTS) {
		if (out->verdict == LVWC_GRUB_READS_IT || !is_mounted_from(at.line, device))
			continue;
		mounted = true;
		examine_mount(mnt_fs_get_target(at.line), out);
	}
	return mounted;
}

/* GRUB names an LV as lvmid/VG-UUID/LV-UUID. That also finds another system's, in a dual boot. */
static void examine_menu(const char *path, const struct lvwc_lv *lv, struct lvwc_grub_use *out)
{
	LVWC_AUTO(lvwc_free_release) char *text = malloc(LVWC_MIB);
	char id[LVWC_ID_TEXT_SIZE];

	lvwc_id_format(lv->id, id);
	if (text && lvwc_read_text(path, text, LVWC_MIB) == 0 && strstr(text, id))
		conclude(out, LVWC_GRUB_READS_IT, "is named in %s", path);
}

static void examine_fstab_line(struct libmnt_fs *line, dev_t device, struct lvwc_grub_use *out)
{
	const char *folder = mnt_fs_get_target(line);
	LVWC_AUTO(lvwc_free_release) char *node = NULL;

	if (strcmp(folder, "/boot") != 0 && !lvwc_starts_with(folder, "/boot/grub"))
		return;
	node = blkid_evaluate_spec(mnt_fs_get_source(line), NULL);
	if (node && lies_on(node, device))
		conclude(out, LVWC_GRUB_READS_IT, "is not mounted, but is %s in /etc/fstab",
			 folder);
	else if (!node || access(node, F_OK) < 0)
		conclude(out, LVWC_GRUB_READS_IT,
			 "is not mounted, and may hold the absent %s of /etc/fstab", folder);
}

/* ext2, ext3 and ext4 remember where they were mounted. */
static void examine_last_mount(const struct lvwc_lv *lv, int verdict, struct lvwc_grub_use *out)
{
	LVWC_AUTO(lvwc_volume_release) struct lvwc_volume *volume = NULL;
	char head[2048];
	const char *folder = head + EXT_LAST_MOUNTED_OFFSET;

	if (!lvwc_lv_is_linear_or_striped(lv) || lvwc_volume_open_lv(lv, false, &volume) < 0 ||
	    lvwc_volume_read(volume, 0, head, sizeof(head)) < 0 ||
	    memcmp(head + EXT_MAGIC_OFFSET, "\x53\xef", 2) != 0)
		return;
	head[EXT_LAST_MOUNTED_OFFSET + 64] = '\0';
	if (strcmp(folder, "/") == 0 || lvwc_ends_with(folder, "/boot"))
		conclude(out, verdict, "is not mounted, and was last mounted on %s", folder);
}

void lvwc_probe_grub(const struct lvwc_lv *lv, dev_t device, struct lvwc_grub_use *out)
{
	/* Beside a /boot that is in use, a look-alike is a guest's disk or a backup. */
	const int verdict =
		lvwc_has_match("/boot/vmlinu*") ? LVWC_GRUB_PERHAPS : LVWC_GRUB_READS_IT;
	LVWC_AUTO(globfree) glob_t menus = { 0 };

	*out = (struct lvwc_grub_use){ .verdict = LVWC_GRUB_NO_SIGN };
	if (device && lvwc_stack_is_suspended(device)) {
		conclude(out, LVWC_GRUB_PERHAPS, "is suspended, so its files cannot be seen");
		return;
	}
	if (device && examine_mounts(device, out))
		return;
	/* /boot need not be mounted, and then its own grub.cfg cannot give it away. */
	if (strcmp(lv->name, "boot") == 0 || lvwc_ends_with(lv->name, "_boot") ||
	    lvwc_ends_with(lv->name, "-boot"))
		conclude(out, verdict, "is not mounted, and is named for /boot");
	else if (lvwc_ends_with(lv->name, "boot") || lvwc_ends_with(lv->name, "root"))
		conclude(out, LVWC_GRUB_PERHAPS, "is not mounted, and is named like a boot volume");
	examine_last_mount(lv, verdict, out);
	lvwc_foreach_mount(at, LVWC_FSTAB)
		examine_fstab_line(at.line, device, out);
	menus = lvwc_glob("/boot/{grub,grub2,efi/EFI/*}/grub.cfg");
	for (size_t i = 0; i < menus.gl_pathc; i++)
		examine_menu(menus.gl_pathv[i], lv, out);
}
