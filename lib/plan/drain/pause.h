/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How long a suspend would hold the volume's I/O. */
#pragma once

#include "plan/round.h"

/* The index that the kernel builds, with I/O held, when it resumes on a writecache table. */
struct lvwc_index {
	enum lvwc_mode mode;
	uint64_t blocks;
	uint64_t dirty_blocks;
};

struct lvwc_index lvwc_empty_index(const struct lvwc_cachevol *cachevol,
				   const struct lvwc_settings *settings);
/* That of a new instance on the running cache. */
struct lvwc_index lvwc_running_index(const struct lvwc_round *round);

/* Nobody waits for a volume that is active only because this attach made it or looks into it. */
bool lvwc_attach_holds_io(const struct lvwc_round *round);
/* What a suspend of a caching instance waits for: writeback in flight, and what joins it. */
uint64_t lvwc_blocks_to_suspend(const struct lvwc_instance *instance);
/* Whether there is RAM for an index of this size. It takes the fact LVWC_FACT_MEMORY. */
bool lvwc_index_fits(const struct lvwc_round *round, uint64_t bytes);
/* Refuses to load a table whose index would take the machine's last RAM. */
int lvwc_check_index_fits(struct lvwc_round *round, uint64_t bytes);
/* Does so ahead, for a move to a larger cache, which loads two tables for it in turn. */
int lvwc_check_swap_fits(struct lvwc_round *round, const struct lvwc_index *next);
/* The pause of a switch with nothing to write back. `index` is NULL for a table without a cache. */
uint64_t lvwc_index_pause_ms(const struct lvwc_index *index);
/* Warns of a long pause, or refuses one that is longer than --max-pause. */
int lvwc_check_pause(struct lvwc_round *round, uint64_t blocks, const struct lvwc_index *next);
