/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads and writes at any offset of a device or image file, past the page cache of a device. */
#pragma once

#include <sys/stat.h>

#include "core/util.h"

struct lvwc_disk {
	int fd; /* negative when closed */
	struct stat status;
	uint64_t start; /* of the part in use, from which offsets count */
	uint64_t size;
	unsigned sector_size;
	unsigned alignment; /* what requests must keep to */
	uint8_t *head;      /* its first bytes, once lvwc_disk_read_ahead() has run */
	size_t head_size;
};

/* All of these give a negative errno, and set no message. */
int lvwc_disk_open(struct lvwc_disk *disk, const char *path, bool for_writing);
/* Takes over `fd`, also on failure. */
int lvwc_disk_adopt(struct lvwc_disk *disk, int fd);
/* Keeps all later I/O within a partition, or as much of it as the file has. */
void lvwc_disk_narrow(struct lvwc_disk *disk, uint64_t start, uint64_t size);
void lvwc_disk_release(struct lvwc_disk *disk);
/* Reads the start in one request, which serves later reads of the label and the header. */
void lvwc_disk_read_ahead(struct lvwc_disk *disk);
int lvwc_disk_read(struct lvwc_disk *disk, uint64_t offset, void *data, size_t size);
/* Keeps the rest of a sector that it covers in part. */
int lvwc_disk_write(struct lvwc_disk *disk, uint64_t offset, const void *data, size_t size);
int lvwc_disk_flush(struct lvwc_disk *disk);

/* Orders files, and gives 0 for two names of one device or file. */
int lvwc_compare_identity(const struct stat *a, const struct stat *b);

/* Returns a buffer that is aligned for any device, or NULL. The caller frees it. */
void *lvwc_aligned_buffer(size_t size);
