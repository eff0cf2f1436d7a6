/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writing back what is cached, and going on caching. The kernel alone is asked. */
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "activate/flush_pass.h"
#include "activate/query.h"
#include "convert/drain.h"
#include "core/clock.h"
#include "core/files.h"

#define POLL_MS 50

/* 1 when the volume runs a cache: under its snapshots, as a thin pool's data, or by itself. */
static int find_running(struct lvwc_job *job, struct dm_pool *pool)
{
	static const char *const suffixes[] = { "-real", "_tdata", "" };
	struct lvwc_state *state = &job->state;
	const char *base = dm_build_dm_name(pool, job->name.vg, job->name.lv, NULL);
	int rc = base ? lvwc_dm_available(job->ctx) : lvwc_fail_memory(job->ctx);

	if (rc <= 0)
		return rc;
	rc = 0;
	for (size_t i = 0; rc == 0 && i < LVWC_COUNT(suffixes); i++) {
		char name[LVWC_NAME_SIZE];

		if (!lvwc_format(name, sizeof(name), "%s%s", base, suffixes[i]))
			continue;
		rc = lvwc_dm_find_name(job->ctx, name, &state->holder);
		if (rc == 0 && state->holder.live_table &&
		    lvwc_starts_with(state->holder.uuid, "LVM-"))
			rc = lvwc_dm_instance(job->ctx, &state->holder, &state->instance);
	}
	return rc;
}

static int start_pass(struct lvwc_job *job)
{
	int rc;

	while ((rc = lvwc_flush_pass_start(job->ctx, &job->state.holder)) == -EAGAIN &&
	       lvwc_check_interrupt(job->ctx) == 0)
		lvwc_sleep_ms(POLL_MS);
	return rc;
}

static int fail_pass(struct lvwc_job *job, int code)
{
	if (code == -EBUSY)
		return lvwc_fail(job->ctx, code, "%s is suspended, so it cannot be flushed now",
				 job->volume);
	if (lvwc_flush_pass_is_running(&job->state.holder))
		return lvwc_fail(
			job->ctx, -EIO,
			"writeback of %s failed, and the kernel's flush has not ended. Unless "
			"\"lvwc status %s\" soon stops saying so, it is stuck. " LVWC_STUCK_REMEDY,
			job->volume, job->volume);
	return lvwc_fail(
		job->ctx, -EIO,
		"writeback of %s failed; the cache keeps its data. Repair the disk that the "
		"kernel log names, then run \"lvwc lvchange --refresh %s\"",
		job->volume, job->volume);
}

static int run_pass(struct lvwc_job *job, struct lvwc_meter *meter)
{
	LVWC_AUTO(lvwc_fd_release) int result = start_pass(job);
	struct pollfd done = { .fd = result, .events = POLLIN };
	struct lvwc_instance *now = &job->state.instance;
	uint64_t deadline = lvwc_deadline(job);
	uint64_t healthy_ms = lvwc_now_ms();
	int rc;

	if (result < 0)
		return result;
	while (poll(&done, 1, POLL_MS) <= 0) {
		bool interrupted = lvwc_check_interrupt(job->ctx) < 0;

		if (lvwc_dm_instance(job->ctx, &job->state.holder, now) == 1)
			lvwc_meter_show(job->ctx, meter,
					now->status.writeback_blocks *
						now->line.settings.block_size);
		if (!now->status.error)
			healthy_ms = lvwc_now_ms();
		else if (lvwc_now_ms() - healthy_ms > LVWC_STUCK_AFTER_MS)
			return fail_pass(job, -EIO);
		if (interrupted || (deadline && lvwc_now_ms() >= deadline))
			return lvwc_fail(
				job->ctx, interrupted ? -EINTR : -ETIMEDOUT,
				"%s with %s of %s left to write back. The kernel goes on with "
				"that, and the volume is still caching",
				interrupted ? "interrupted" : "timed out",
				lvwc_format_size(meter->progress.left_bytes).text, job->volume);
	}
	if (read(result, &rc, sizeof(rc)) != sizeof(rc))
		return lvwc_fail(job->ctx, -EIO, "the process that flushes %s ended early",
				 job->volume);
	return rc < 0 ? fail_pass(job, rc) : 0;
}

static int flush_running(struct lvwc_job *job)
{
	struct lvwc_state *state = &job->state;
	struct lvwc_meter meter = { .progress.volume = job->volume };
	LVWC_AUTO(lvwc_fd_release) int origin = -1;
	int rc = run_pass(job, &meter);

	/* A pass skips a block whose older copy is on its way out. By its end, that has arrived. */
	if (rc == 0 && lvwc_dm_instance(job->ctx, &state->holder, &state->instance) == 1 &&
	    lvwc_used_blocks(&state->instance.status))
		rc = run_pass(job, &meter);
	if (rc == 0)
		meter.progress.left_bytes = 0;
	lvwc_meter_finish(job->ctx, &meter);
	if (rc == 0)
		rc = lvwc_dm_find_number(job->ctx, state->instance.line.origin,
					 &state->origin_device);
	if (rc < 0 || !state->origin_device.exists)
		return rc;
	/* Writes that went round the cache may still be in the disk's own. */
	origin = lvwc_dm_open(job->ctx, &state->origin_device, false);
	if (origin >= 0 && fsync(origin) < 0)
		return lvwc_fail_errno(job->ctx, "cannot flush the origin of %s", job->volume);
	return LVWC_MIN(origin, 0);
}

static int flush(struct lvwc_job *job)
{
	const struct lvwc_instance *instance = &job->state.instance;
	struct dm_pool *pool = dm_pool_create("name", LVWC_KIB);
	char text[128];
	int rc = pool ? find_running(job, pool) : lvwc_fail_memory(job->ctx);

	if (pool)
		dm_pool_destroy(pool);
	if (rc == 0)
		rc = lvwc_fail(job->ctx, -ENODATA,
			       "%s is not running a writecache; for an inactive volume, use \"lvwc "
			       "rescue\"",
			       job->volume);
	if (rc < 0)
		return rc;
	if (instance->status.error || job->state.holder.suspended)
		return fail_pass(job, instance->status.error ? -EIO : -EBUSY);

	lvwc_summarise(job, "already has nothing in its cache", "written back to its origin");
	job->plan->changed = lvwc_used_blocks(&instance->status) > 0;
	lvwc_format(text, sizeof(text), "write back %s",
		    lvwc_format_size(lvwc_used_blocks(&instance->status) *
				     instance->line.settings.block_size)
			    .text);
	rc = job->plan->changed ? lvwc_plan_record(job->ctx, job->plan, "flush", text) : 0;
	return rc < 0 || job->options.test ? rc : flush_running(job);
}

int lvwc_flush(struct lvwc_ctx *ctx, const char *volume, const struct lvwc_change_options *options,
	       struct lvwc_plan **plan)
{
	static const struct lvwc_operation operation = { .name = "flush",
							 .instead_of_rounds = flush };

	return lvwc_job_perform(ctx, &operation, volume, options, plan);
}
