/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "writeback/pause.h"

#define LONG_PAUSE_MS 2000
/* A resume reads every entry of the cache. This is an order of magnitude, not a measurement. */
#define ENTRIES_PER_MS 20000
/* The kernel still chooses this many blocks while I/O is being stopped, if the cache is full. */
#define MOST_LATE_BLOCKS 192

uint64_t lvwc_blocks_to_suspend(const struct lvwc_instance *instance)
{
	const struct lvwc_status_line *status = &instance->status;
	const struct lvwc_settings *settings = &instance->line.settings;
	uint64_t jobs = settings->value[LVWC_SETTING_WRITEBACK_JOBS];
	uint64_t used = lvwc_used_blocks(status);
	uint64_t late = jobs ? LVWC_MIN(jobs, MOST_LATE_BLOCKS) : MOST_LATE_BLOCKS;
	uint64_t low = 0;
	uint64_t above_low;

	if (status->writeback_blocks == 0)
		return 0;
	lvwc_setting_effective(settings, LVWC_SETTING_LOW_WATERMARK, instance->line.mode, &low);
	above_low = used - LVWC_MIN(used, status->total_blocks * low / 100);
	return LVWC_MAX(status->writeback_blocks,
			LVWC_MIN(status->writeback_blocks + late, above_low));
}

int lvwc_estimate_pause(struct lvwc_round *round, uint64_t blocks, uint64_t *pause_ms)
{
	const struct lvwc_instance *instance = &round->snapshot->instance;
	uint64_t bytes = blocks * instance->line.settings.block_size;
	uint64_t rate;

	*pause_ms = instance->status.total_blocks / ENTRIES_PER_MS;
	if (blocks == 0 || instance->status.error)
		return 0;
	if (lvwc_need(round, LVWC_FACT_ORIGIN_RATE) != 0) {
		round->wanted.bytes = bytes;
		return LVWC_WANTS_FACT;
	}
	rate = round->snapshot->facts.origin_rate;
	*pause_ms = rate ? *pause_ms + bytes * 1000 / rate : UINT64_MAX;
	return 0;
}

int lvwc_check_pause(struct lvwc_round *round, uint64_t blocks)
{
	const struct lvwc_snapshot *now = round->snapshot;
	struct lvwc_text size = lvwc_format_size(blocks * now->instance.line.settings.block_size);
	uint64_t limit = round->request->options.max_pause_ms;
	uint64_t pause;

	if (now->origin_device->suspended)
		return lvwc_fail(round->ctx, -EBUSY,
				 "%s is suspended, so a switch of %s would never end; if nothing "
				 "is at work on it, run \"dmsetup resume %s\"",
				 now->origin_device->name, round->volume, now->origin_device->name);
	LVWC_TRY(lvwc_estimate_pause(round, blocks, &pause));
	if (limit && pause == UINT64_MAX)
		return lvwc_fail(round->ctx, -ETIME,
				 "the origin of %s is completing no writes, so I/O could be held "
				 "for longer than --max-pause allows; look at that disk first",
				 round->volume);
	if (limit && pause > limit)
		return lvwc_fail(round->ctx, -ETIME,
				 "I/O on %s would be held for about %s, with %s to write back, "
				 "which is more than --max-pause allows; try again under less load",
				 round->volume, lvwc_format_duration(pause).text, size.text);
	if (pause == UINT64_MAX)
		lvwc_say(round, LVWC_LOG_WARNING,
			 "the origin of %s is completing no writes: I/O will be held until it has "
			 "taken %s (--max-pause refuses that)",
			 round->volume, size.text);
	else if (pause >= LONG_PAUSE_MS)
		lvwc_say(round, LVWC_LOG_WARNING,
			 "I/O on %s will be held for about %s, with %s to write back",
			 round->volume, lvwc_format_duration(pause).text, size.text);
	return 0;
}
