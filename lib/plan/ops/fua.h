/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The writeback service runs a cache with nofua for a time, and stores nothing of that. */
#pragma once

#include "plan/round.h"

int lvwc_plan_drop_fua(struct lvwc_round *round);
/* Does nothing unless the cache runs with a nofua that is not stored. */
int lvwc_plan_restore_fua(struct lvwc_round *round);
