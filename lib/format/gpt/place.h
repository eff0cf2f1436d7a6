/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where a new partition goes. It does no I/O. */
#pragma once

#include "system/device/partition.h"

/* Takes the first gap that is large enough, and the lowest free number. */
void lvwc_gpt_place(const struct lvwc_gpt *gpt, uint64_t size_bytes, struct lvwc_room *out);
/* Does the same as if `old` were not there, and gives the new one its number. It may be NULL. */
void lvwc_gpt_place_instead(const struct lvwc_gpt *gpt, const struct lvwc_partition *old,
			    uint64_t size_bytes, struct lvwc_room *out);
void lvwc_gpt_leave_out(struct lvwc_gpt *gpt, const struct lvwc_partition *partition);
