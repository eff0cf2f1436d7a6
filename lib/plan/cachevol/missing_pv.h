/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Telling a cache device that is gone from one that is only out of sight. */
#pragma once

#include "plan/round.h"

/* Sets whether the cache is lost. Refuses when its unseen PV is only filtered out. */
int lvwc_is_cache_lost(struct lvwc_round *round, bool *lost);
/* Refuses, naming the PV and the way out, unless a whole copy of the cache is visible. */
int lvwc_check_cache_present(struct lvwc_round *round);
/* It needs LVWC_FACT_MIRRORS. A mirror that a dry run has only foreseen is sound. */
struct lvwc_mirror_state lvwc_mirror_state(const struct lvwc_snapshot *snapshot);
/* Refuses a mirrored cachevol that has lost every leg that is in sync. */
int lvwc_check_leg_in_sync(struct lvwc_round *round);
/* Before a mirror runs without a leg, stores that the leg will be stale. */
void lvwc_plan_stale_legs(struct lvwc_round *round);
/* Refuses to give up a lost cache that may be inside something, or of which a part can be read. */
int lvwc_check_nothing_to_rescue(struct lvwc_round *round);
