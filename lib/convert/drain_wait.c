/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The wait for a running cache to empty, with the VG unlocked. */
#include <inttypes.h>
#include <string.h>

#include "activate/flush_pass.h"
#include "activate/query.h"
#include "convert/drain.h"
#include "convert/empty.h"
#include "core/clock.h"
#include "device/sysfs.h"
#include "metadata/import.h"

#define FIRST_POLL_MS 4
#define SLOWEST_POLL_MS 50
/* Blocks rewritten faster than the origin takes them never leave. A suspend has to write those. */
#define BRIEF_PAUSE_MS 500
#define BRIEF_PLATEAU_MS 500
#define LONG_PLATEAU_MS 15000
#define ALIVE_MS 400
#define STALL_MS 60000
#define SPARE_BLOCKS 64

struct watch {
	struct lvwc_meter meter;
	uint64_t lowest_used;
	uint64_t lowest_ms;   /* when that was reached */
	uint64_t lowest_sent; /* sectors that the origin had been sent by then */
	uint64_t moved_ms;    /* when the origin last completed a write */
	uint64_t write_ms;
};

uint64_t lvwc_deadline(struct lvwc_job *job)
{
	if (job->options.timeout_ms && !job->deadline_ms)
		job->deadline_ms = lvwc_now_ms() + job->options.timeout_ms;
	return job->deadline_ms;
}

/* Whether the cache has stopped shrinking although the origin is busy. */
static bool has_settled(struct lvwc_job *job, struct watch *watch, const struct lvwc_instance *now)
{
	uint64_t used = lvwc_used_blocks(&now->status);
	uint64_t time = lvwc_now_ms();
	struct lvwc_io_counters origin = { 0 };
	uint64_t plateau;

	lvwc_sysfs_io_counters(now->line.origin, &origin);
	if (used < watch->lowest_used || origin.write_ms != watch->write_ms)
		watch->moved_ms = time;
	watch->write_ms = origin.write_ms;
	if (used < watch->lowest_used) {
		watch->lowest_used = used;
		watch->lowest_ms = time;
		watch->lowest_sent = origin.write_sectors;
	}
	plateau = time - watch->lowest_ms;
	if (plateau < BRIEF_PLATEAU_MS || time - watch->moved_ms > ALIVE_MS)
		return false;
	job->origin_rate =
		(origin.write_sectors - watch->lowest_sent) * LVWC_SECTOR * 1000 / plateau;
	if (job->origin_rate == 0)
		return false;
	return plateau >= LONG_PLATEAU_MS ||
	       used * now->line.settings.block_size * 1000 / job->origin_rate <= BRIEF_PAUSE_MS;
}

static int check_patience(struct lvwc_job *job, const struct watch *watch)
{
	struct lvwc_text left = lvwc_format_size(watch->meter.progress.left_bytes);
	uint64_t deadline = lvwc_deadline(job);
	uint64_t time = lvwc_now_ms();

	if (lvwc_check_interrupt(job->ctx) < 0)
		return lvwc_fail(job->ctx, -EINTR, "interrupted with %s left to write back",
				 left.text);
	if (deadline && time >= deadline)
		return lvwc_fail(job->ctx, -ETIMEDOUT,
				 "timed out after %s with %s left to write back",
				 lvwc_format_duration(job->options.timeout_ms).text, left.text);
	if (!deadline && time - watch->moved_ms >= STALL_MS)
		return lvwc_fail(
			job->ctx, -ETIMEDOUT,
			"writeback has stalled with %s left: the origin completed no write "
			"in %s (--timeout waits longer)",
			left.text, lvwc_format_duration(STALL_MS).text);
	return 0;
}

static int watch_drain(struct lvwc_job *job, struct watch *watch)
{
	uint64_t poll = FIRST_POLL_MS;

	for (;; poll = LVWC_MIN(2 * poll, SLOWEST_POLL_MS)) {
		struct lvwc_instance now;
		uint64_t used;
		int rc = lvwc_dm_instance(job->ctx, &job->state.holder, &now);

		/* Another command moved, replaced or removed the cache: the next round sees how. */
		if (rc <= 0 ||
		    !(lvwc_instance_is_draining(job->ctx, &now) ||
		      lvwc_instance_keeps_nothing(&now)) ||
		    now.sectors != job->state.instance.sectors)
			return LVWC_MIN(rc, 0);
		/* The next round can give up a cache that is gone, or copy one that is not. */
		if (now.status.error && job->options.force && job->state.cached &&
		    (lvwc_lv_unseen_pv(job->state.cachevol) || lvwc_can_copy_ourselves(job)))
			return 0;
		if (now.status.error)
			return lvwc_fail(job->ctx, -EIO,
					 "writeback failed; the kernel log says on which device");
		used = lvwc_used_blocks(&now.status);
		lvwc_meter_show(job->ctx, &watch->meter, used * now.line.settings.block_size);
		if (used == 0)
			return 0;
		if (has_settled(job, watch, &now)) {
			job->settled_blocks = 2 * used + SPARE_BLOCKS;
			return 0;
		}
		rc = check_patience(job, watch);
		if (rc < 0)
			return rc;
		lvwc_sleep_ms(poll);
	}
}

int lvwc_do_drain(struct lvwc_job *job, const struct lvwc_step *step)
{
	struct watch watch = { .meter.progress.volume = job->volume, .lowest_used = UINT64_MAX };
	int rc;

	(void)step;
	job->stopped_caching = true;
	job->settled_blocks = 0;
	lvwc_udev_wait(&job->udev);
	lvwc_vg_unlock(job->state.vg);
	rc = watch_drain(job, &watch);
	lvwc_meter_finish(job->ctx, &watch.meter);
	return rc;
}

bool lvwc_is_failing(const struct lvwc_instance *instance)
{
	return instance->status.error && instance->status.writeback_blocks;
}

static int watch_writeback_end(struct lvwc_job *job, struct watch *watch)
{
	const struct lvwc_dm_device *holder = &job->state.holder;
	struct lvwc_instance now;
	int rc;

	do {
		lvwc_sleep_ms(4 * SLOWEST_POLL_MS);
		rc = lvwc_dm_instance(job->ctx, holder, &now);
		if (rc <= 0 || !(lvwc_is_failing(&now) || lvwc_flush_pass_is_running(holder)))
			return LVWC_MIN(rc, 0);
		if (now.status.writeback_blocks != watch->lowest_used)
			watch->moved_ms = lvwc_now_ms();
		watch->lowest_used = now.status.writeback_blocks;
		if (now.status.error &&
		    lvwc_now_ms() - watch->moved_ms >
			    (lvwc_is_failing(&now) ? 5 : 1) * LVWC_STUCK_AFTER_MS)
			return lvwc_fail(job->ctx, -ENOTRECOVERABLE,
					 "the kernel's writeback of %s is stuck after a write "
					 "error. " LVWC_STUCK_REMEDY,
					 job->volume);
		lvwc_meter_show(job->ctx, &watch->meter,
				now.status.writeback_blocks * now.line.settings.block_size);
		rc = check_patience(job, watch);
	} while (rc == 0);
	return rc;
}

int lvwc_do_wait(struct lvwc_job *job, const struct lvwc_step *step)
{
	struct watch watch = { .meter.progress.volume = job->volume, .lowest_used = UINT64_MAX };
	int rc;

	(void)step;
	lvwc_notice(job->ctx, "%s: waiting for the kernel to end a flush or its failed writeback",
		    job->volume);
	lvwc_vg_unlock(job->state.vg);
	rc = watch_writeback_end(job, &watch);
	lvwc_meter_finish(job->ctx, &watch.meter);
	return rc;
}

void lvwc_explain_stopped_drain(struct lvwc_job *job)
{
	char *error = job->ctx->error;
	char cause[LVWC_MESSAGE_SIZE];
	struct lvwc_instance now;
	bool detaching = strcmp(job->operation->name, "detach") == 0;
	int rc;

	lvwc_format(cause, sizeof(cause), "%s", error);
	rc = job->state.holder.exists ? lvwc_dm_instance(job->ctx, &job->state.holder, &now) : 0;
	lvwc_set_error(job->ctx, "%s", cause);
	if (rc != 1)
		return;
	lvwc_append(error, LVWC_MESSAGE_SIZE, "\n%s is running with its cache attached, ",
		    job->volume);
	if (now.status.error)
		lvwc_append(error, LVWC_MESSAGE_SIZE,
			    "and what it holds is kept. It is not caching: reads work, but writes "
			    "fail until the disk is repaired and one of these is run.");
	else if (lvwc_instance_is_draining(job->ctx, &now))
		lvwc_append(
			error, LVWC_MESSAGE_SIZE,
			"and nothing is lost. It is not caching new writes, and goes on draining.");
	else
		lvwc_append(error, LVWC_MESSAGE_SIZE, "and nothing is lost. It is still caching.");
	if (detaching)
		lvwc_append(error, LVWC_MESSAGE_SIZE, "\nTo finish:          lvwc lvconvert %s %s",
			    job->options.remove_cachevol ? "--uncache" : "--splitcache",
			    job->volume);
	else
		lvwc_append(error, LVWC_MESSAGE_SIZE,
			    "\nTo finish:          the same command again");
	if (now.status.error)
		lvwc_append(
			error, LVWC_MESSAGE_SIZE,
			"\nIf it is the cache device that takes no writes, close the volume, and "
			"this copies every block off it:\n  lvwc lvconvert --splitcache --force %s",
			job->volume);
	lvwc_append(error, LVWC_MESSAGE_SIZE,
		    "\nTo resume caching:  lvwc lvchange --cachesettings cleaner=0 %s",
		    job->volume);
}
