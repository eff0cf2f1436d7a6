/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A writecache on a device that no metadata describes, as dmsetup makes one. */
#pragma once

#include "format/contents/volume_io.h"
#include "system/device/findings.h"

/*
 * Finds the first dirty cache that begins in the first 16 MiB of the device or of a partition.
 * Fails if that cannot be read, if a cache there is too damaged to count, or if it is a raw
 * namespace with a PV inside.
 */
int lvwc_probe_stray_cache(struct lvwc_ctx *ctx, dev_t device, struct lvwc_stray_cache *out);

enum lvwc_cache_search {
	LVWC_SEARCH_START,      /* each sector of the first 16 MiB */
	LVWC_SEARCH_THROUGHOUT, /* and then the start of each MiB, where a cachevol would begin */
	LVWC_ERASE_THROUGHOUT,  /* erases every superblock in those places */
};

/* Searches one volume for a cache that begins within `bytes`. `out` starts zeroed. */
int lvwc_search_caches(struct lvwc_ctx *ctx, struct lvwc_volume *volume, uint64_t bytes,
		       enum lvwc_cache_search kind, struct lvwc_stray_cache *out);
