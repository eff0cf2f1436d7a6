/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How long a suspend would hold the volume's I/O. */
#pragma once

#include "plan/round.h"

/* What a suspend of a caching instance waits for: writeback in flight, and what joins it. */
uint64_t lvwc_blocks_to_suspend(const struct lvwc_instance *instance);
/* Estimates the time to write the blocks and load the index. A stall gives UINT64_MAX. */
int lvwc_estimate_pause(struct lvwc_round *round, uint64_t blocks, uint64_t *pause_ms);
/* Warns of a long pause, or refuses one that is longer than --max-pause. */
int lvwc_check_pause(struct lvwc_round *round, uint64_t blocks);
