/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where a PV may lie in what --devices names: all of it, or partitions of a whole-disk image. */
#pragma once

#include "core/context.h"
#include "device/device.h"

struct lvwc_places {
	struct lvwc_device *items; /* only the path, and for a partition its number and bounds */
	size_t count;
};

/*
 * Adds each partition of an image file that has an LVM label. Adds the whole file or device too,
 * unless only partitions have one. `path` must outlive the list.
 */
int lvwc_places_add(struct lvwc_ctx *ctx, struct lvwc_places *places, const char *path);
void lvwc_places_release(struct lvwc_places *places);
