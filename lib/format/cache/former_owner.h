/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What LVM's archive proves about the blocks in a cache. Without proof, nothing is assumed. */
#pragma once

#include "format/metadata/vg.h"

/* The largest size that a cached LV has had since it got its present cachevol. */
uint64_t lvwc_past_largest_sectors(const struct lvwc_lv *cached);

/* A sector of a cachevol, which in a raid1 one lies on each image. */
struct lvwc_position {
	const struct lvwc_lv *lv;
	uint64_t sector;
	const struct lvwc_device *device; /* in place of the LV: it has left a VG of this name */
};

/*
 * Whether the last cache to begin there was removed along with its volume, and the LV made
 * afterwards. Gives the name that the volume had.
 */
bool lvwc_past_cache_was_removed(const struct lvwc_vg *vg, struct lvwc_position at,
				 char name[2 * LVWC_NAME_SIZE]);
