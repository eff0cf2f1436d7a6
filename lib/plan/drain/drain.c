/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plan/drain/drain.h"

#include <inttypes.h>
#include <string.h>

#include "plan/drain/dirty.h"
#include "plan/drain/guard.h"
#include "plan/drain/pass_rules.h"
#include "plan/tables.h"

/* A write behind a disk's full queue waits about this long, so a longer pause gains nothing. */
#define LONGEST_PACING_PAUSE_MS 700
#define LEAST_PACED_BYTES (512 * LVWC_KIB)

/*
 * Once the cache stops caching, each write queues behind its writeback at the disk. Keeping that
 * queue short takes a new table, so a pause and a second index, which only a busy volume on a
 * rotating disk repays. Writeback that has begun could hang that pause.
 */
static int choose_pace(struct lvwc_round *round, uint64_t *jobs)
{
	const struct lvwc_snapshot *now = round->snapshot;
	const struct lvwc_instance *instance = &now->instance;
	const struct lvwc_table_line *line = &instance->line;
	uint64_t short_queue = lvwc_settings_short_queue_jobs(&line->settings, line->mode);
	struct lvwc_index index = lvwc_running_index(round);
	uint64_t limit = round->request->options.max_pause_ms;
	uint64_t pause = lvwc_index_pause_ms(&index);

	*jobs = 0;
	if (instance->status.error || instance->status.writeback_blocks || now->draining ||
	    now->device->open_count == 0 || now->origin_device->suspended || !now->origin_rotates ||
	    short_queue == 0 ||
	    lvwc_used_blocks(&instance->status) * line->settings.block_size <= LEAST_PACED_BYTES)
		return 0;
	LVWC_TRY(lvwc_need(round, LVWC_FACT_MEMORY));
	if (lvwc_index_bytes(instance->status.total_blocks, line->mode) >
	    now->facts.memory.available_bytes / 2)
		return 0;
	if (pause > LONGEST_PACING_PAUSE_MS || (limit && pause > limit))
		return 0;
	*jobs = short_queue;
	round->outcome.pause_ms = LVWC_MAX(round->outcome.pause_ms, pause);
	return 0;
}

/* Where a drain has a table of its own anyway, that has no limit for a write error to hang on. */
static void lift_job_limit(struct lvwc_cache_table *table)
{
	if (!lvwc_settings_job_limit_is_safe(&table->settings, table->mode))
		lvwc_setting_unset(&table->settings, LVWC_SETTING_WRITEBACK_JOBS);
}

static int plan_stop_caching(struct lvwc_round *round)
{
	const struct lvwc_snapshot *now = round->snapshot;
	struct lvwc_cache_table table = lvwc_running_table(now);
	uint64_t limit;
	uint64_t jobs;

	LVWC_TRY(choose_pace(round, &jobs));
	if (!now->instance.status.error && !jobs) {
		/* The run flag is no proof, as a kill may have come between it and the message. */
		if (!table.settings.given[LVWC_SETTING_CLEANER])
			lvwc_add_step(round, LVWC_DO_STOP_CACHING, "stop caching new writes");
		return 0;
	}
	/* A failed instance never writes back again. A new one reads the cache and carries on. */
	lvwc_setting_set(&table.settings, LVWC_SETTING_CLEANER, 1);
	if (jobs)
		lvwc_setting_set(&table.settings, LVWC_SETTING_WRITEBACK_JOBS, jobs);
	lift_job_limit(&table);
	/* The kernel's own limit hangs too. Only in ssd mode is it needed, to bound the RAM. */
	lvwc_setting_effective(&table.settings, LVWC_SETTING_WRITEBACK_JOBS, table.mode, &limit);
	if (!jobs && table.mode == LVWC_MODE_PMEM && limit > 1 &&
	    lvwc_used_blocks(&now->instance.status) >= limit)
		lvwc_setting_set(&table.settings, LVWC_SETTING_WRITEBACK_JOBS, 0);
	lvwc_add_reload(round, &table, "stop caching new writes");
	return 0;
}

static int check_drain_while_suspended(struct lvwc_round *round, uint64_t used)
{
	if (round->request->options.max_pause_ms && used)
		return lvwc_fail(round->ctx, -ETIME,
				 "this kernel holds the I/O of %s until all of its cache is "
				 "written back, which may take longer than --max-pause allows; "
				 "leave that option out, or boot Linux 5.7 or later",
				 round->volume);
	LVWC_TRY(lvwc_need_open_count(round, round->snapshot->device));
	if (used && round->snapshot->device->open_count)
		lvwc_refuse_unless_forced(
			round, LVWC_RISK_HANG,
			"this kernel cannot drain %s while I/O runs, as Linux 5.7 "
			"can, so its users would hang until all is written back; "
			"close it first",
			round->volume);
	else if (used)
		lvwc_say(round, LVWC_LOG_NOTICE,
			 "this kernel drains %s in one suspend: I/O is held until all is written "
			 "back",
			 round->volume);
	return 0;
}

static struct lvwc_step *add_drain(struct lvwc_round *round, uint64_t bytes)
{
	const struct lvwc_snapshot *now = round->snapshot;
	bool sorted = round->request->options.sorted && !lvwc_has_done(round, LVWC_DO_DRAIN);
	struct lvwc_step *step;

	if (sorted && now->instance.status.error)
		lvwc_say(
			round, LVWC_LOG_NOTICE,
			"%s drains unsorted: its cache has met an I/O error, and a pass that meets "
			"another may never end",
			round->volume);
	else if (sorted && now->temporary)
		lvwc_say(round, LVWC_LOG_NOTICE,
			 "%s goes on with an earlier, unsorted drain; for a sorted copy, interrupt "
			 "this and run \"lvwc lvchange -an %s\" first",
			 round->volume, round->volume);
	sorted &= !now->instance.status.error && !now->temporary;
	step = lvwc_add_step(round, LVWC_DO_DRAIN,
			     "wait, %swith I/O running, for %s to be written back%s",
			     sorted ? "" : "unlocked and ", lvwc_format_size(bytes).text,
			     sorted ? " in a sorted pass" : "");
	step->sorted = sorted;
	return step;
}

int lvwc_plan_drain(struct lvwc_round *round, const struct lvwc_index *next)
{
	const struct lvwc_snapshot *now = round->snapshot;
	const struct lvwc_instance *instance = &now->instance;
	uint64_t used = lvwc_used_blocks(&instance->status);
	bool lacks_stored_cleaner = now->cached && !now->settings.given[LVWC_SETTING_CLEANER];
	struct lvwc_index renewed = lvwc_running_index(round);
	bool lasting = !next;
	struct lvwc_step *step;

	LVWC_TRY(lvwc_need(round, LVWC_FACT_TARGET));
	LVWC_TRY(lvwc_check_failed_cache_is_readable(round));
	LVWC_TRY(lvwc_plan_leave_pmem_mode(round));
	if (lacks_stored_cleaner && lvwc_has_done(round, LVWC_DO_STORE_CLEANER))
		return lvwc_fail(round->ctx, -ECANCELED, "another command turned caching back on");
	if (instance->status.error || lvwc_target_lacks_cleaner(&now->facts))
		LVWC_TRY(lvwc_check_pause(round, 0, instance->status.error ? &renewed : next));
	if (lvwc_target_lacks_cleaner(&now->facts))
		return check_drain_while_suspended(round, used);
	if (used <= round->journal->settled_blocks && !instance->status.error) {
		LVWC_TRY(plan_stop_caching(round));
		return lvwc_check_pause(round, used, next);
	}
	/* If the pause is too long even with nothing left to write, do not begin. */
	if (round->request->options.max_pause_ms && !now->draining)
		LVWC_TRY(lvwc_check_pause(round, 0, next));
	if (lasting && lacks_stored_cleaner && !now->temporary) {
		step = lvwc_add_step(round, LVWC_DO_STORE_CLEANER,
				     "store cleaner=1, so that the drain goes on after a reboot");
		step->despite_missing_pvs = true;
		step->table.settings = now->settings;
		lvwc_setting_set(&step->table.settings, LVWC_SETTING_CLEANER, 1);
	}
	if (!now->temporary || instance->status.error || !lvwc_instance_keeps_nothing(instance))
		LVWC_TRY(plan_stop_caching(round));
	step = add_drain(round, used * instance->line.settings.block_size);
	/* A forced detach can then give up a cache that is gone, or copy one that is closed. */
	step->outlives_error = lasting && round->request->options.force && now->cached &&
			       !instance->status.error &&
			       (lvwc_lv_unseen_pv(now->cachevol) ||
				(now->cache_is_live && now->device->open_count == 0));
	return LVWC_LOOK_AGAIN;
}

/* A forced detach copies the blocks itself where the kernel has failed to, or is sure to fail. */
static bool takes_no_writes(const struct lvwc_round *round)
{
	const struct lvwc_cachevol *cachevol = &round->before.cachevol;
	bool is_read_only = false;

	for (size_t i = 0; i < cachevol->device_count; i++)
		is_read_only |= cachevol->devices[i]->read_only;
	return round->request->options.force && strcmp(round->request->operation, "detach") == 0 &&
	       (is_read_only || lvwc_has_done(round, LVWC_DO_STOP_VOLUME));
}

int lvwc_check_origin_present(struct lvwc_round *round)
{
	const struct lvwc_pv *unseen = lvwc_pv_that_origin_lacks(round->snapshot);

	if (!unseen)
		return 0;
	return lvwc_fail(round->ctx, -ENODEV,
			 "the cache of %s holds blocks for an origin that lacks its PV %s; bring "
			 "that back first. If it is gone for good, \"lvwc lvconvert --uncache "
			 "--discard-cached-writes %s\" frees the cache",
			 round->volume, unseen->name, round->volume);
}

int lvwc_plan_write_back(struct lvwc_round *round, uint64_t blocks, bool discards_unreadable)
{
	const struct lvwc_snapshot *now = round->snapshot;
	char amount[64] = "what the cache holds";

	LVWC_TRY(lvwc_plan_reach_origin(round));
	if (blocks)
		lvwc_format(amount, sizeof(amount), "%" PRIu64 " blocks", blocks);
	lvwc_add_step(round, LVWC_DO_WRITE_BACK, "write %s to the origin, and sync it", amount)
		->discards_unreadable = discards_unreadable;
	/*
	 * Left there, the blocks would one day be replayed over newer data. A cache that takes no
	 * writes is detached under the same lock instead.
	 */
	lvwc_add_erase(round, now->cachevol, now->cachevol->name, &now->settings)->may_fail =
		takes_no_writes(round);
	return 0;
}

/* The kernel drains with the VG unlocked, which our own copy cannot. */
static int plan_temporary_activation(struct lvwc_round *round)
{
	size_t first = round->step_count;
	struct lvwc_cache_table table;

	LVWC_TRY(lvwc_stored_table(round->snapshot, &round->snapshot->settings, &table));
	lvwc_mapping_make_temporary(&table.device);
	/* The wrong permission makes "lvm lvchange -ay" reload it, which ends the run flag. */
	table.device.read_only = !table.device.read_only;
	table.origin.read_only = table.cachevol.read_only = false;
	/* Unlike cleaner, these leave no suspend with the whole cache to write back. */
	lvwc_setting_set(&table.settings, LVWC_SETTING_HIGH_WATERMARK, 0);
	lvwc_setting_set(&table.settings, LVWC_SETTING_LOW_WATERMARK, 0);
	lift_job_limit(&table);
	lvwc_plan_start(round, &table);
	lvwc_mark_incidental(round, first);
	return LVWC_LOOK_AGAIN;
}

static int plan_sorted_copy(struct lvwc_round *round, uint64_t blocks)
{
	const struct lvwc_snapshot *now = round->snapshot;

	LVWC_TRY(lvwc_need(round, LVWC_FACT_BACKLOG));
	lvwc_say(round, LVWC_LOG_NOTICE,
		 "volume group %s stays locked while %s is copied to the origin of %s, which takes "
		 "a rotating disk about %s",
		 now->vg->name, lvwc_format_size(blocks * now->settings.block_size).text,
		 round->volume, lvwc_format_duration(lvwc_backlog_ms(&now->facts.backlog)).text);
	return lvwc_plan_write_back(round, blocks, false);
}

static int plan_empty_inactive(struct lvwc_round *round)
{
	const struct lvwc_snapshot *now = round->snapshot;
	struct lvwc_index index = lvwc_empty_index(&round->before.cachevol, &now->settings);
	uint64_t blocks;

	LVWC_TRY(lvwc_check_cache_unused(round));
	LVWC_TRY(lvwc_plan_reach_cachevol(round));
	LVWC_TRY(lvwc_count_dirty(round, &blocks));
	if (blocks == 0)
		return 0;
	LVWC_TRY(lvwc_check_origin_present(round));
	if (round->request->options.sorted)
		return plan_sorted_copy(round, blocks);
	LVWC_TRY(lvwc_need(round, LVWC_FACT_TARGET));
	LVWC_TRY(lvwc_need(round, LVWC_FACT_MEMORY));
	if (now->facts.has_target && now->mode != LVWC_MODE_UNKNOWN && !takes_no_writes(round) &&
	    lvwc_index_fits(round, lvwc_index_bytes(index.blocks, LVWC_MODE_SSD)))
		return plan_temporary_activation(round);
	return lvwc_plan_write_back(round, blocks, false);
}

int lvwc_plan_empty(struct lvwc_round *round, const struct lvwc_index *next)
{
	const struct lvwc_snapshot *now = round->snapshot;

	if (!now->active)
		return now->cached ? plan_empty_inactive(round) : 0;
	if (now->cached && !now->cache_is_live)
		LVWC_TRY(lvwc_check_bypassed_cache_is_empty(round));
	return now->running ? lvwc_plan_drain(round, next) : 0;
}
