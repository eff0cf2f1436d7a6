/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A cache must not hold in the clear what its origin encrypts. */
#pragma once

#include "plan/round.h"

int lvwc_check_encryption(struct lvwc_round *round, const struct lvwc_cachevol *cachevol);
/* After that check: whether a cache on this PV of the VG would be such a one. */
bool lvwc_would_expose(const struct lvwc_round *round, const struct lvwc_device *device);
/*
 * Zeroes the present cachevol if it is such a one. The kernel must have let go of it, and the
 * metadata must still name it: then a second run after a kill comes here again.
 */
int lvwc_plan_scrub(struct lvwc_round *round);
/* A cachevol that lacks a PV is not zeroed: with its superblock back, zeros would read as data. */
int lvwc_check_lost_cache_exposes_nothing(struct lvwc_round *round);
