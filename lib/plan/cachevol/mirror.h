/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A replace from or to a mirrored cachevol. No leg is ever rebuilt: the cache is drained, and moves
 * to a new mirror whose legs are in sync from the start.
 */
#pragma once

#include "plan/cachevol/allocate.h"

bool lvwc_replace_involves_mirror(const struct lvwc_round *round);
/* Gives the allocation the mirrors, the size and the sound legs of the present cachevol. */
int lvwc_allocation_start_from_legs(struct lvwc_round *round, struct lvwc_allocation *allocation);
/* Whether the kernel has failed a leg of the present cachevol. It needs the call above. */
bool lvwc_has_failed_leg(const struct lvwc_snapshot *snapshot);
/* lvm allocates nothing in a VG that lacks a PV, so one that had only legs of caches must go. */
int lvwc_plan_giving_up_legs(struct lvwc_round *round, const struct lvwc_allocation *allocation);
