/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reading a raid1 LV without activating it, which would write to its superblocks. */
#pragma once

#include "format/metadata/vg.h"

/* The legs that are present and in sync, as far as their own superblocks can tell. */
uint64_t lvwc_raid1_legs_in_sync(const struct lvwc_lv *lv);
/* The leg that the kernel would read the LV's data from. */
int lvwc_raid1_current_leg(const struct lvwc_lv *lv, const struct lvwc_lv **out);
