/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "execute/wait.h"

#include <poll.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/files.h"
#include "core/log.h"
#include "dm/flush_pass.h"
#include "dm/query.h"
#include "dm/quiet.h"
#include "dm/sorted_pass.h"
#include "dm/udev.h"
#include "execute/progress.h"
#include "format/metadata/lock.h"
#include "system/device/sysfs.h"

#define FIRST_POLL_MS 4
#define POLL_MS 50
/* Blocks rewritten faster than the origin takes them never leave. A suspend has to write those. */
#define BRIEF_PAUSE_MS 500
#define BRIEF_PLATEAU_MS 500
#define LONG_PLATEAU_MS 15000
#define ALIVE_MS 400
#define STALL_MS 60000
#define SPARE_BLOCKS 64
#define SLOW_DRAIN_SECONDS 30

struct watch {
	const struct lvwc_wait *wait;
	struct lvwc_meter meter;
	struct lvwc_instance now;
	uint64_t lowest_blocks;
	uint64_t lowest_ms;      /* when that was reached */
	uint64_t lowest_sectors; /* how many the origin had been sent by then */
	uint64_t lowest_hits;    /* how many cached blocks had been rewritten by then */
	uint64_t moved_ms;       /* when the origin last completed a write */
	uint64_t write_ms;

	uint64_t chosen_blocks; /* for writeback, at the last look */
	uint64_t pass_end;      /* what blocks_written_back() gives when the pass is over */
	bool has_sent_cleaner;
};

static struct watch start_watch(const struct lvwc_wait *wait)
{
	return (struct watch){ .wait = wait,
			       .meter.progress.volume = wait->volume,
			       .lowest_blocks = UINT64_MAX };
}

static void end_watch(struct watch *watch)
{
	lvwc_meter_finish(watch->wait->ctx, &watch->meter);
}

/* Gives 1, or 0 when the device no longer has a cache. */
static int look(struct watch *watch)
{
	return lvwc_dm_instance(watch->wait->ctx, watch->wait->device, &watch->now);
}

static void show(struct watch *watch, uint64_t blocks)
{
	lvwc_meter_show(watch->wait->ctx, &watch->meter,
			blocks * watch->now.line.settings.block_size);
}

/* The origin's rate since the cache stopped shrinking, if that is for good; else 0. */
static uint64_t settled_rate(struct watch *watch, uint64_t used)
{
	uint64_t time = lvwc_now_ms();
	const struct lvwc_status_line *status = &watch->now.status;
	uint64_t hits = status->counters[LVWC_COUNTER_WRITE_HITS_UNCOMMITTED] +
			status->counters[LVWC_COUNTER_WRITE_HITS_COMMITTED];
	struct lvwc_io_counters origin = { 0 };
	uint64_t plateau;
	uint64_t rate;

	lvwc_sysfs_io_counters(watch->now.line.origin, &origin);
	if (used < watch->lowest_blocks || origin.write_ms != watch->write_ms)
		watch->moved_ms = time;
	watch->write_ms = origin.write_ms;
	if (used < watch->lowest_blocks) {
		watch->lowest_blocks = used;
		watch->lowest_ms = time;
		watch->lowest_hits = hits;
		watch->lowest_sectors = origin.write_sectors;
	}
	plateau = time - watch->lowest_ms;
	if (plateau < BRIEF_PLATEAU_MS || time - watch->moved_ms > ALIVE_MS)
		return 0;
	/* Blocks that nobody rewrites will leave by themselves, and one may have a bad sector. */
	if (status->counter_count && hits == watch->lowest_hits)
		return 0;
	rate = (origin.write_sectors - watch->lowest_sectors) * LVWC_SECTOR * 1000 / plateau;
	if (plateau < LONG_PLATEAU_MS &&
	    used * watch->now.line.settings.block_size * 1000 > BRIEF_PAUSE_MS * rate)
		return 0;
	return rate;
}

static int check_patience(const struct watch *watch)
{
	const struct lvwc_wait *wait = watch->wait;
	struct lvwc_text left = lvwc_format_size(watch->meter.progress.left_bytes);
	uint64_t time = lvwc_now_ms();

	if (lvwc_check_interrupt(wait->ctx) < 0)
		return lvwc_fail(wait->ctx, -EINTR, "interrupted with %s left to write back",
				 left.text);
	if (wait->deadline_ms && time >= wait->deadline_ms)
		return lvwc_fail(wait->ctx, -ETIMEDOUT,
				 "timed out after %s with %s left to write back",
				 lvwc_format_duration(wait->timeout_ms).text, left.text);
	if (!wait->deadline_ms && watch->moved_ms && time - watch->moved_ms >= STALL_MS)
		return lvwc_fail(wait->ctx, -ETIMEDOUT,
				 "writeback has stalled with %s left: the origin completed no "
				 "write in %s (--timeout waits longer)",
				 left.text, lvwc_format_duration(STALL_MS).text);
	return 0;
}

int lvwc_wait_for_quiet(const struct lvwc_wait *wait)
{
	LVWC_AUTO(end_watch) struct watch watch = start_watch(wait);
	const struct lvwc_status_line *status = &watch.now.status;

	for (;;) {
		int rc;

		lvwc_sleep_ms(4 * POLL_MS);
		rc = look(&watch);
		if (rc <= 0 || !lvwc_suspend_must_wait(wait->ctx, wait->device, &watch.now))
			return LVWC_MIN(rc, 0);
		if (status->writeback_blocks != watch.lowest_blocks)
			watch.moved_ms = lvwc_now_ms();
		watch.lowest_blocks = status->writeback_blocks;
		/* A failing disk can take long over the writes that it still has. */
		if (status->error &&
		    lvwc_now_ms() - watch.moved_ms >
			    (status->writeback_blocks ? 5 : 1) * LVWC_STUCK_AFTER_MS)
			LVWC_TRY(lvwc_check_not_stuck(wait->ctx, wait->volume, wait->device,
						      &watch.now));
		show(&watch, status->writeback_blocks);
		LVWC_TRY(check_patience(&watch));
	}
}

static int fail_flush(struct watch *watch, int code)
{
	const struct lvwc_wait *wait = watch->wait;
	char failed[LVWC_DEVICE_LIST_SIZE] = "a device named in the kernel log";

	if (look(watch) == 1)
		lvwc_instance_failed_device(&watch->now, failed);
	return lvwc_fail_flush(wait->ctx, wait->volume, code,
			       lvwc_flush_pass_is_running(wait->device), failed);
}

static int fail_writeback(const struct watch *watch)
{
	char failed[LVWC_DEVICE_LIST_SIZE];

	lvwc_instance_failed_device(&watch->now, failed);
	return lvwc_fail(watch->wait->ctx, -EIO, "writeback failed on %s", failed);
}

/* Gives -EAGAIN while another command is at work, and -ESTALE once one has ended the drain. */
static int start_sorted_pass(struct watch *watch)
{
	const struct lvwc_wait *wait = watch->wait;
	LVWC_AUTO(lvwc_fd_release) int lock = lvwc_lock_vg_for_handing_on(wait->ctx, wait->vg);
	int rc = lock < 0 ? lock : lvwc_vg_may_need_extending(wait->ctx, wait->vg);

	if (rc < 0)
		return rc;
	if (look(watch) != 1 || !lvwc_instance_is_emptying(watch->wait->ctx, &watch->now))
		return -ESTALE;
	/* dmeventd must be able to get in. A suspend of a draining cache is long in any case. */
	return lvwc_sorted_pass_start(wait->ctx, wait->device, rc ? -1 : lock);
}

/* Gives -EAGAIN while another command is at work, or the cache is too full for a pass. */
static int make_room_for_pass(struct watch *watch)
{
	const struct lvwc_wait *wait = watch->wait;
	const struct lvwc_instance *now = &watch->now;
	LVWC_AUTO(lvwc_fd_release) int excluded = -1;

	if (!(wait->sorted || wait->may_stop_caching) || !lvwc_pass_must_stop_caching(now) ||
	    now->status.error)
		return 0;
	if (wait->sorted && !lvwc_instance_is_draining(wait->ctx, now))
		return -ESTALE;
	/* The run flag is no proof, as a kill may have come between it and the message. */
	if (!wait->sorted && !watch->has_sent_cleaner) {
		if ((excluded = lvwc_flush_pass_exclude(wait->ctx, wait->device)) < 0)
			return excluded;
		if (look(watch) == 1)
			LVWC_TRY(lvwc_stop_caching(wait->ctx, wait->device, now));
		watch->has_sent_cleaner = true;
	}
	/* Blocks that are rewritten faster than they leave would keep the pass out for ever. */
	if (settled_rate(watch, lvwc_used_blocks(&now->status)))
		return 0;
	return lvwc_pass_may_hold_writes(now) ? -EAGAIN : 0;
}

static int start_pass(struct watch *watch)
{
	const struct lvwc_wait *wait = watch->wait;

	if (look(watch) == 1)
		LVWC_TRY(make_room_for_pass(watch));
	if (wait->sorted)
		return start_sorted_pass(watch);
	return wait->may_stop_caching ? lvwc_ssd_pass_start(wait->ctx, wait->device)
				      : lvwc_flush_pass_start(wait->ctx, wait->device);
}

/* A running total, which leaves out the writes that went round the cache. */
static uint64_t blocks_written_back(const struct lvwc_instance *instance)
{
	struct lvwc_io_counters origin = { 0 };

	lvwc_sysfs_io_counters(instance->line.origin, &origin);
	return origin.write_sectors * LVWC_SECTOR / instance->line.settings.block_size -
	       instance->status.counters[LVWC_COUNTER_WRITES_AROUND];
}

/* In ssd mode the status shows nothing of a pass until it ends, but the origin's counters do. */
static void show_pass(struct watch *watch)
{
	const uint64_t chosen = watch->now.status.writeback_blocks;
	const uint64_t used = lvwc_used_blocks(&watch->now.status);
	const uint64_t written = blocks_written_back(&watch->now);
	int64_t left = (int64_t)(watch->pass_end - written);

	/* The kernel has begun a sweep over what came in meanwhile. */
	if (chosen > watch->chosen_blocks && (int64_t)chosen > left) {
		watch->pass_end = written + chosen;
		left = (int64_t)chosen;
	}
	watch->chosen_blocks = chosen;
	/* This keeps track of when the origin last moved. */
	settled_rate(watch, used);
	if (used)
		show(watch, LVWC_MIN((uint64_t)LVWC_MAX(left, 1), used));
}

static int run_pass(struct watch *watch)
{
	const struct lvwc_wait *wait = watch->wait;
	LVWC_AUTO(lvwc_fd_release) int result = -1;
	uint64_t healthy_ms;
	int rc;

	if (look(watch) == 1)
		watch->pass_end =
			blocks_written_back(&watch->now) + lvwc_used_blocks(&watch->now.status);
	while ((result = start_pass(watch)) == -EAGAIN) {
		if (look(watch) == 1)
			show_pass(watch);
		LVWC_TRY(check_patience(watch));
		lvwc_sleep_ms(POLL_MS);
	}
	if (result < 0)
		return result == -ESTALE ? 0 : result;
	healthy_ms = lvwc_now_ms();
	while (poll(&(struct pollfd){ .fd = result, .events = POLLIN }, 1, POLL_MS) <= 0) {
		if (look(watch) == 1)
			show_pass(watch);
		if (!watch->now.status.error)
			healthy_ms = lvwc_now_ms();
		else if (lvwc_now_ms() - healthy_ms > LVWC_STUCK_AFTER_MS)
			return fail_flush(watch, -EIO);
		rc = check_patience(watch);
		if (rc < 0)
			return lvwc_fail(wait->ctx, rc,
					 wait->sorted || wait->may_stop_caching
						 ? "%s. The kernel goes on with its pass over %s"
						 : "%s. The kernel goes on with that, and %s is "
						   "still caching",
					 wait->ctx->error, wait->volume);
	}
	if (read(result, &rc, sizeof(rc)) != sizeof(rc) || rc == -ECHILD)
		return lvwc_fail(wait->ctx, -EIO, "the process that flushes %s ended early",
				 wait->volume);
	return rc < 0 ? fail_flush(watch, rc) : 0;
}

static void mention_sorting(struct lvwc_wait *wait, dev_t origin)
{
	wait->may_sort = false;
	if (lvwc_sysfs_number(origin, "queue/rotational"))
		lvwc_notice(wait->ctx,
			    "%s is on a rotating disk, where scattered writes drain faster in "
			    "order. It is safe to interrupt this and run it again with --sorted; "
			    "lvwritecache(7) has the hazards",
			    wait->volume);
}

int lvwc_wait_for_drain(struct lvwc_wait *wait, uint64_t sectors)
{
	LVWC_AUTO(end_watch) struct watch watch = start_watch(wait);
	const struct lvwc_instance *now = &watch.now;

	if (wait->sorted)
		LVWC_TRY(run_pass(&watch));
	for (uint64_t poll = FIRST_POLL_MS;; poll = LVWC_MIN(2 * poll, POLL_MS)) {
		int rc = look(&watch);
		uint64_t used = lvwc_used_blocks(&now->status);

		/* If another command has changed or removed the cache, the next round sees how. */
		if (rc <= 0 || now->sectors != sectors ||
		    !lvwc_instance_is_emptying(wait->ctx, now))
			return LVWC_MIN(rc, 0);
		if (now->status.error)
			return fail_writeback(&watch);
		show(&watch, used);
		if (used == 0)
			return 0;
		if (wait->may_sort && watch.meter.progress.seconds_left >= SLOW_DRAIN_SECONDS)
			mention_sorting(wait, now->line.origin);
		wait->origin_rate = settled_rate(&watch, used);
		if (wait->origin_rate) {
			wait->settled_blocks = 2 * used + SPARE_BLOCKS;
			return 0;
		}
		LVWC_TRY(check_patience(&watch));
		lvwc_sleep_ms(poll);
	}
}

static int run_passes(struct watch *watch)
{
	LVWC_TRY(run_pass(watch));
	/* A pass skips a block whose older copy is on its way out. By its end, that has arrived. */
	return look(watch) == 1 && lvwc_used_blocks(&watch->now.status) ? run_pass(watch) : 0;
}

int lvwc_wait_for_flush(struct lvwc_wait *wait)
{
	LVWC_AUTO(end_watch) struct watch watch = start_watch(wait);
	LVWC_AUTO(lvwc_fd_release) int fd = -1;
	const struct lvwc_table_line *line = &watch.now.line;
	struct lvwc_dm_device origin;
	int rc = run_passes(&watch);

	wait->has_stopped_caching = wait->may_stop_caching &&
				    !line->settings.given[LVWC_SETTING_CLEANER] &&
				    lvwc_instance_is_draining(wait->ctx, &watch.now);
	if (rc < 0 && wait->may_stop_caching && !line->settings.given[LVWC_SETTING_CLEANER] &&
	    !watch.now.status.error)
		return lvwc_fail(
			wait->ctx, rc, "%s. %s no new data until \"lvwc flush %s\" has finished",
			wait->ctx->error,
			wait->has_stopped_caching ? "It caches" : "If room runs short, it caches",
			wait->volume);
	LVWC_TRY(rc);
	watch.meter.progress.left_bytes = 0;
	LVWC_TRY(lvwc_dm_find_number(wait->ctx, watch.now.line.origin, &origin));
	if (!origin.exists)
		return 0;
	/* Writes that went round the cache may still be in the disk's own. */
	fd = lvwc_dm_open(wait->ctx, &origin, false);
	if (fd >= 0 && fsync(fd) < 0)
		return lvwc_fail_errno(wait->ctx, "cannot flush the origin of %s", wait->volume);
	return LVWC_MIN(fd, 0);
}
