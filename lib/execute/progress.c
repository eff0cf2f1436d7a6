/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "execute/progress.h"

#include "core/clock.h"
#include "core/log.h"

#define RATE_WINDOW_MS 1000

void lvwc_meter_show(struct lvwc_ctx *ctx, struct lvwc_meter *meter, uint64_t left_bytes)
{
	struct lvwc_progress *progress = &meter->progress;
	uint64_t now = lvwc_now_ms();
	uint64_t elapsed = now - meter->mark_ms;

	if (meter->mark_ms && elapsed >= RATE_WINDOW_MS) {
		uint64_t fallen = meter->mark_bytes - LVWC_MIN(meter->mark_bytes, left_bytes);
		uint64_t rate = fallen * 1000 / elapsed;
		uint64_t earlier = progress->bytes_per_second;

		progress->bytes_per_second = earlier ? (2 * earlier + rate) / 3 : rate;
	}
	if (elapsed >= RATE_WINDOW_MS) {
		meter->mark_ms = now;
		meter->mark_bytes = left_bytes;
	}
	if (!progress->activity)
		progress->activity = "writing back";
	progress->left_bytes = left_bytes;
	progress->total_bytes = LVWC_MAX(progress->total_bytes, left_bytes);
	lvwc_report_progress(ctx, progress);
}

void lvwc_meter_finish(struct lvwc_ctx *ctx, struct lvwc_meter *meter)
{
	meter->progress.finished = true;
	if (meter->mark_ms)
		lvwc_report_progress(ctx, &meter->progress);
}
