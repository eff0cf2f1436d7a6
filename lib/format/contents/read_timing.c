/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "format/contents/read_timing.h"

#include <errno.h>
#include <string.h>
#include <time.h>

#include "system/device/direct_io.h"

#define ALIGNMENT 4096

static double now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

int lvwc_time_reads(struct lvwc_ctx *ctx, struct lvwc_volume *volume,
		    const struct lvwc_range *ranges, size_t count, unsigned depth, double *ms)
{
	LVWC_AUTO(lvwc_free_release) char *buffer = NULL;
	LVWC_AUTO(lvwc_queue_release) aio_context_t queue = 0;
	struct lvwc_piece pieces[LVWC_DEEPEST_QUEUE];
	uint64_t room = ALIGNMENT;

	/* Each read has its own memory, because dm-integrity checks what arrives there. */
	for (size_t i = 0; i < count; i++)
		room = LVWC_MAX(room, (ranges[i].size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT);
	if (!(buffer = lvwc_aligned_buffer(room * depth)))
		return lvwc_fail_memory(ctx);
	memset(buffer, 0, room * depth);
	if (!(queue = lvwc_queue_open()))
		return lvwc_fail_errno(ctx, "cannot set up a queue of reads");

	for (size_t first = 0; first < count; first += depth) {
		const size_t batch = LVWC_MIN(depth, count - first);
		const double start = now_ms();
		int64_t bytes;

		LVWC_TRY(lvwc_check_interrupt(ctx));
		for (size_t i = 0; i < batch; i++)
			pieces[i] =
				(struct lvwc_piece){ ranges[first + i].offset,
						     ranges[first + i].size, buffer + i * room };
		bytes = lvwc_queue_run(&queue, volume, false, pieces, batch);
		if (bytes < 0) {
			errno = (int)-bytes;
			return lvwc_fail_errno(ctx, "cannot read %s", lvwc_volume_label(volume));
		}
		*ms += now_ms() - start;
	}
	return 0;
}
