/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "dm/sorted_pass.h"

#include <inttypes.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/clock.h"
#include "dm/control.h"
#include "dm/flush_pass.h"
#include "dm/query.h"
#include "dm/run_flags.h"
#include "system/device/sysfs.h"

#define POLL_MS 50
#define BURST_BYTES (1024 * LVWC_MIB)
/* A pass that completes no write for this long gives up the lock. */
#define STALL_MS 20000

struct keeper {
	struct lvwc_ctx *ctx;
	const struct lvwc_dm_device *device;
	int vg_lock;
	bool is_sorted;
	bool has_stopped_caching;
	struct lvwc_instance now;
	uint64_t origin_write_ms;
	uint64_t moved_ms;
};

static bool lacks_room(const struct lvwc_instance *instance, uint64_t spare_blocks)
{
	const uint64_t used = lvwc_used_blocks(&instance->status);
	uint64_t jobs = 0;

	lvwc_setting_effective(&instance->line.settings, LVWC_SETTING_WRITEBACK_JOBS,
			       instance->line.mode, &jobs);
	/* With a job limit, blocks are freed each time that so many have been written. */
	return instance->line.mode == LVWC_MODE_SSD &&
	       2 * used + spare_blocks > instance->status.total_blocks &&
	       LVWC_MIN(used, jobs ? jobs : used) > LVWC_ORDINARY_BLOCKS;
}

bool lvwc_pass_may_hold_writes(const struct lvwc_instance *instance)
{
	return lacks_room(instance, 0);
}

bool lvwc_pass_must_stop_caching(const struct lvwc_instance *instance)
{
	return lacks_room(instance, BURST_BYTES / instance->line.settings.block_size);
}

int lvwc_stop_caching(struct lvwc_ctx *ctx, const struct lvwc_dm_device *device,
		      const struct lvwc_instance *instance)
{
	if (instance->line.settings.given[LVWC_SETTING_CLEANER])
		return 0;
	LVWC_TRY(lvwc_instance_flag_draining(ctx, instance));
	return lvwc_dm_message(ctx, device, "cleaner");
}

/* Gives whether the cache is still there. Unlocking also ends the hold of the sender's copy. */
static bool look(struct keeper *keeper)
{
	uint64_t before = keeper->now.status.writeback_blocks;
	bool exists = lvwc_dm_instance(keeper->ctx, keeper->device, &keeper->now) == 1;
	const struct lvwc_status_line *status = &keeper->now.status;
	struct lvwc_io_counters origin = { 0 };
	bool is_stuck = status->error && status->writeback_blocks == 0;

	if (exists && !keeper->has_stopped_caching && lvwc_pass_must_stop_caching(&keeper->now))
		keeper->has_stopped_caching =
			lvwc_stop_caching(keeper->ctx, keeper->device, &keeper->now) == 0;
	if (!keeper->is_sorted)
		return exists;
	lvwc_sysfs_io_counters(keeper->now.line.origin, &origin);
	if (status->writeback_blocks != before ||
	    (before && origin.write_ms != keeper->origin_write_ms))
		keeper->moved_ms = lvwc_now_ms();
	keeper->origin_write_ms = origin.write_ms;
	/* The pass counts as stalled until it ends, because it never gets the lock back. */
	if (lvwc_now_ms() - keeper->moved_ms > (is_stuck ? LVWC_STUCK_AFTER_MS : STALL_MS)) {
		lvwc_flush_pass_set_stalled(keeper->device);
		flock(keeper->vg_lock, LOCK_UN);
	}
	return exists;
}

/*
 * Under load, the kernel may begin a second sweep just before the message returns. A suspend would
 * wait for that as well. It is over when little is in flight, or when more blocks are chosen.
 */
static void outlast_second_sweep(struct keeper *keeper)
{
	const struct lvwc_status_line *status = &keeper->now.status;
	uint64_t before = UINT64_MAX;

	while (look(keeper) && status->writeback_blocks > LVWC_ORDINARY_BLOCKS &&
	       status->writeback_blocks <= before) {
		before = status->writeback_blocks;
		lvwc_sleep_ms(POLL_MS);
	}
}

/*
 * When a pass ends, the kernel's worker begins a second sweep unless the sender runs first. It does
 * if the worker is on its CPU, as an idle one will be, and the kernel lets it take that CPU over.
 */
static void get_ahead_of_worker(void)
{
	cpu_set_t here;

	CPU_ZERO(&here);
	CPU_SET((size_t)sched_getcpu(), &here);
	sched_setaffinity(0, sizeof(here), &here);
	sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ .sched_priority = 1 });
}

/* The sender sleeps in the kernel for the whole pass, so its parent keeps watch. */
static int keep_pass(struct keeper *keeper)
{
	int rc;
	int ends[2];
	pid_t sender;

	signal(SIGTERM, SIG_IGN);
	if (pipe(ends) < 0 || (sender = fork()) < 0)
		return -errno;
	if (sender == 0) {
		get_ahead_of_worker();
		rc = lvwc_dm_message(keeper->ctx, keeper->device, "flush");
		_exit(write(ends[1], &rc, sizeof(rc)) < 0);
	}
	close(ends[1]);
	while (poll(&(struct pollfd){ .fd = ends[0], .events = POLLIN }, 1,
		    keeper->is_sorted ? 10 * POLL_MS : POLL_MS) <= 0)
		look(keeper);
	if (read(ends[0], &rc, sizeof(rc)) != sizeof(rc))
		rc = -ECHILD;
	TEMP_FAILURE_RETRY(waitpid(sender, NULL, 0));
	outlast_second_sweep(keeper);
	return rc;
}

static int keep_sorted_pass(struct lvwc_ctx *ctx, const struct lvwc_dm_device *device, int vg_lock)
{
	struct keeper keeper = { ctx, device, vg_lock, .is_sorted = true,
				 .moved_ms = lvwc_now_ms() };
	uint64_t count;

	LVWC_TRY(keep_pass(&keeper));
	count = lvwc_run_flag_number(LVWC_RUN_FLAG_PASSES, device) + 1;
	lvwc_run_flag_set(ctx, LVWC_RUN_FLAG_PASSES, device, lvwc_words("%" PRIu64, count).text);
	return 0;
}

int lvwc_sorted_pass_start(struct lvwc_ctx *ctx, const struct lvwc_dm_device *device, int vg_lock)
{
	return lvwc_flush_pass_start_with(ctx, device, keep_sorted_pass, vg_lock);
}

static int keep_ssd_pass(struct lvwc_ctx *ctx, const struct lvwc_dm_device *device, int vg_lock)
{
	return keep_pass(&(struct keeper){ ctx, device, vg_lock, .is_sorted = false });
}

int lvwc_ssd_pass_start(struct lvwc_ctx *ctx, const struct lvwc_dm_device *device)
{
	return lvwc_flush_pass_start_with(ctx, device, keep_ssd_pass, -1);
}

static int is_extensible(const char *dm_name, dev_t number, void *wanted)
{
	char copy[LVWC_NAME_SIZE];
	char *vg = copy;
	char *lv;
	char *layer;

	(void)number;
	lvwc_format(copy, sizeof(copy), "%s", dm_name);
	return dm_split_lvm_name(NULL, NULL, &vg, &lv, &layer) && strcmp(vg, wanted) == 0 &&
	       (strcmp(layer, "cow") == 0 || lvwc_ends_with(lv, "_tmeta") ||
		lvwc_ends_with(lv, "_vdata"));
}

int lvwc_vg_may_need_extending(struct lvwc_ctx *ctx, const char *vg)
{
	return lvwc_dm_walk(ctx, is_extensible, (void *)vg);
}
