/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* For a dry run: adds to a VG's tree what lvm would add. Such a tree is never committed. */
#pragma once

#include "format/metadata/vg.h"

struct lvwc_foreseen_lv {
	const char *name;
	uint64_t extents;
	unsigned stripes;
	const struct lvwc_device *const *devices;
	size_t device_count;
	bool elsewhere; /* It goes on the other PVs first, and on those devices only after them. */
	uint64_t meta_extents; /* With these, it is a mirror with a leg on each of the devices. */
};

/* The device must outlive the VG. */
int lvwc_vg_foresee_pv(struct lvwc_vg *vg, const struct lvwc_device *device, uint64_t extents);
void lvwc_vg_foresee_no_pv(struct lvwc_vg *vg, dev_t device);
/* Gives the LV new extents, as many as it has, on that device. */
int lvwc_vg_foresee_move(struct lvwc_lv *lv, const struct lvwc_device *device);
int lvwc_vg_foresee_lv(struct lvwc_vg *vg, const struct lvwc_foreseen_lv *wanted,
		       struct lvwc_lv **out);
