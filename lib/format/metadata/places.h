/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The places where a scan looks for PVs: block devices, image files and their partitions. */
#pragma once

#include "format/metadata/pv_read.h"

/* The caller sets the first three members, and zeroes the rest. */
struct lvwc_places {
	struct lvwc_ctx *ctx;
	struct dm_pool *pool;      /* for the paths */
	bool for_report;           /* so lvm's answer to an earlier one may do */
	struct lvwc_device *items; /* only the path, and for a partition its number and bounds */
	size_t count;
};

/* Lists what --devices names or, without it, the PVs that lvm sees and then their duplicates. */
int lvwc_places_find(struct lvwc_places *places);
void lvwc_places_release(struct lvwc_places *places);

/* Gives "an md array" or "a multipath device" when the device is part of one, or else NULL. */
const char *lvwc_leg_of(struct lvwc_ctx *ctx, const struct lvwc_pv_on_disk *on_disk);
