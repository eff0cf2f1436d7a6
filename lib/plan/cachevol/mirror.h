/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A replace from or to a mirrored cachevol. The cache is drained, and moves to a new mirror whose
 * legs are in sync from the start, so it never depends on a single device.
 */
#pragma once

#include "plan/cachevol/allocate.h"

bool lvwc_replace_involves_mirror(const struct lvwc_round *round);
/* Gives the allocation the mirrors, the size and the sound legs of the present cachevol. */
int lvwc_allocation_start_from_legs(struct lvwc_round *round, struct lvwc_allocation *allocation);
