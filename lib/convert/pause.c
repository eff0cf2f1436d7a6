/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How long a suspend would hold the volume's I/O. */
#include <inttypes.h>

#include "activate/query.h"
#include "convert/drain.h"
#include "core/clock.h"
#include "device/sysfs.h"

#define LONG_PAUSE_MS 2000
/* Writeback moves in bursts. A shorter look will do only once all that matters has gone. */
#define STEADY_SAMPLE_MS 600
#define LONGEST_SAMPLE_MS 2000
#define SAMPLE_POLL_MS 25
/* A resume reads every entry of the cache. An order of magnitude, not a measurement. */
#define ENTRIES_PER_MS 20000
/* Writeback that is still chosen while I/O is being stopped. Measured with a full cache. */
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

/* Bytes a second; UINT64_MAX when the writeback ends while we look, 0 when nothing moves. */
static uint64_t sample_writeback(struct lvwc_job *job, uint64_t blocks)
{
	const struct lvwc_state *state = &job->state;
	uint64_t block_size = state->instance.line.settings.block_size;
	uint64_t start = lvwc_now_ms();
	struct lvwc_io_counters before = { 0 };
	struct lvwc_io_counters after = { 0 };
	struct lvwc_instance first;
	struct lvwc_instance now;

	lvwc_sysfs_io_counters(state->origin_device.number, &before);
	if (lvwc_dm_instance(job->ctx, &state->holder, &first) != 1)
		return 0;
	while (lvwc_now_ms() - start < LONGEST_SAMPLE_MS) {
		uint64_t bytes;
		uint64_t elapsed;

		lvwc_sleep_ms(SAMPLE_POLL_MS);
		if (lvwc_dm_instance(job->ctx, &state->holder, &now) != 1)
			return 0;
		if (now.status.writeback_blocks == 0)
			return UINT64_MAX;
		lvwc_sysfs_io_counters(state->origin_device.number, &after);
		/* Some kernels count a write when it is sent. Allow for what only piled up. */
		bytes = (after.write_sectors - before.write_sectors) * LVWC_SECTOR;
		if (now.status.writeback_blocks > first.status.writeback_blocks)
			bytes -= LVWC_MIN(bytes / 2, (now.status.writeback_blocks -
						      first.status.writeback_blocks) *
							     block_size);
		if (now.status.free_blocks > first.status.free_blocks)
			bytes = LVWC_MAX(bytes,
					 (now.status.free_blocks - first.status.free_blocks) *
						 block_size);
		elapsed = lvwc_now_ms() - start;
		if ((elapsed >= STEADY_SAMPLE_MS || bytes >= blocks * block_size) && bytes &&
		    after.write_ms != before.write_ms)
			return bytes * 1000 / elapsed;
	}
	return 0;
}

uint64_t lvwc_estimate_pause(struct lvwc_job *job, uint64_t blocks)
{
	const struct lvwc_instance *instance = &job->state.instance;
	uint64_t rescan = instance->status.total_blocks / ENTRIES_PER_MS;
	uint64_t rate = job->origin_rate;

	if (blocks == 0 || instance->status.error)
		return rescan;
	if (rate == 0)
		rate = sample_writeback(job, blocks);
	if (rate == 0)
		return UINT64_MAX;
	return rescan + blocks * instance->line.settings.block_size * 1000 / rate;
}

int lvwc_check_pause(struct lvwc_job *job, uint64_t blocks)
{
	const struct lvwc_state *state = &job->state;
	uint64_t limit = job->options.max_pause_ms;
	struct lvwc_text size;
	uint64_t pause;

	if (!state->running || job->preview)
		return 0;
	if (state->origin_device.suspended)
		return lvwc_fail(
			job->ctx, -EBUSY,
			"%s is suspended, so a switch of %s would never end; if nothing is "
			"at work on it, run \"dmsetup resume %s\"",
			state->origin_device.name, job->volume, state->origin_device.name);
	size = lvwc_format_size(blocks * state->instance.line.settings.block_size);
	pause = lvwc_estimate_pause(job, blocks);
	if (pause == UINT64_MAX && limit)
		return lvwc_fail(
			job->ctx, -ETIME,
			"the origin of %s is completing no writes, so I/O could be held for "
			"longer than --max-pause allows; look at that disk first",
			job->volume);
	if (limit && pause > limit)
		return lvwc_fail(
			job->ctx, -ETIME,
			"I/O on %s would be held for about %s, with %s to write back, which "
			"is more than --max-pause allows; try again under less load",
			job->volume, lvwc_format_duration(pause).text, size.text);
	if (pause == UINT64_MAX)
		lvwc_warn(job->ctx,
			  "the origin of %s is completing no writes: I/O will be held until it has "
			  "taken %s (--max-pause refuses that)",
			  job->volume, size.text);
	else if (pause >= LONG_PAUSE_MS)
		lvwc_warn(job->ctx, "I/O on %s will be held for about %s, with %s to write back",
			  job->volume, lvwc_format_duration(pause).text, size.text);
	return 0;
}
