/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "system/device/direct_users.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "core/clock.h"
#include "system/device/mounts.h"
#include "system/device/sysfs.h"

#define HOST_PID_NAMESPACE 0xEFFFFFFCU /* The kernel fixes this inode number. */
/* After this long, a process that was there before may have opened a file anew. */
#define BRIEF_MS 60000

struct search {
	dev_t device;
	bool is_btrfs;
	uint64_t since_ticks; /* Processes that began earlier in this boot do not count. */
	char *reason;
	size_t size;
};

/*
 * Whether a filesystem that matches the pattern is mounted. Unlike the mount table, /sys/fs also
 * shows what is mounted only inside a container.
 */
static bool is_mounted(struct search *search, const char *types)
{
	const struct lvwc_path target = lvwc_sysfs_target(search->device);
	const char *name = basename(target.text);

	search->is_btrfs =
		name[0] && lvwc_has_match(lvwc_path("/sys/fs/btrfs/*/devices/%s", name).text);
	return search->is_btrfs ||
	       (name[0] && lvwc_has_match(lvwc_path("/sys/fs/%s/%s", types, name).text));
}

static bool sees_every_process(void)
{
	struct stat space;

	return stat("/proc/self/ns/pid", &space) == 0 && space.st_ino == HOST_PID_NAMESPACE;
}

/* A file of btrfs or of an overlay has a device number that names no disk, so go by the type. */
static bool mount_may_be_on_device(const struct search *search, const char *pid, long mount_id)
{
	const struct lvwc_path table = lvwc_path("/proc/%s/mountinfo", pid);

	lvwc_foreach_mount(at, table.text)
		if (mnt_fs_get_id(at.line) == mount_id)
			return mnt_fs_match_fstype(at.line,
						   search->is_btrfs ? "overlay,btrfs" : "overlay");
	/* A mount that cannot be found may be of that btrfs. */
	return search->is_btrfs;
}

static dev_t device_of(const struct statx *file)
{
	return S_ISBLK(file->stx_mode) ? makedev(file->stx_rdev_major, file->stx_rdev_minor)
				       : makedev(file->stx_dev_major, file->stx_dev_minor);
}

/* This never waits for the server of a network filesystem. */
static bool describe_file(const char *path, struct statx *file)
{
	return statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_TYPE, file) == 0;
}

static long number_after(const char *text, const char *key, int base)
{
	const char *found = strstr(text, key);

	return found ? strtol(found + strlen(key), NULL, base) : 0;
}

static void check_descriptor(struct search *search, const char *pid, const char *fd)
{
	const struct lvwc_path link = lvwc_path("/proc/%s/fd/%s", pid, fd);
	char path[256] = "";
	struct statx file;
	char program[32];
	char info[256];
	int rc = lvwc_read_text(lvwc_path("/proc/%s/fdinfo/%s", pid, fd).text, info, sizeof(info));

	if (rc == -EACCES || rc == -EPERM)
		lvwc_format(search->reason, search->size, "the files of process %s are hidden",
			    pid);
	if (rc < 0 || !(number_after(info, "flags:", 8) & O_DIRECT) ||
	    !describe_file(link.text, &file))
		return;
	if (device_of(&file) != search->device &&
	    !(S_ISREG(file.stx_mode) && file.stx_dev_major == 0 &&
	      mount_may_be_on_device(search, pid, number_after(info, "mnt_id:", 10))))
		return;
	lvwc_read_text(lvwc_path("/proc/%s/comm", pid).text, program, sizeof(program));
	(void)!readlink(link.text, path, sizeof(path) - 1);
	lvwc_format(search->reason, search->size, "process %s (%s) has %s open with O_DIRECT", pid,
		    program, path);
}

/* Visits the numbered entries of a folder in /proc, until there is a reason. */
static void each_number(struct search *search, const char *path, const char *pid,
			void (*visit)(struct search *search, const char *pid, const char *name))
{
	DIR *folder = opendir(path);
	const struct dirent *entry;

	/* A process may have ended meanwhile. */
	if (!folder && errno != ENOENT && errno != ESRCH)
		lvwc_format(search->reason, search->size, "%s cannot be read", path);
	while (folder && !search->reason[0] && (entry = readdir(folder)))
		if (isdigit((unsigned char)entry->d_name[0]))
			visit(search, pid, entry->d_name);
	if (folder)
		closedir(folder);
}

/* The 22nd field says that. The second is the program's name, which may have spaces. */
static uint64_t start_ticks(const char *pid)
{
	char text[1024];
	const char *at;

	lvwc_read_text(lvwc_path("/proc/%s/stat", pid).text, text, sizeof(text));
	at = strrchr(text, ')');
	for (unsigned field = 2; at && field < 22; field++)
		at = strchr(at + 1, ' ');
	return at ? strtoull(at, NULL, 10) : UINT64_MAX;
}

static void check_process(struct search *search, const char *unused, const char *pid)
{
	(void)unused;
	if (!search->since_ticks || start_ticks(pid) >= search->since_ticks)
		each_number(search, lvwc_path("/proc/%s/fdinfo", pid).text, pid, check_descriptor);
}

static void check_loop_devices(struct search *search)
{
	LVWC_AUTO(globfree) glob_t loops = lvwc_glob("/sys/block/loop*/loop");

	for (size_t i = 0; i < loops.gl_pathc; i++) {
		char path[PATH_MAX];
		struct statx file;

		lvwc_read_text(lvwc_path("%s/backing_file", loops.gl_pathv[i]).text, path,
			       sizeof(path));
		/* A deleted file may be anywhere, as may one whose filesystem names no disk. */
		if (lvwc_attribute_in(loops.gl_pathv[i], "dio").text[0] == '1' &&
		    (!describe_file(path, &file) || device_of(&file) == search->device ||
		     major(device_of(&file)) == 0))
			lvwc_format(search->reason, search->size,
				    "a loop device does direct I/O on %s", path);
	}
}

/* Goes on until there is a reason, and makes that printable. */
static void check_users(struct search *search)
{
	if (!search->reason[0])
		each_number(search, "/proc", NULL, check_process);
	if (!search->reason[0])
		check_loop_devices(search);
	for (char *at = search->reason; *at; at++)
		if (iscntrl((unsigned char)*at))
			*at = '?';
}

void lvwc_find_direct_io(dev_t device, char *reason, size_t size)
{
	struct search search = { .device = device, .reason = reason, .size = size };

	reason[0] = '\0';
	/* A mount claims the device, which rules out iSCSI targets and devices stacked on it. */
	if (!is_mounted(&search, "*"))
		lvwc_format(reason, size, "it is open but not mounted, and its user may need them");
	/* Others, such as XFS, keep the sector size that they found when they were mounted. */
	else if (!is_mounted(&search, "{ext4,f2fs}"))
		lvwc_format(reason, size,
			    "its mounted filesystem would go on telling programs that they can use "
			    "them");
	else if (!sees_every_process())
		lvwc_format(reason, size, "processes outside this container may use direct I/O");
	check_users(&search);
}

void lvwc_find_new_direct_io(dev_t device, uint64_t since_ms, char *reason, size_t size)
{
	const int64_t age_ms = (int64_t)(lvwc_clock_ms(CLOCK_REALTIME) - since_ms);
	const int64_t uptime_ms = (int64_t)lvwc_clock_ms(CLOCK_BOOTTIME) - age_ms;
	struct search search = { .device = device, .reason = reason, .size = size };

	if (age_ms < 0 || age_ms > BRIEF_MS || uptime_ms <= 0 || !sees_every_process()) {
		lvwc_find_direct_io(device, reason, size);
		return;
	}
	reason[0] = '\0';
	search.since_ticks = (uint64_t)(uptime_ms * sysconf(_SC_CLK_TCK) / 1000);
	(void)is_mounted(&search, "*");
	check_users(&search);
}
