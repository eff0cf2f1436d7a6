/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plan/drain/guard.h"

#include "plan/drain/dirty.h"
#include "plan/drain/pause.h"
#include "plan/tables.h"

#define MISREADS LVWC_FAULT_BIT(LVWC_FAULT_MISREADS)

int lvwc_keep_present_faults(struct lvwc_round *round, unsigned *faults)
{
	const struct lvwc_snapshot *now = round->snapshot;

	if (*faults)
		LVWC_TRY(lvwc_need(round, LVWC_FACT_TARGET));
	if (!now->facts.has_target)
		*faults = 0;
	lvwc_foreach_fault(fault, *faults) {
		const struct lvwc_fault_verdict *verdict = &now->facts.kernel[fault];

		LVWC_TRY(lvwc_need(round, LVWC_FACT_KERNEL_FAULT + fault));
		if (verdict->is == LVWC_FAULT_UNTRIED)
			lvwc_say(round, LVWC_LOG_WARNING,
				 "in a test, %s. The real command probes first, and does not cache "
				 "if so; \"lvwc guard --probe\" finds out now",
				 lvwc_fault_describe(fault, verdict).text);
		if (verdict->is == LVWC_FAULT_UNTRIED || verdict->is == LVWC_FAULT_ABSENT)
			*faults &= ~LVWC_FAULT_BIT(fault);
	}
	return 0;
}

unsigned lvwc_accepted_faults(const struct lvwc_snapshot *snapshot)
{
	unsigned accepted = 0;

	lvwc_foreach_fault(fault, snapshot->cached ? ~0U : 0)
		if (lvwc_node_lists(snapshot->lv->node, "tags",
				    lvwc_acceptance_tag(fault, snapshot->origin->id).text))
			accepted |= LVWC_FAULT_BIT(fault);
	return accepted;
}

static int find_faults(struct lvwc_round *round, enum lvwc_mode mode,
		       const struct lvwc_settings *settings, unsigned *faults)
{
	*faults = lvwc_faults_of(mode, settings) & ~lvwc_accepted_faults(round->snapshot);
	return lvwc_keep_present_faults(round, faults);
}

static int explain(struct lvwc_round *round, unsigned faults)
{
	const struct lvwc_facts *facts = &round->snapshot->facts;

	lvwc_foreach_fault(fault, faults) {
		struct lvwc_words words = lvwc_fault_describe(fault, &facts->kernel[fault]);

		if (lvwc_target_lacks_cleaner(facts))
			return lvwc_fail(round->ctx, -EOPNOTSUPP,
					 "%s, and cannot turn off the caching of %s; detach the "
					 "cache, " LVWC_KERNEL_REMEDY
					 ", or accept that with --force",
					 words.text, round->volume);
		lvwc_say(round, LVWC_LOG_WARNING,
			 "caching is off for %s, because %s; to have it back, " LVWC_KERNEL_REMEDY,
			 round->volume, words.text);
	}
	return 0;
}

int lvwc_guard_table(struct lvwc_round *round, struct lvwc_cache_table *table)
{
	unsigned faults;

	LVWC_TRY(find_faults(round, table->mode, &table->settings, &faults));
	table->is_guarded = faults;
	if (faults)
		lvwc_make_guarded(&table->mode, &table->settings);
	return explain(round, faults);
}

/* An empty cache that takes no more has no cached blocks to get wrong, in either mode. */
static bool needs_no_reload(const struct lvwc_snapshot *now)
{
	return now->instance.line.mode == LVWC_MODE_SSD ||
	       (now->draining && lvwc_used_blocks(&now->instance.status) == 0);
}

bool lvwc_runs_guarded(const struct lvwc_snapshot *snapshot, const struct lvwc_cache_table *table)
{
	struct lvwc_table_line line = snapshot->instance.line;

	lvwc_make_guarded(&line.mode, &line.settings);
	return snapshot->draining && needs_no_reload(snapshot) &&
	       lvwc_settings_equal(&line.settings, &table->settings);
}

int lvwc_find_running_faults(struct lvwc_round *round, unsigned *faults)
{
	const struct lvwc_snapshot *now = round->snapshot;

	*faults = 0;
	/* Nobody uses a volume that is active only for a drain. */
	if (!now->running || now->temporary)
		return 0;
	return find_faults(round, now->instance.line.mode, &now->instance.line.settings, faults);
}

static int plan_reload(struct lvwc_round *round)
{
	const struct lvwc_snapshot *now = round->snapshot;
	struct lvwc_cache_table table = lvwc_running_table(now);
	struct lvwc_index index = lvwc_running_index(round);

	lvwc_make_guarded(&table.mode, &table.settings);
	index.mode = table.mode;
	LVWC_TRY(lvwc_check_failed_cache_is_readable(round));
	/* A draining cache is written back whole by the suspend. That is slow, but right. */
	LVWC_TRY(lvwc_check_pause(
		round, now->draining ? index.dirty_blocks : lvwc_blocks_to_suspend(&now->instance),
		&index));
	lvwc_expect_table(round, &table);
	lvwc_add_reload(round, &table, "go on in ssd mode without caching");
	return 0;
}

int lvwc_guard_needs_restart(struct lvwc_round *round, bool *needs)
{
	const struct lvwc_snapshot *now = round->snapshot;
	const uint64_t blocks = now->instance.status.total_blocks;
	const uint64_t needed = lvwc_index_bytes(blocks, LVWC_MODE_SSD);
	/* An index may take nine tenths of what is free, as of what is freed. */
	const uint64_t freed = lvwc_index_bytes(blocks, LVWC_MODE_PMEM) / 10 * 9;

	*needs = false;
	/* The removal of a draining cache would write all of it back first. */
	if (needs_no_reload(now) || now->draining || !now->cache_is_live)
		return 0;
	LVWC_TRY(lvwc_need(round, LVWC_FACT_MEMORY));
	if (lvwc_index_fits(round, needed) || !lvwc_index_fits(round, needed - freed))
		return 0;
	LVWC_TRY(lvwc_need_open_count(round, now->device));
	*needs = now->device->open_count == 0;
	return 0;
}

int lvwc_plan_guard_running(struct lvwc_round *round)
{
	const struct lvwc_snapshot *now = round->snapshot;
	unsigned faults;

	LVWC_TRY(lvwc_find_running_faults(round, &faults));
	LVWC_TRY(explain(round, faults));
	if (faults && !needs_no_reload(now))
		return plan_reload(round);
	/* The run flag is no proof that the message came. */
	if (faults && !now->instance.line.settings.given[LVWC_SETTING_CLEANER])
		lvwc_add_step(round, LVWC_DO_STOP_CACHING, "stop caching new writes")->incidental =
			now->draining;
	return 0;
}

int lvwc_plan_leave_pmem_mode(struct lvwc_round *round)
{
	const struct lvwc_snapshot *now = round->snapshot;
	unsigned faults = now->temporary || needs_no_reload(now) ? 0 : MISREADS;

	LVWC_TRY(lvwc_keep_present_faults(round, &faults));
	if (!faults || lvwc_target_lacks_cleaner(&now->facts))
		return 0;
	LVWC_TRY(plan_reload(round));
	return LVWC_LOOK_AGAIN;
}
