/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Planning the drain of a running cache. */
#include "convert/drain.h"

#include "activate/query.h"
#include "convert/empty.h"
#include "convert/stack.h"
#include "device/ram.h"

/* The minor version of the target that brought "cleaner". */
#define CLEANER_SINCE 3
/* A write behind a disk's full queue waits about this long, so a longer pause gains nothing. */
#define LONGEST_PACING_PAUSE_MS 700

static int store_cleaner(struct lvwc_job *job, const struct lvwc_step *step)
{
	job->stored_cleaner = true;
	job->stopped_caching = true;
	return lvwc_edit_settings(job, step);
}

/*
 * Once the cache stops caching, each write queues behind its writeback at the disk. Keeping that
 * queue short takes a new table, so a pause and a second index: worth it only for a volume in use.
 */
static bool should_pace(struct lvwc_job *job, uint64_t jobs)
{
	const struct lvwc_instance *instance = &job->state.instance;
	uint64_t longest = job->options.max_pause_ms ? job->options.max_pause_ms : UINT64_MAX;
	struct lvwc_memory memory;

	if (job->preview || job->state.holder.open_count == 0 ||
	    job->state.origin_device.suspended || jobs == 0 ||
	    lvwc_used_blocks(&instance->status) <= 4 * jobs)
		return false;
	if (lvwc_probe_memory(job->ctx, &memory) < 0 ||
	    lvwc_index_bytes(instance->status.total_blocks, instance->line.mode) >
		    memory.available_bytes / 2)
		return false;
	return lvwc_estimate_pause(job, lvwc_blocks_to_suspend(instance)) <=
	       LVWC_MIN(longest, LONGEST_PACING_PAUSE_MS);
}

static int plan_stop_caching(struct lvwc_job *job)
{
	const struct lvwc_state *state = &job->state;
	uint64_t jobs = lvwc_settings_short_queue_jobs(&state->instance.line.settings);
	bool failed = state->instance.status.error;
	bool pace = !failed && !state->draining && should_pace(job, jobs);
	struct lvwc_stack stack;
	int rc;

	if (!failed && !pace) {
		/* Our note is no proof: a kill or a reload may have come after it. */
		if (!state->instance.line.settings.given[LVWC_SETTING_CLEANER])
			lvwc_add_step(job, LVWC_DO_STOP_CACHING, "stop caching new writes");
		return 0;
	}
	/* A failed instance never writes back again. A new one reads the cache and carries on. */
	rc = lvwc_stack_as_running(job, &stack);
	lvwc_setting_set(&stack.settings, LVWC_SETTING_CLEANER, 1);
	if (pace)
		lvwc_setting_set(&stack.settings, LVWC_SETTING_WRITEBACK_JOBS, jobs);
	lvwc_add_load(job, &stack);
	lvwc_add_switch(job, &stack.holder, "stop caching new writes");
	return rc;
}

int lvwc_plan_drain(struct lvwc_job *job, bool lasting)
{
	const struct lvwc_state *state = &job->state;
	const struct lvwc_instance *instance = &state->instance;
	uint64_t used = lvwc_used_blocks(&instance->status);
	bool stored = state->settings.given[LVWC_SETTING_CLEANER];
	bool must_wait = used > job->settled_blocks || instance->status.error;
	struct lvwc_target_version version;
	int rc = lvwc_dm_target_version(job->ctx, &version);

	if (rc == 0)
		rc = lvwc_check_failed_cache_is_readable(job);
	if (rc < 0)
		return rc;
	if (job->stored_cleaner && state->cached && !stored)
		return lvwc_fail(job->ctx, -ECANCELED, "another command turned caching back on");
	if (version.major == 1 && version.minor < CLEANER_SINCE) {
		lvwc_remark(job, LVWC_LOG_WARNING,
			    "this kernel cannot drain %s while I/O runs, as Linux 5.7 can: I/O is "
			    "held until all is written back",
			    job->volume);
		job->settled_blocks = UINT64_MAX;
		return job->options.max_pause_ms && used
			       ? lvwc_fail(job->ctx, -ETIME, "--max-pause cannot be kept to")
			       : 0;
	}

	if (must_wait && lasting && state->cached && !stored && !state->temporary) {
		struct lvwc_step *step =
			lvwc_add_step(job, LVWC_DO_COMMIT,
				      "store cleaner=1, so that the drain goes on after a reboot");

		step->edit = store_cleaner;
		step->stack.settings = state->settings;
		lvwc_setting_set(&step->stack.settings, LVWC_SETTING_CLEANER, 1);
	}
	/* Unlike cleaner, such watermarks leave no suspend with the whole cache to write back. */
	if (!must_wait || !state->temporary || instance->status.error ||
	    !lvwc_instance_keeps_nothing(instance))
		rc = plan_stop_caching(job);
	if (rc < 0 || !must_wait)
		return rc < 0 ? rc : lvwc_check_pause(job, used);
	lvwc_add_step(job, LVWC_DO_DRAIN,
		      "wait, unlocked and with I/O running, for %s to be written back",
		      lvwc_format_size(used * instance->line.settings.block_size).text);
	lvwc_end_round(job);
	return 0;
}
