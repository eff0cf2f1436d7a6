/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "execute/estimate.h"

#include <string.h>
#include <sys/sysmacros.h>

#include "core/log.h"
#include "dm/query.h"
#include "execute/rate.h"
#include "format/cache/backlog.h"
#include "format/metadata/on_device.h"
#include "plan/drain/pass_rules.h"
#include "plan/drain/pause.h"
#include "plan/tables.h"
#include "system/device/backing.h"
#include "system/device/stack.h"
#include "system/device/sysfs.h"

#define UNKNOWN UINT64_MAX
/* This is a modest SSD's rate for small writes. */
#define SSD_BYTES_A_MS 100000
/* A rotating disk takes this much longer for the oldest block first than for a sorted pass. */
#define UNSORTED_SLOWNESS 2.5

enum order {
	OLDEST_FIRST,
	SORTED,
};

/* `running` is NULL for a cache that only the metadata has. */
static int read_backlog(struct lvwc_job *job, const struct lvwc_instance *running,
			struct lvwc_backlog *backlog, dev_t *origin)
{
	LVWC_AUTO(lvwc_image_release) struct lvwc_image image = { .name = job->snapshot.volume };
	struct lvwc_dm_device cache;

	if (job->operation->pair) {
		*origin = lvwc_device_at(lvwc_volume_label(job->operation->pair->origin));
		return lvwc_image_backlog(job->ctx, &job->operation->pair->image, backlog);
	}
	if (running) {
		if (lvwc_stack_is_suspended(running->line.cache))
			return lvwc_fail(job->ctx, -EBUSY, "a device under it is suspended");
		*origin = running->line.origin;
		image.start_sector = running->line.settings.value[LVWC_SETTING_START_SECTOR];
		LVWC_TRY(lvwc_dm_find_number(job->ctx, running->line.cache, &cache));
		LVWC_TRY(lvwc_job_open_device(job, &cache, false, &image.cache));
	} else if (job->snapshot.cached) {
		*origin = lvwc_lv_first_disk(job->snapshot.origin);
		LVWC_TRY(lvwc_job_open_cache(job, &image));
	} else {
		return lvwc_fail(job->ctx, -ENODATA, "its cache is gone");
	}
	return lvwc_image_backlog(job->ctx, &image, backlog);
}

/* The lock is kept, so that another command waits and does not find the devices open. */
static uint64_t writeback_ms(struct lvwc_job *job, enum order order)
{
	const struct lvwc_dm_device *device = job->snapshot.device;
	struct lvwc_instance real;
	/* The snapshot shows what earlier steps would have left, so the kernel is asked again. */
	bool runs = device->exists && major(device->number) &&
		    lvwc_dm_instance(job->ctx, device, &real) == 1;
	struct lvwc_backlog backlog;
	dev_t origin = 0;

	if (runs && real.status.error)
		return UNKNOWN;
	/* Writeback that is under way can be timed as it runs. */
	if (runs && real.status.writeback_blocks) {
		uint64_t bytes = lvwc_used_blocks(&real.status) * real.line.settings.block_size;
		uint64_t rate = lvwc_sample_origin_rate(job->ctx, device, bytes);

		if (rate == 0)
			return UNKNOWN;
		if (rate != UINT64_MAX && order == OLDEST_FIRST)
			return bytes * 1000 / rate;
	}
	if (read_backlog(job, runs ? &real : NULL, &backlog, &origin) < 0) {
		lvwc_verbose(job->ctx, "cannot estimate the writeback of %s: %s",
			     job->snapshot.volume, job->ctx->error);
		return UNKNOWN;
	}
	if (!lvwc_sysfs_number(origin, "queue/rotational"))
		return backlog.bytes / SSD_BYTES_A_MS;
	return (uint64_t)((double)lvwc_backlog_ms(&backlog) *
			  (order == SORTED ? 1 : UNSORTED_SLOWNESS));
}

static void add(int64_t *sum, uint64_t ms)
{
	*sum = *sum < 0 || ms == UNKNOWN ? -1 : *sum + (int64_t)ms;
}

static void add_pause(struct lvwc_job *job, uint64_t ms)
{
	int64_t *longest = &job->result->estimated_pause_ms;

	add(&job->result->estimated_ms, ms);
	if (lvwc_attach_holds_io(&job->round))
		*longest = *longest < 0 || ms == UNKNOWN ? -1 : LVWC_MAX(*longest, (int64_t)ms);
}

static bool is_dirty(const struct lvwc_snapshot *now)
{
	return now->running && lvwc_used_blocks(&now->instance.status);
}

/* A run of lvm takes about as long as the one that found the PVs, and a look follows. */
static void lvm_run(struct lvwc_job *job, const struct lvwc_step *step)
{
	(void)step;
	add(&job->result->estimated_ms, 2 * job->look_ms);
}

/* The step waits for a sync or for udev, which is a fraction of a look. */
static void brief(struct lvwc_job *job, const struct lvwc_step *step)
{
	(void)step;
	add(&job->result->estimated_ms, job->look_ms / 3);
}

static void unknown(struct lvwc_job *job, const struct lvwc_step *step)
{
	(void)step;
	add(&job->result->estimated_ms, UNKNOWN);
}

static void drain(struct lvwc_job *job, const struct lvwc_step *step)
{
	add(&job->result->estimated_ms, writeback_ms(job, step->sorted ? SORTED : OLDEST_FIRST));
}

static void flush(struct lvwc_job *job, const struct lvwc_step *step)
{
	(void)step;
	add(&job->result->estimated_ms, is_dirty(&job->snapshot) ? writeback_ms(job, SORTED) : 0);
}

static void copy(struct lvwc_job *job, const struct lvwc_step *step)
{
	(void)step;
	add(&job->result->estimated_ms, writeback_ms(job, SORTED));
}

/* The kernel formats a cache, allocates its index and fills that in about the same time each. */
static void new_index(struct lvwc_job *job, const struct lvwc_step *step)
{
	const struct lvwc_index index =
		lvwc_empty_index(&job->round.outcome.after.cachevol, &step->table.settings);

	add(&job->result->estimated_ms, lvwc_index_pause_ms(&index));
}

static void suspend(struct lvwc_job *job, const struct lvwc_step *step)
{
	const struct lvwc_snapshot *now = &job->snapshot;

	(void)step;
	/* A kernel that cannot drain writes everything back during the suspend. */
	add_pause(job,
		  is_dirty(now) && job->operation->drains && lvwc_target_lacks_cleaner(&now->facts)
			  ? writeback_ms(job, SORTED)
			  : job->round.outcome.pause_ms);
}

static void removal(struct lvwc_job *job, const struct lvwc_step *step)
{
	const struct lvwc_snapshot *now = &job->snapshot;
	const bool is_by_lvm = step->action == LVWC_DO_DEACTIVATE;

	/* The kernel empties a draining cache before it lets the volume go. */
	if (now->draining && (is_by_lvm || strcmp(step->mapping.uuid, now->device->uuid) == 0))
		flush(job, step);
	(is_by_lvm ? lvm_run : brief)(job, step);
}

void lvwc_estimate_step(struct lvwc_job *job, const struct lvwc_step *step)
{
	static void (*const column[])(struct lvwc_job *, const struct lvwc_step *) = {
#define ACTION(name, kind, word, apply, foresee, estimate, undo) estimate,
#include "plan/actions.def"
	};

	column[step->action](job, step);
}
