/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The legs of a mirrored cachevol, which is a raid1 LV. A set of legs has a bit for each. */
#pragma once

#include "format/metadata/vg.h"

#define LVWC_MAX_MIRROR_LEGS 64
#define LVWC_LEG_BIT(index) (UINT64_C(1) << (index))

struct lvwc_leg {
	struct lvwc_lv *meta; /* This has dm-raid's superblock. */
	struct lvwc_lv *image;
};

bool lvwc_lv_is_mirror(const struct lvwc_lv *lv);
/* Gives false past the last leg, and for an LV that is no mirror. */
bool lvwc_mirror_leg(const struct lvwc_lv *lv, unsigned index, struct lvwc_leg *out);
/* The copies beyond the first, as lvcreate counts them; 0 for an LV that is no mirror. */
unsigned lvwc_mirror_count(const struct lvwc_lv *lv);
uint64_t lvwc_legs_on(const struct lvwc_lv *lv, const struct lvwc_pv *pv);
/* Those that lack a PV, or were given up. */
uint64_t lvwc_lost_legs(const struct lvwc_lv *lv);
/* Whether lvcreate was cut short while it wiped the legs' superblocks. lvm never activates it. */
bool lvwc_mirror_is_half_made(const struct lvwc_lv *lv);
/* Whether it is a sub-LV that vgreduce --removemissing --force has turned into errors. */
bool lvwc_lv_is_given_up(const struct lvwc_lv *lv);

/* The extents that lvm takes on each PV for a leg of so many, with its superblock and bitmap. */
uint64_t lvwc_extents_of_leg(const struct lvwc_vg *vg, uint64_t extents);
