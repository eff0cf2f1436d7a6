/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Facts about devices and the machine that decide whether a cache is safe. */
#ifndef LVWC_PROBE_PROBE_H
#define LVWC_PROBE_PROBE_H

#include <blkid.h>

#include "image/volume.h"

struct lvwc_contents {
	char signatures[128];     /* all that libblkid sees, such as "xfs" or "gpt, PMBR"; or "" */
	char partition_table[16]; /* such as "gpt", when read with the given sector size; or "" */
	uint32_t block_size;      /* the smallest I/O that the contents use; 0 when unknown */
	bool blank;               /* no signature, and nothing but zeros where we looked */
};

/* libblkid on a stretch of a device or file, with no stale page cached for it. NULL on failure. */
blkid_probe lvwc_probe_start(int fd, uint64_t offset, uint64_t size);
int lvwc_probe_contents(struct lvwc_ctx *ctx, struct lvwc_volume *volume, unsigned sector_size,
			struct lvwc_contents *out);
/* Erases the magic of every signature there, and syncs. */
int lvwc_probe_wipe(struct lvwc_ctx *ctx, struct lvwc_volume *volume);

/* What lies under a PV, looking through partitions and device-mapper. */
struct lvwc_media {
	bool dax;               /* as stock LVM tests it, to choose the mode */
	bool page_aligned;      /* false for a partition that DAX cannot map */
	char volatile_why[128]; /* such as "a RAM disk"; "" when it keeps its data */
	bool unarmed;           /* a DIMM beneath it; volatile_why is then set too */
	char slow_mode[16];     /* "raw" or "sector" for pmem that could have DAX and has not */
	char namespace_name[32];
	dev_t pmem_disk;   /* of that namespace */
	bool asynchronous; /* DAX that needs a flush by the host, as virtio-pmem has */
};

int lvwc_probe_media(struct lvwc_ctx *ctx, dev_t device, struct lvwc_media *out);
/*
 * How many of these sectors of the device are known to be bad. Exact through partitions and linear
 * or striped mappings; beneath any other layer, every bad sector counts.
 */
uint64_t lvwc_probe_bad_sectors(dev_t device, uint64_t start, uint64_t length);

struct lvwc_memory {
	uint64_t total_bytes;
	uint64_t available_bytes;
};

int lvwc_probe_memory(struct lvwc_ctx *ctx, struct lvwc_memory *out);

#endif
