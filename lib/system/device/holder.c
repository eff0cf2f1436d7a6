/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "system/device/holder.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "system/device/direct_io.h"
#include "system/device/mounts.h"
#include "system/device/stack.h"
#include "system/device/sysfs.h"

#define UNSEEN_CLAIM "is claimed by a program or a mount that cannot be seen here"

struct search {
	struct stat object;
	struct lvwc_words subject; /* "", or the words that lead on to a partition */
	char *text;
	size_t size;
};

#define FOUND(search, format, ...)                                                                 \
	(lvwc_format((search)->text, (search)->size, "%s" format, (search)->subject.text,          \
		     ##__VA_ARGS__),                                                               \
	 true)

static bool is_object(const struct search *search, const char *path)
{
	struct stat status;

	return path[0] == '/' && stat(path, &status) == 0 &&
	       lvwc_compare_identity(&status, &search->object) == 0;
}

static bool is_in_table(struct search *search, const char *table)
{
	lvwc_foreach_mount(at, table) {
		const char *source = mnt_fs_get_srcpath(at.line);
		const char *point = mnt_fs_get_target(at.line);

		if (source && is_object(search, source))
			return point ? FOUND(search, "is mounted on %s", point)
				     : FOUND(search, "is in use as swap");
	}
	return false;
}

/* The permission of such a link shows how the file was opened. */
static bool is_writer(struct search *search, const char *link)
{
	long pid = strtol(link + strlen("/proc/"), NULL, 10);
	struct stat status;
	char program[32];

	if (pid == getpid() || lstat(link, &status) < 0 || !(status.st_mode & S_IWUSR) ||
	    !is_object(search, link))
		return false;
	lvwc_read_text(lvwc_path("/proc/%ld/comm", pid).text, program, sizeof(program));
	return FOUND(search, "is open in process %ld (%s)", pid, program);
}

static bool has_writer(struct search *search)
{
	LVWC_AUTO(globfree) glob_t links = { 0 };

	glob("/proc/[0-9]*/fd/*", GLOB_NOSORT, NULL, &links);
	for (size_t i = 0; i < links.gl_pathc; i++)
		if (is_writer(search, links.gl_pathv[i]))
			return true;
	return false;
}

static bool has_upper_device(struct search *search)
{
	lvwc_foreach_device(upper, LVWC_HOLDERS_OF, search->object.st_rdev)
		return FOUND(search, "is in use by %s", lvwc_stack_name(upper.device).text);
	return false;
}

static bool has_loop_device(struct search *search)
{
	char path[PATH_MAX];

	lvwc_foreach_device(at, LVWC_EVERY_DEVICE, 0)
		if (lvwc_sysfs_text(at.device, "loop/backing_file", path, sizeof(path)) == 0 &&
		    is_object(search, path))
			return FOUND(search, "is in use by %s", lvwc_stack_name(at.device).text);
	return false;
}

static bool is_held(struct search *search)
{
	return (S_ISBLK(search->object.st_mode) && has_upper_device(search)) ||
	       is_in_table(search, LVWC_MOUNTS) || is_in_table(search, LVWC_SWAPS) ||
	       has_loop_device(search) || has_writer(search);
}

bool lvwc_find_holder(const struct stat *object, char *text, size_t size)
{
	struct search search = { .object = *object, .text = text, .size = size };

	if (is_held(&search))
		return true;
	if (!S_ISBLK(object->st_mode))
		return false;
	lvwc_foreach_device(at, LVWC_PARTITIONS_OF, object->st_rdev) {
		char node[LVWC_NAME_SIZE] = "";

		lvwc_stack_node(at.device, node, sizeof(node));
		search.subject = lvwc_words("has the partition %s, which ", node);
		search.object.st_rdev = at.device;
		if (is_held(&search))
			return true;
	}
	return false;
}

bool lvwc_is_claimed(const char *node)
{
	LVWC_AUTO(lvwc_fd_release)
	int fd = open(node, O_RDONLY | O_EXCL | O_CLOEXEC | O_NONBLOCK);

	return fd < 0 && errno == EBUSY;
}

bool lvwc_find_user_of_whole(dev_t disk, char *text, size_t size)
{
	struct search search = { { .st_mode = S_IFBLK, .st_rdev = disk },
				 .text = text,
				 .size = size };

	if (is_held(&search))
		return true;
	/* A claim on a partition shows on the disk too, but never on the other partitions. */
	if (!lvwc_is_claimed(lvwc_stack_name(disk).text))
		return false;
	lvwc_foreach_device(at, LVWC_PARTITIONS_OF, disk)
		if (!lvwc_is_claimed(lvwc_stack_name(at.device).text))
			return false;
	return !lvwc_find_holder(&search.object, text, size) && FOUND(&search, UNSEEN_CLAIM);
}

int lvwc_open_unused(struct lvwc_ctx *ctx, const char *path, bool writable)
{
	int flags = (writable ? O_RDWR : O_RDONLY) | O_CLOEXEC | O_NONBLOCK;
	char holder[LVWC_MESSAGE_SIZE / 2];
	struct stat object;
	int fd;

	if (stat(path, &object) < 0)
		return lvwc_fail_errno(ctx, "cannot open %s", path);
	fd = open(path, S_ISBLK(object.st_mode) ? flags | O_EXCL : flags);
	if (fd >= 0)
		return fd;
	if (errno != EBUSY)
		return lvwc_fail_errno(ctx, "cannot open %s", path);
	return lvwc_fail(ctx, -EBUSY, "%s is busy: it %s; release it, or name another device", path,
			 lvwc_find_holder(&object, holder, sizeof(holder)) ? holder : UNSEEN_CLAIM);
}
