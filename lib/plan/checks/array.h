/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a change owes to an md array that has the volume as a side. */
#pragma once

#include "plan/round.h"

/* Refuses a volume that an array holds, with the commands that take it out. */
int lvwc_check_out_of_array(struct lvwc_round *round);
/* Refuses to make the sectors larger under an array, which goes on using the old ones. */
int lvwc_check_array_sectors(struct lvwc_round *round, uint32_t block_size);
/* Lowers the block size to one with which a detached cache can return under the running array. */
int lvwc_fit_block_size_to_array(struct lvwc_round *round, struct lvwc_settings *settings);

/* Tells whether the origin is a side that giving up the cache would leave stale. */
int lvwc_leaves_stale_side(struct lvwc_round *round, bool *stale);
/* Keeps md from trusting such a side. This must come before the cache is erased or detached. */
int lvwc_plan_mark_stale_side(struct lvwc_round *round);
