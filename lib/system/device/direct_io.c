/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "system/device/direct_io.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "core/files.h"

#define HEAD_SIZE (16 * LVWC_KIB) /* a label, the header after it, and a new VG's first texts */
#define BUFFER_ALIGNMENT (64 * LVWC_KIB) /* the largest logical sector */

static int measure_device(struct lvwc_disk *disk)
{
	int flags = fcntl(disk->fd, F_GETFL);
	int sector_size;

	if (flags < 0 || ioctl(disk->fd, BLKGETSIZE64, &disk->size) < 0 ||
	    ioctl(disk->fd, BLKSSZGET, &sector_size) < 0)
		return -errno;
	disk->sector_size = (unsigned)sector_size;
	if (fcntl(disk->fd, F_SETFL, (flags & ~O_NONBLOCK) | O_DIRECT) == 0)
		disk->alignment = disk->sector_size;
	return 0;
}

int lvwc_disk_adopt(struct lvwc_disk *disk, int fd)
{
	*disk = (struct lvwc_disk){ .fd = fd, .sector_size = LVWC_SECTOR, .alignment = 1 };
	if (fd < 0 || fstat(fd, &disk->status) < 0)
		return -errno;
	if (S_ISBLK(disk->status.st_mode))
		return measure_device(disk);
	disk->size = (uint64_t)disk->status.st_size;
	return S_ISREG(disk->status.st_mode) ? 0 : -ENOTBLK;
}

int lvwc_disk_open(struct lvwc_disk *disk, const char *path, bool for_writing)
{
	int flags = for_writing ? O_RDWR : O_RDONLY;

	/* O_NONBLOCK: neither a FIFO nor an empty drive may hold up the open. */
	return lvwc_disk_adopt(disk, open(path, flags | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
}

void lvwc_disk_narrow(struct lvwc_disk *disk, uint64_t start, uint64_t size)
{
	disk->start = LVWC_MIN(start, disk->size);
	disk->size = LVWC_MIN(size, disk->size - disk->start);
}

void lvwc_disk_release(struct lvwc_disk *disk)
{
	lvwc_fd_release(&disk->fd);
	free(disk->head);
	disk->head = NULL;
	disk->head_size = 0;
}

static int transfer(struct lvwc_disk *disk, bool writing, uint64_t offset, uint8_t *data,
		    size_t size)
{
	if (offset > disk->size || size > disk->size - offset)
		return -ENXIO;
	offset += disk->start;
	while (size > 0) {
		ssize_t done = writing ? pwrite(disk->fd, data, size, (off_t)offset)
				       : pread(disk->fd, data, size, (off_t)offset);

		if (done < 0 && errno == EINTR)
			continue;
		if (done <= 0)
			return done < 0 ? -errno : -EIO;
		data += done;
		offset += (uint64_t)done;
		size -= (size_t)done;
	}
	return 0;
}

void *lvwc_aligned_buffer(size_t size)
{
	void *buffer;

	return posix_memalign(&buffer, BUFFER_ALIGNMENT, size) == 0 ? buffer : NULL;
}

void lvwc_disk_read_ahead(struct lvwc_disk *disk)
{
	size_t size = LVWC_MIN(LVWC_MAX(HEAD_SIZE, disk->alignment), disk->size);

	/* After a bad sector somewhere in it, the single reads may still succeed. */
	disk->head = lvwc_aligned_buffer(size);
	if (disk->head && transfer(disk, false, 0, disk->head, size) == 0)
		disk->head_size = size;
}

/* Goes through whole sectors in a buffer of our own, unless the request is aligned as it is. */
static int transfer_any(struct lvwc_disk *disk, bool writing, uint64_t offset, uint8_t *data,
			size_t size)
{
	LVWC_AUTO(lvwc_free_release) uint8_t *buffer = NULL;
	size_t before = offset % disk->alignment;
	size_t span = (before + size + disk->alignment - 1) / disk->alignment * disk->alignment;

	if (size == 0 || (offset | size | (uintptr_t)data) % disk->alignment == 0)
		return transfer(disk, writing, offset, data, size);
	buffer = lvwc_aligned_buffer(span);
	if (!buffer)
		return -ENOMEM;
	if (!writing || span != size)
		LVWC_TRY(transfer(disk, false, offset - before, buffer, span));
	if (!writing) {
		memcpy(data, buffer + before, size);
		return 0;
	}
	memcpy(buffer + before, data, size);
	return transfer(disk, true, offset - before, buffer, span);
}

int lvwc_disk_read(struct lvwc_disk *disk, uint64_t offset, void *data, size_t size)
{
	if (offset >= disk->head_size || size > disk->head_size - offset)
		return transfer_any(disk, false, offset, data, size);
	memcpy(data, disk->head + offset, size);
	return 0;
}

int lvwc_disk_write(struct lvwc_disk *disk, uint64_t offset, const void *data, size_t size)
{
	return transfer_any(disk, true, offset, (uint8_t *)data, size);
}

int lvwc_disk_flush(struct lvwc_disk *disk)
{
	return TEMP_FAILURE_RETRY(fsync(disk->fd)) < 0 ? -errno : 0;
}

static int compare(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

int lvwc_compare_identity(const struct stat *a, const struct stat *b)
{
	if (S_ISBLK(a->st_mode) && S_ISBLK(b->st_mode))
		return compare(a->st_rdev, b->st_rdev);
	return a->st_dev != b->st_dev ? compare(a->st_dev, b->st_dev)
				      : compare(a->st_ino, b->st_ino);
}
