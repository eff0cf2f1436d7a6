/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A writecache on a device that no metadata describes, as dmsetup makes one. */
#ifndef LVWC_PROBE_STRAY_CACHE_H
#define LVWC_PROBE_STRAY_CACHE_H

#include "core/context.h"

struct lvwc_stray_cache {
	char device[128];      /* the one that was asked about, or a partition of it */
	uint64_t start_sector; /* of its superblock */
	uint64_t dirty_blocks; /* 0 when there is none, or it is clean */
	bool made_by_lvm;      /* it follows what is left of LVM metadata with a writecache */
};

/*
 * The first dirty cache that begins in the first 16 MiB of the device or of a partition of it.
 * Fails if that cannot be read, or if a cache there is too damaged to count.
 */
int lvwc_probe_stray_cache(struct lvwc_ctx *ctx, dev_t device, struct lvwc_stray_cache *out);

#endif
