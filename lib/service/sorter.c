/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "service/sorter.h"

#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/log.h"
#include "dm/flush_pass.h"
#include "dm/query.h"
#include "execute/operations.h"
#include "format/metadata/lock.h"
#include "plan/ops/fua.h"
#include "service/lease.h"
#include "service/obstacles.h"

/* Whoever kills every lvwc by name must miss it. */
#define PROCESS_NAME "queue-sorter"
#define TICK_MS 200
#define READING_MS 1000
/* A command waits for all that is queued, so the queue holds what the disk does in this time. */
#define QUEUED_MS 5000
#define WAITING_ENDS_MS 5000
#define CALM_MS 600000
/* A reader that returns sooner than WORTHWHILE_MS doubles the time for which none must be seen. */
#define LEAST_QUIET_MS 2000
#define WORTHWHILE_MS 30000
#define LONGEST_PAUSE_MS 10000
#define RELOAD_REST_MS 60000

struct sorter {
	struct lvwc_ctx *ctx;
	const struct lvwc_cache_status *cache;
	struct lvwc_dm_device device;
	struct lvwc_instance now;
	struct lvwc_activity totals;
	struct lvwc_queues queues;
	int record; /* -1 unless the queues are deep */
	struct lvwc_lease vg_lock;
	bool has_failed;
	bool may_have_reloaded;

	uint64_t reads;
	uint64_t rest_ms;  /* between reloads */
	uint64_t quiet_ms; /* for how long there must be no read */
	/* When each of these last happened. */
	uint64_t read_ms;
	uint64_t waited_ms;
	uint64_t deepened_ms;
	uint64_t reloaded_ms;
	char said[LVWC_MESSAGE_SIZE];
};

bool lvwc_writers_wait(const struct lvwc_activity *recent, const struct lvwc_status_line *status)
{
	double request_bytes;

	return (recent->counters[LVWC_COUNTER_WRITES_BLOCKED] || status->free_blocks == 0) &&
	       lvwc_activity_rate(recent, LVWC_RATE_ORIGIN_REQUEST_BYTES, &request_bytes) &&
	       request_bytes < LVWC_LARGEST_SCATTERED_BYTES;
}

static uint64_t since(uint64_t time_ms)
{
	return lvwc_now_ms() - time_ms;
}

/*
 * A write error can hang a cache that is at the kernel's job limit, so the queue stays well below
 * that. Up to half of what the origin counts as writes are flushes.
 */
static uint64_t writes_to_queue(const struct lvwc_table_line *line,
				const struct lvwc_activity *recent)
{
	const uint64_t blocks =
		recent->origin.write_sectors * LVWC_SECTOR / line->settings.block_size;
	const uint64_t writes = recent->origin.writes * QUEUED_MS / recent->ms;
	uint64_t jobs = 0;

	lvwc_setting_effective(&line->settings, LVWC_SETTING_WRITEBACK_JOBS, line->mode, &jobs);
	return jobs && blocks ? LVWC_MIN(writes, jobs / 3 * recent->origin.writes / blocks)
			      : writes;
}

/* Gives whether the cache is still there, in pmem mode and on the same origin. */
static bool look(struct sorter *sorter)
{
	const uint64_t reads = lvwc_queues_reads(&sorter->queues);
	struct lvwc_activity recent = { 0 };
	struct lvwc_activity totals;

	if (lvwc_dm_find_name(sorter->ctx, sorter->cache->device, &sorter->device) < 0 ||
	    !sorter->device.live_table ||
	    lvwc_dm_instance(sorter->ctx, &sorter->device, &sorter->now) != 1 ||
	    sorter->now.line.mode != LVWC_MODE_PMEM ||
	    sorter->now.line.origin != sorter->queues.origin)
		return false;
	sorter->has_failed |= sorter->now.status.error != 0;
	if (reads != sorter->reads)
		sorter->read_ms = lvwc_now_ms();
	sorter->reads = reads;
	if (since(sorter->totals.ms) < READING_MS)
		return true;
	lvwc_activity_read(sorter->device.number, &sorter->now, &totals);
	lvwc_activity_add_since(&recent, &sorter->totals, &totals);
	sorter->totals = totals;
	if (lvwc_writers_wait(&recent, &sorter->now.status))
		sorter->waited_ms = lvwc_now_ms();
	if (sorter->record >= 0 && recent.origin.writes)
		lvwc_queues_limit(&sorter->queues, writes_to_queue(&sorter->now.line, &recent) /
							   sorter->queues.count);
	return true;
}

static int reload(struct lvwc_ctx *ctx, const char *volume, lvwc_planner plan, bool test)
{
	const struct lvwc_operation operation = { .name = "writeback", .plan = plan };
	const struct lvwc_change_options options = { .struct_size = sizeof(options),
						     .test = test,
						     .max_pause_ms = LONGEST_PAUSE_MS };

	lvwc_ctx_rescan(ctx);
	return lvwc_perform(ctx, &operation, volume, &options, NULL);
}

bool lvwc_sorter_can_reload(struct lvwc_ctx *ctx, const char *volume)
{
	const lvwc_log_fn log = ctx->log;
	int rc;

	ctx->log = NULL;
	rc = reload(ctx, volume, lvwc_plan_drop_fua, true);
	ctx->log = log;
	return rc == 0;
}

static int drop_fua(struct sorter *sorter)
{
	struct lvwc_ctx *ctx = sorter->ctx;
	const char *volume = sorter->cache->volume;
	int rc;

	/* A change that queues for the lock behind a pass keeps every report waiting too. */
	if (since(sorter->reloaded_ms) < sorter->rest_ms ||
	    lvwc_flush_pass_is_ours(&sorter->device))
		return -EAGAIN;
	sorter->may_have_reloaded = true;
	rc = reload(ctx, volume, lvwc_plan_drop_fua, false);
	sorter->reloaded_ms = lvwc_now_ms();
	sorter->rest_ms = rc == 0 ? RELOAD_REST_MS : LVWC_MAX(2 * sorter->rest_ms, RELOAD_REST_MS);
	if (rc < 0)
		return lvwc_fail(
			ctx, rc,
			"it needs nofua, which \"lvwc lvchange --cachesettings nofua=1 %s\" "
			"stores. The service cannot load that by itself: %s",
			volume, ctx->error);
	lvwc_notice(ctx, "%s: running with nofua, so that its disk can sort", volume);
	return 0;
}

static int check(struct sorter *sorter)
{
	LVWC_TRY(lvwc_check_may_sort(sorter->ctx, &sorter->device, &sorter->now,
				     sorter->has_failed));
	return lvwc_check_may_deepen(sorter->ctx, &sorter->now, &sorter->queues);
}

/*
 * No command may meet a deep queue. While lvextend waits for one to suspend the origin, the kernel
 * queues tens of thousands of blocks, and the suspend of the volume then waits for all of those.
 */
static int lock_vg(const struct sorter *sorter)
{
	return lvwc_lock_vg_for_handing_on(sorter->ctx, sorter->cache->name.vg);
}

static bool is_command_waiting(const struct sorter *sorter)
{
	LVWC_AUTO(lvwc_fd_release) int lock = lock_vg(sorter);

	return lock < 0;
}

static int deepen(struct sorter *sorter)
{
	LVWC_AUTO(lvwc_fd_release) int lock = lock_vg(sorter);
	int rc;

	if (lock < 0)
		return lock;
	lvwc_queues_find(sorter->queues.origin, &sorter->queues);
	LVWC_TRY(check(sorter));
	LVWC_TRY(lvwc_queues_check_untuned(sorter->ctx, &sorter->queues));
	if (lvwc_forces_writes(&sorter->now)) {
		lvwc_fd_release(&lock);
		return drop_fua(sorter);
	}
	rc = lvwc_lease_begin(sorter->ctx, &sorter->vg_lock);
	lvwc_fd_release(&lock);
	sorter->record = rc < 0 ? rc : lvwc_queues_deepen(sorter->ctx, &sorter->queues);
	if (sorter->record < 0) {
		lvwc_lease_end(&sorter->vg_lock);
		return sorter->record;
	}
	sorter->deepened_ms = lvwc_now_ms();
	sorter->said[0] = '\0';
	lvwc_verbose(sorter->ctx, "%s: writers wait, so its disk sorts in a deep queue",
		     sorter->cache->volume);
	return 0;
}

static void put_back(struct sorter *sorter, const char *why)
{
	lvwc_queues_put_back(sorter->ctx, &sorter->queues, &sorter->record);
	lvwc_lease_end(&sorter->vg_lock);
	lvwc_verbose(sorter->ctx, "%s: the queue is as it was, because %s", sorter->cache->volume,
		     why);
}

static void keep_deep(struct sorter *sorter)
{
	if (!lvwc_lease_renew(&sorter->vg_lock)) {
		put_back(sorter, "it has lost the lock of its volume group");
	} else if (sorter->read_ms > sorter->deepened_ms) {
		sorter->quiet_ms = since(sorter->deepened_ms) < WORTHWHILE_MS
					   ? LVWC_MIN(2 * sorter->quiet_ms, WORTHWHILE_MS)
					   : LEAST_QUIET_MS;
		put_back(sorter, "something reads from the disk");
	} else if (is_command_waiting(sorter)) {
		put_back(sorter, "a command waits for the volume group");
	} else if (since(sorter->waited_ms) > WAITING_ENDS_MS) {
		put_back(sorter, "no writer waits");
	} else if (lvwc_forces_writes(&sorter->now)) {
		put_back(sorter, "its table was reloaded");
	} else if (check(sorter) < 0) {
		put_back(sorter, lvwc_ctx_error(sorter->ctx));
	}
}

static void consider(struct sorter *sorter)
{
	const char *error;
	int rc;

	if (since(sorter->waited_ms) > READING_MS || since(sorter->read_ms) < sorter->quiet_ms ||
	    (rc = deepen(sorter)) == 0)
		return;
	/* The next try comes after another quiet time. */
	sorter->read_ms = lvwc_now_ms();
	if (rc == -EAGAIN)
		return;
	error = lvwc_ctx_error(sorter->ctx);
	if (strcmp(sorter->said, error) != 0)
		lvwc_notice(sorter->ctx, "%s: no deep queue, because %s", sorter->cache->volume,
			    error);
	lvwc_format(sorter->said, sizeof(sorter->said), "%s", error);
}

static void sort(struct sorter *sorter, pid_t parent)
{
	const struct timespec tick = { .tv_nsec = TICK_MS * 1000000L };
	sigset_t end;

	sigemptyset(&end);
	sigaddset(&end, SIGTERM);
	while (sigtimedwait(&end, NULL, &tick) < 0 && getppid() == parent && look(sorter) &&
	       since(sorter->waited_ms) < CALM_MS)
		if (sorter->record >= 0)
			keep_deep(sorter);
		else
			consider(sorter);
	if (sorter->record >= 0)
		put_back(sorter, "its service or its cache has ended");
}

/* A refresh, or the end of the volume, may have put the table back already. */
static int restore_fua(struct sorter *sorter)
{
	const uint64_t start = lvwc_now_ms();
	int rc;

	if (look(sorter) && !sorter->now.line.settings.given[LVWC_SETTING_NOFUA])
		return 0;
	while (lvwc_flush_pass_is_ours(&sorter->device) && since(start) < RELOAD_REST_MS)
		lvwc_sleep_ms(TICK_MS / 4);
	rc = sorter->has_failed
		     ? lvwc_fail(sorter->ctx, -EIO, "its cache has met an I/O error")
		     : reload(sorter->ctx, sorter->cache->volume, lvwc_plan_restore_fua, false);
	if (rc < 0)
		lvwc_warn(sorter->ctx, "%s may still run with nofua, which is as safe, because %s",
			  sorter->cache->volume, lvwc_ctx_error(sorter->ctx));
	return rc;
}

pid_t lvwc_sorter_start(struct lvwc_ctx *ctx, const struct lvwc_cache_status *cache,
			bool only_tidies)
{
	struct sorter sorter = { ctx,
				 cache,
				 .totals = cache->totals,
				 .record = -1,
				 .may_have_reloaded =
					 cache->facts.settings.given[LVWC_SETTING_NOFUA],
				 .quiet_ms = LEAST_QUIET_MS,
				 .waited_ms = lvwc_now_ms() };
	const pid_t parent = getpid();
	sigset_t before;
	sigset_t all;
	pid_t child;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	if ((child = fork()) != 0) {
		pthread_sigmask(SIG_SETMASK, &before, NULL);
		return child < 0 ? lvwc_fail_errno(ctx, "cannot start a process") : child;
	}
	setsid();
	prctl(PR_SET_NAME, PROCESS_NAME, 0, 0, 0);
	lvwc_queues_find(cache->origin_device, &sorter.queues);
	if (!only_tidies)
		sort(&sorter, parent);
	_exit(sorter.may_have_reloaded && restore_fua(&sorter) < 0);
}
