/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/files/file_walk.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/fiemap.h>
#include <linux/fs.h>
#include <linux/mount.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/files.h"
#include "core/log.h"

#define MOST_EXTENTS 256 /* in one call */
#define MOST_DEPTH 900   /* Each level keeps a descriptor, of which 1024 are usual. */
/* Changing an access time would put more into the cache. */
#define OPEN_FLAGS (O_RDONLY | O_NOATIME | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)

struct walk {
	const struct lvwc_file_walk *request;
	const struct lvwc_mount *mount;
	struct fiemap *map;
	char *path;
	struct lvwc_work work;
};

static uint64_t claim_extent(struct walk *walk, const struct fiemap_extent *extent)
{
	uint64_t *left = &walk->work.progress.left_bytes;
	uint64_t bytes = 0;

	*left -= LVWC_MIN(*left, extent->fe_length);
	if (extent->fe_flags & FIEMAP_EXTENT_UNKNOWN)
		return 0;
	for (const struct lvwc_piece *at = walk->mount->pieces; at; at = at->next) {
		const uint64_t start = LVWC_MAX(extent->fe_physical, at->offset);
		const uint64_t end =
			LVWC_MIN(extent->fe_physical + extent->fe_length, at->offset + at->size);

		if (start < end)
			bytes += walk->request->claim(walk->request->claim_data,
						      start - at->offset + at->volume_offset,
						      end - start);
	}
	return bytes;
}

/* Gives the bytes of interest, or -1 with errno. */
static int64_t claim_file(struct walk *walk, int fd)
{
	struct fiemap *map = walk->map;
	struct fsxattr attributes;
	uint64_t bytes = 0;

	/* The data of such a file of XFS is on another device. */
	if (ioctl(fd, FS_IOC_FSGETXATTR, &attributes) == 0 &&
	    attributes.fsx_xflags & FS_XFLAG_REALTIME)
		return 0;
	for (uint64_t start = 0;;) {
		const struct fiemap_extent *last;

		*map = (struct fiemap){ .fm_start = start,
					.fm_length = FIEMAP_MAX_OFFSET - start,
					.fm_extent_count = MOST_EXTENTS };
		if (ioctl(fd, FS_IOC_FIEMAP, map) < 0)
			return -1;
		for (unsigned i = 0; i < map->fm_mapped_extents; i++)
			bytes += claim_extent(walk, &map->fm_extents[i]);
		last = &map->fm_extents[MOST_EXTENTS - 1];
		if (map->fm_mapped_extents < MOST_EXTENTS || last->fe_flags & FIEMAP_EXTENT_LAST)
			return (int64_t)bytes;
		start = last->fe_logical + last->fe_length;
	}
}

/* After a loss, what cannot be examined is likely to be damaged, so it is listed too. */
static int report(struct walk *walk, uint64_t inode, int64_t bytes)
{
	const struct lvwc_file file = { .path = walk->path[0] ? walk->path : "/",
					.inode = inode,
					.bytes = bytes,
					.problem = bytes < 0 ? strerror(errno) : NULL };

	if (bytes == 0 || (bytes < 0 && errno == ENOENT))
		return 0;
	return walk->request->on_file(walk->request->data, &file);
}

static int walk_folder(struct walk *walk, int fd, uint64_t inode, unsigned depth);

static int visit_entry(struct walk *walk, int folder, const struct dirent *entry, unsigned depth)
{
	LVWC_AUTO(lvwc_fd_release) int fd = -1;
	struct stat status;

	LVWC_TRY(lvwc_check_interrupt(walk->request->ctx));
	lvwc_report_work(walk->request->ctx, &walk->work, false);
	if (fstatat(folder, entry->d_name, &status, AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT) < 0)
		return report(walk, entry->d_ino, -1);
	if (status.st_dev != walk->mount->device ||
	    !(S_ISDIR(status.st_mode) || (S_ISREG(status.st_mode) && status.st_blocks)))
		return 0;
	if ((fd = openat(folder, entry->d_name, OPEN_FLAGS)) < 0)
		return report(walk, entry->d_ino, -1);
	if (S_ISREG(status.st_mode))
		return report(walk, entry->d_ino, claim_file(walk, fd));
	folder = fd;
	fd = -1;
	return walk_folder(walk, folder, entry->d_ino, depth + 1);
}

/* Takes over `fd`. */
static int walk_folder(struct walk *walk, int fd, uint64_t inode, unsigned depth)
{
	const size_t length = strlen(walk->path);
	const struct dirent *entry;
	DIR *folder;
	int rc = 0;

	errno = ENAMETOOLONG;
	if (depth > MOST_DEPTH || !(folder = fdopendir(fd))) {
		rc = report(walk, inode, -1);
		close(fd);
		return rc;
	}
	for (errno = 0; rc == 0 && (entry = readdir(folder)); errno = 0) {
		if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
			continue;
		lvwc_format(walk->path + length, NAME_MAX + 2, "/%s", entry->d_name);
		rc = visit_entry(walk, fd, entry, depth);
		walk->path[length] = '\0';
	}
	if (rc == 0 && errno)
		rc = report(walk, inode, -1);
	closedir(folder);
	return rc;
}

/* A private copy of the mount, which Linux has given since 5.2, shows what other mounts cover. */
static int open_mount(const char *point)
{
	const int fd = (int)syscall(SYS_open_tree, AT_FDCWD, point, OPEN_TREE_CLONE | O_CLOEXEC);

	return fd >= 0 ? fd : open(point, O_PATH | O_CLOEXEC);
}

int lvwc_walk_files(const struct lvwc_file_walk *request, struct lvwc_mount *mount)
{
	const size_t path_size = strlen(mount->point) + (size_t)(MOST_DEPTH + 2) * (NAME_MAX + 1);
	LVWC_AUTO(lvwc_free_release) char *path = malloc(path_size);
	LVWC_AUTO(lvwc_free_release)
	struct fiemap *map = malloc(sizeof(*map) + MOST_EXTENTS * sizeof(struct fiemap_extent));
	LVWC_AUTO(lvwc_fd_release) int top = open_mount(mount->point);
	struct walk walk = {
		.request = request,
		.mount = mount,
		.map = map,
		.path = path,
		.work.progress = { .volume = request->volume, .activity = "searching the files" },
	};
	struct statvfs usage;
	struct stat status;
	int rc;

	if (!path || !map)
		return lvwc_fail_memory(request->ctx);
	if (top < 0 || fstat(top, &status) < 0 || fstatvfs(top, &usage) < 0)
		return lvwc_fail_errno(request->ctx, "cannot examine %s", mount->point);
	if (status.st_dev != mount->device || !S_ISDIR(status.st_mode))
		return 0;
	if ((rc = openat(top, ".", OPEN_FLAGS)) < 0)
		return lvwc_fail_errno(request->ctx, "cannot open %s", mount->point);
	mount->is_walked = true;
	lvwc_format(path, path_size, "%s", strcmp(mount->point, "/") == 0 ? "" : mount->point);
	walk.work.progress.total_bytes = walk.work.progress.left_bytes =
		(uint64_t)(usage.f_blocks - usage.f_bfree) * usage.f_frsize;
	rc = walk_folder(&walk, rc, status.st_ino, 0);
	walk.work.progress.left_bytes = 0;
	lvwc_report_work(request->ctx, &walk.work, true);
	return rc;
}
