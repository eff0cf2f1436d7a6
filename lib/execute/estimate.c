/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "execute/estimate.h"

#include <string.h>
#include <sys/sysmacros.h>

#include "core/log.h"
#include "dm/query.h"
#include "dm/samples.h"
#include "execute/rate.h"
#include "format/cache/backlog.h"
#include "format/contents/read_timing.h"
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
/* Fewer scattered writes than this are soon done on any disk. */
#define FEW_WRITES 200
/* A rotating disk takes this much longer for the oldest block first than for a sorted pass. */
#define UNSORTED_SLOWNESS 2.5

/* These are the values of the column `estimate` in plan/actions.def. */
enum cost {
	BRIEF,
	LVM_RUN,
	DRAIN,
	FLUSH,
	COPY,
	NEW_INDEX,
	SUSPEND,
	REMOVAL,
	UNFORESEEN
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

/* What does not rotate may still be slow, as a network volume is. Reads stand in for the writes. */
static uint64_t scattered_writes_ms(struct lvwc_ctx *ctx, dev_t origin,
				    const struct lvwc_backlog *backlog)
{
	const struct lvwc_reads reads = { .bytes = 4 * LVWC_KIB, .depth = LVWC_DEEPEST_READ_QUEUE };
	const double writes = (double)backlog->places * (1 - lvwc_backlog_density(backlog));
	double ms;

	if (writes < FEW_WRITES || !origin || lvwc_stack_is_suspended(origin) ||
	    lvwc_sample_reads(ctx, origin, reads, &ms) < 0)
		return 0;
	return (uint64_t)(writes * ms / LVWC_TIMED_READS);
}

/* The lock is kept, so that another command waits and does not find the devices open. */
static uint64_t writeback_ms(struct lvwc_job *job, bool is_sorted)
{
	const struct lvwc_dm_device *device = job->snapshot.device;
	struct lvwc_instance real;
	/* The snapshot shows what earlier steps would have left, so the kernel is asked again. */
	bool runs = device->exists && major(device->number) &&
		    lvwc_dm_instance(job->ctx, device, &real) == 1;
	struct lvwc_backlog backlog = { 0 };
	dev_t origin = 0;

	if (runs && real.status.error)
		return UNKNOWN;
	/* Writeback that is under way can be timed as it runs. */
	if (runs && real.status.writeback_blocks) {
		uint64_t bytes = lvwc_used_blocks(&real.status) * real.line.settings.block_size;
		uint64_t rate = lvwc_sample_origin_rate(job->ctx, device, bytes);

		if (rate == 0)
			return UNKNOWN;
		if (rate != UINT64_MAX && !is_sorted)
			return bytes * 1000 / rate;
	}
	if (read_backlog(job, runs ? &real : NULL, &backlog, &origin) < 0) {
		lvwc_verbose(job->ctx, "cannot estimate the writeback of %s: %s",
			     job->snapshot.volume, job->ctx->error);
		return UNKNOWN;
	}
	if (!lvwc_sysfs_number(origin, "queue/rotational"))
		return backlog.bytes / SSD_BYTES_A_MS +
		       scattered_writes_ms(job->ctx, origin, &backlog);
	return (uint64_t)((double)lvwc_backlog_ms(&backlog) * (is_sorted ? 1 : UNSORTED_SLOWNESS));
}

static uint64_t flush_ms(struct lvwc_job *job)
{
	const struct lvwc_snapshot *now = &job->snapshot;

	return now->running && lvwc_used_blocks(&now->instance.status) ? writeback_ms(job, true)
								       : 0;
}

static uint64_t sum(uint64_t one, uint64_t other)
{
	return one == UNKNOWN || other == UNKNOWN ? UNKNOWN : one + other;
}

static uint64_t cost_ms(struct lvwc_job *job, const struct lvwc_step *step, enum cost cost)
{
	const struct lvwc_snapshot *now = &job->snapshot;
	const struct lvwc_outcome *outcome = &job->round.outcome;
	const bool is_by_lvm = step->action == LVWC_DO_DEACTIVATE;
	const bool stops_volume = is_by_lvm || strcmp(step->mapping.uuid, now->device->uuid) == 0;
	/* A brief step waits for a sync or for udev, which is a fraction of a look. */
	const uint64_t brief_ms = job->look_ms / 3;
	/* A run of lvm takes about as long as the one that found the PVs, and a look follows. */
	const uint64_t lvm_run_ms = 2 * job->look_ms;
	struct lvwc_index index;

	switch (cost) {
	case BRIEF:
		return brief_ms;
	case LVM_RUN:
		return lvm_run_ms;
	case DRAIN:
		return writeback_ms(job, step->sorted);
	case FLUSH:
		return flush_ms(job);
	case COPY:
		return writeback_ms(job, true);
	case NEW_INDEX:
		/* Formatting a cache or allocating its index takes about as long as filling that.
		 */
		index = lvwc_empty_index(&outcome->after.cachevol, &step->table.settings);
		return lvwc_index_pause_ms(&index);
	case SUSPEND:
		/* A kernel that cannot drain writes everything back during the suspend. */
		if (job->operation->drains && lvwc_target_lacks_cleaner(&now->facts))
			return sum(flush_ms(job), outcome->pause_ms);
		return outcome->pause_ms;
	case REMOVAL:
		/* The kernel empties a draining cache before it lets the volume go. */
		return sum(is_by_lvm ? lvm_run_ms : brief_ms,
			   now->draining && stops_volume ? flush_ms(job) : 0);
	case UNFORESEEN:
		break;
	}
	return UNKNOWN;
}

void lvwc_estimate_step(struct lvwc_job *job, const struct lvwc_step *step)
{
	static const enum cost column[] = {
#define ACTION(name, kind, word, apply, foresee, estimate, undo) estimate,
#include "plan/actions.def"
	};
	const uint64_t ms = cost_ms(job, step, column[step->action]);
	struct lvwc_plan *result = job->result;

	result->estimated_ms = sum(result->estimated_ms, ms);
	if (column[step->action] == SUSPEND && lvwc_attach_holds_io(&job->round))
		result->estimated_pause_ms = LVWC_MAX(result->estimated_pause_ms, ms);
}
