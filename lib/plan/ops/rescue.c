/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plan/ops/rescue.h"

#include <inttypes.h>

#include "plan/cachevol/emptiness.h"
#include "plan/drain/dirty.h"
#include "plan/drain/drain.h"
#include "plan/ops/check.h"
#include "plan/recovery.h"

int lvwc_plan_rescue(struct lvwc_round *round)
{
	const struct lvwc_snapshot *now = round->snapshot;
	const struct lvwc_dirty_count *dirty = &now->facts.dirty;
	bool discards = round->request->options.discard_cached_writes;

	LVWC_TRY(lvwc_check_cache_at_rest(round, "flush"));
	LVWC_TRY(lvwc_plan_recovery(round));
	LVWC_TRY(lvwc_check_cache_unused(round));
	LVWC_TRY(lvwc_plan_reach_cachevol(round));
	LVWC_TRY(lvwc_need(round, LVWC_FACT_DIRTY_BLOCKS));
	LVWC_TRY(lvwc_warn_if_blank(round));
	lvwc_summarise(round, "already has nothing in its cache",
		       "written back %s, and its cache is empty",
		       discards ? "as far as its cache could be read" : "to its origin");
	if (discards)
		lvwc_note_erasure(round, "any cached writes of %s that cannot be read",
				  round->volume);
	/* Entries that cannot be read stop the count, but not the copy of all the others. */
	if (dirty->error || dirty->blocks)
		LVWC_TRY(lvwc_plan_write_back(round, dirty->blocks, discards));
	return lvwc_plan_leave_inactive(round);
}

int lvwc_plan_rescue_devices(struct lvwc_round *round)
{
	const struct lvwc_pair_facts *pair = &round->snapshot->on_device.pair;
	bool discards = round->request->options.discard_cached_writes;
	struct lvwc_outcome *outcome = &round->outcome;
	const char *origin = pair->origin;

	lvwc_format(outcome->summary, sizeof(outcome->summary),
		    "%s %s written back to %s, and its cache is empty", pair->cache,
		    lvwc_is_or_would_be(round), origin);
	lvwc_format(outcome->summary_unchanged, sizeof(outcome->summary_unchanged),
		    "%s already has nothing in its cache", pair->cache);
	if (pair->dirty_blocks == 0 && pair->lost_blocks == 0)
		return 0;
	if (pair->blocks_past_end > 0 && !discards)
		return lvwc_fail(
			round->ctx, -ERANGE,
			"%" PRId64 " blocks of %s lie past the end of %s, so that may be "
			"the wrong origin. If it is the right one, --discard-cached-writes "
			"gives those up",
			pair->blocks_past_end, pair->cache, origin);
	lvwc_ask(round,
		 LVWC_QUESTION_WRITE_BACK | (pair->lost_blocks ? LVWC_QUESTION_LOSE_WRITES : 0),
		 "A cache does not record its origin. Write the %" PRId64 " blocks of %s to %s?",
		 pair->dirty_blocks, pair->cache, origin);
	if (discards)
		lvwc_note_erasure(round, "any cached writes that cannot be read or placed");
	lvwc_add_step(round, LVWC_DO_WRITE_BACK, "write %" PRId64 " blocks to %s, and sync it",
		      pair->dirty_blocks, origin)
		->discards_unreadable = discards;
	lvwc_add_step(round, LVWC_DO_ERASE, "erase the cache on %s", pair->cache);
	return 0;
}
