/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "execute/wait_for_legs.h"

#include "core/clock.h"
#include "dm/query.h"
#include "execute/progress.h"

#define POLL_MS 50

static int watch(struct lvwc_job *job, struct lvwc_meter *meter)
{
	const struct lvwc_snapshot *now = &job->snapshot;
	const uint64_t deadline_ms = lvwc_job_deadline(job);

	for (;;) {
		struct lvwc_dm_legs legs;
		bool is_interrupted;

		LVWC_TRY(lvwc_dm_legs(job->ctx, now->cache_device->number, &legs));
		if (legs.failed)
			return lvwc_fail(job->ctx, -EIO,
					 "a leg of the cache of %s has failed during the rebuild; "
					 "\"lvwc status %s\" names it",
					 now->volume, now->volume);
		if (legs.sectors_to_sync == 0 &&
		    (unsigned)__builtin_popcountll(legs.in_sync) == legs.count)
			return 0;
		lvwc_meter_show(job->ctx, meter, legs.sectors_to_sync * LVWC_SECTOR);
		is_interrupted = lvwc_check_interrupt(job->ctx) < 0;
		if (is_interrupted || (deadline_ms && lvwc_now_ms() >= deadline_ms))
			return lvwc_fail(job->ctx, is_interrupted ? -EINTR : -ETIMEDOUT,
					 "%s with %s of a leg left to rebuild. The kernel goes on "
					 "with that, and %s is still caching",
					 is_interrupted ? "interrupted" : "timed out",
					 lvwc_format_size(meter->progress.left_bytes).text,
					 now->volume);
		lvwc_sleep_ms(POLL_MS);
	}
}

int lvwc_wait_for_legs(struct lvwc_job *job, const struct lvwc_step *step)
{
	struct lvwc_meter meter = { .progress = { .volume = job->snapshot.volume,
						  .activity = "rebuilding a leg" } };
	int rc;

	(void)step;
	lvwc_job_unlock(job);
	rc = watch(job, &meter);
	lvwc_meter_finish(job->ctx, &meter);
	return rc;
}
