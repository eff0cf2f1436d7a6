/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "service/sorter.h"

#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/log.h"
#include "dm/query.h"
#include "execute/operations.h"
#include "format/metadata/lock.h"
#include "plan/ops/fua.h"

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
	int record;  /* -1 unless the queues are deep */
	int vg_lock; /* likewise */
	bool may_have_reloaded;

	uint64_t reads;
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

	if (lvwc_dm_instance(sorter->ctx, &sorter->device, &sorter->now) != 1 ||
	    sorter->now.line.mode != LVWC_MODE_PMEM ||
	    sorter->now.line.origin != sorter->queues.origin)
		return false;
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
	if (sorter->record >= 0)
		lvwc_queues_limit(&sorter->queues, writes_to_queue(&sorter->now.line, &recent) /
							   sorter->queues.count);
	return true;
}

/*
 * Older kernels send a write with forced unit access past the scheduler, and then starve reads
 * in a deep queue. Newer ones sort it, but more slowly. A disk without a cache never sees it.
 */
static bool forces_writes(const struct sorter *sorter)
{
	return !sorter->now.line.settings.given[LVWC_SETTING_NOFUA] &&
	       strcmp(lvwc_sysfs_string(sorter->queues.origin, "queue/write_cache").text,
		      "write through") != 0;
}

int lvwc_check_sortable(struct lvwc_ctx *ctx, const struct lvwc_instance *instance,
			const struct lvwc_queues *queues)
{
	if (instance->status.error)
		return lvwc_fail(ctx, -EIO, "its cache has met an I/O error");
	if (lvwc_instance_is_draining(ctx, instance))
		return lvwc_fail(ctx, -EBUSY, "it is draining");
	if (instance->line.settings.value[LVWC_SETTING_WRITEBACK_JOBS])
		return lvwc_fail(ctx, -EPERM, "writeback_jobs limits its queue");
	return lvwc_queues_check_unshared(ctx, queues);
}

static int reload(struct sorter *sorter, lvwc_planner plan)
{
	const struct lvwc_operation operation = { .name = "writeback", .plan = plan };
	const struct lvwc_change_options options = { .struct_size = sizeof(options),
						     .max_pause_ms = LONGEST_PAUSE_MS };

	lvwc_ctx_rescan(sorter->ctx);
	return lvwc_perform(sorter->ctx, &operation, sorter->cache->volume, &options, NULL);
}

static int drop_fua(struct sorter *sorter)
{
	int rc;

	if (sorter->reloaded_ms && since(sorter->reloaded_ms) < RELOAD_REST_MS)
		return 0;
	sorter->may_have_reloaded = true;
	rc = reload(sorter, lvwc_plan_drop_fua);
	sorter->reloaded_ms = lvwc_now_ms();
	if (rc == 0)
		lvwc_notice(sorter->ctx, "%s: running with nofua, so that its disk can sort",
			    sorter->cache->volume);
	return rc;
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

	if (lock < 0)
		return lock;
	lvwc_queues_find(sorter->queues.origin, &sorter->queues);
	LVWC_TRY(lvwc_check_sortable(sorter->ctx, &sorter->now, &sorter->queues));
	LVWC_TRY(lvwc_queues_check_untuned(sorter->ctx, &sorter->queues));
	if (forces_writes(sorter)) {
		lvwc_fd_release(&lock);
		return drop_fua(sorter);
	}
	sorter->record = lvwc_queues_deepen(sorter->ctx, &sorter->queues);
	if (sorter->record < 0)
		return sorter->record;
	sorter->vg_lock = lock;
	lock = -1;
	sorter->deepened_ms = lvwc_now_ms();
	sorter->said[0] = '\0';
	lvwc_verbose(sorter->ctx, "%s: writers wait, so its disk sorts in a deep queue",
		     sorter->cache->volume);
	return 0;
}

static void put_back(struct sorter *sorter, const char *why)
{
	lvwc_queues_run_down(sorter->ctx, &sorter->queues);
	lvwc_fd_release(&sorter->vg_lock);
	lvwc_queues_put_back(sorter->ctx, &sorter->queues, &sorter->record);
	lvwc_verbose(sorter->ctx, "%s: the queue is as it was, because %s", sorter->cache->volume,
		     why);
}

static void keep_deep(struct sorter *sorter)
{
	if (sorter->read_ms > sorter->deepened_ms) {
		sorter->quiet_ms = since(sorter->deepened_ms) < WORTHWHILE_MS
					   ? LVWC_MIN(2 * sorter->quiet_ms, WORTHWHILE_MS)
					   : LEAST_QUIET_MS;
		put_back(sorter, "something reads from the disk");
	} else if (is_command_waiting(sorter)) {
		put_back(sorter, "a command waits for the volume group");
	} else if (since(sorter->waited_ms) > WAITING_ENDS_MS) {
		put_back(sorter, "no writer waits");
	} else if (forces_writes(sorter)) {
		put_back(sorter, "its table was reloaded");
	} else if (lvwc_check_sortable(sorter->ctx, &sorter->now, &sorter->queues) < 0) {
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
	if (lvwc_dm_find_name(sorter->ctx, sorter->cache->device, &sorter->device) < 0)
		return;
	lvwc_queues_find(sorter->cache->origin_device, &sorter->queues);
	while (sigtimedwait(&end, NULL, &tick) < 0 && getppid() == parent && look(sorter) &&
	       since(sorter->waited_ms) < CALM_MS)
		if (sorter->record >= 0)
			keep_deep(sorter);
		else
			consider(sorter);
	if (sorter->record >= 0)
		put_back(sorter, "its service or its cache has ended");
}

pid_t lvwc_sorter_start(struct lvwc_ctx *ctx, const struct lvwc_cache_status *cache,
			bool only_tidies)
{
	struct sorter sorter = { ctx,
				 cache,
				 .totals = cache->totals,
				 .record = -1,
				 .vg_lock = -1,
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
	if (!only_tidies)
		sort(&sorter, parent);
	/* A refresh, or the end of the volume, may have put the table back already. */
	if (sorter.may_have_reloaded && reload(&sorter, lvwc_plan_restore_fua) < 0)
		lvwc_warn(ctx, "%s may still run with nofua, which is as safe, because %s",
			  cache->volume, lvwc_ctx_error(ctx));
	_exit(0);
}
