/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "dm/samples.h"

#include <fcntl.h>

#include "core/clock.h"
#include "dm/query.h"
#include "dm/udev.h"
#include "format/cache/backlog.h"
#include "format/contents/read_timing.h"
#include "system/device/stack.h"

#define SCATTER 2654435761U

static int open_volume(struct lvwc_ctx *ctx, dev_t number, struct lvwc_volume **out)
{
	struct lvwc_dm_device device;
	struct lvwc_path path = lvwc_stack_name(number);
	int fd;

	LVWC_TRY(lvwc_dm_find_number(ctx, number, &device));
	if (device.exists)
		fd = lvwc_dm_open(ctx, &device, false);
	else if ((fd = open(path.text, O_RDONLY | O_CLOEXEC)) < 0)
		return lvwc_fail_errno(ctx, "cannot open %s", path.text);
	return fd < 0 ? fd : lvwc_volume_open_fd(ctx, path.text, fd, out);
}

int lvwc_sample_backlog(struct lvwc_ctx *ctx, const char *volume,
			const struct lvwc_instance *instance, struct lvwc_backlog *out)
{
	LVWC_AUTO(lvwc_volume_release) struct lvwc_volume *cache = NULL;

	LVWC_TRY(open_volume(ctx, instance->line.cache, &cache));
	return lvwc_image_backlog(
		ctx,
		&(struct lvwc_image){
			.name = volume,
			.cache = cache,
			.start_sector = instance->line.settings.value[LVWC_SETTING_START_SECTOR] },
		out);
}

int lvwc_sample_reads(struct lvwc_ctx *ctx, dev_t number, struct lvwc_reads reads, double *ms)
{
	LVWC_AUTO(lvwc_volume_release) struct lvwc_volume *volume = NULL;
	struct lvwc_range ranges[LVWC_DEEPEST_READ_QUEUE + LVWC_TIMED_READS];
	const uint64_t seed = lvwc_now_ms();
	double warm_up_ms = 0;
	uint64_t slots;
	uint64_t step;

	LVWC_TRY(open_volume(ctx, number, &volume));
	slots = LVWC_MAX(lvwc_volume_bytes(volume) / reads.bytes, 1);
	step = reads.places ? LVWC_MAX(slots / reads.places, 2) : slots;
	for (size_t i = 0; i < LVWC_COUNT(ranges); i++) {
		const uint64_t slot = (seed + i) * step + (seed + i * i) * SCATTER % step;

		ranges[i] = (struct lvwc_range){ slot % slots * reads.bytes, reads.bytes };
	}
	/* A disk that has been idle may be asleep, or be allowed a burst. */
	LVWC_TRY(lvwc_time_reads(ctx, volume, ranges, LVWC_DEEPEST_READ_QUEUE, reads.depth,
				 &warm_up_ms));
	*ms = 0;
	return lvwc_time_reads(ctx, volume, ranges + LVWC_DEEPEST_READ_QUEUE, LVWC_TIMED_READS,
			       reads.depth, ms);
}
