/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plan/drain/pause.h"

#include <inttypes.h>

#include "format/cache/layout.h"

#define LONG_PAUSE_MS 2000
/* Any switch waits for a few of the kernel's grace periods, whatever the size of the cache. */
#define LEAST_PAUSE_MS 22
/* What a resume takes for each block of the cache. These are on the slow side of what was seen. */
#define FREE_PMEM_BLOCK_NS 250
#define FREE_SSD_BLOCK_NS 750 /* In ssd mode the free blocks go into a tree, as dirty ones do. */
#define DIRTY_BLOCK_NS 1500
/* The kernel still chooses this many blocks while I/O is being stopped, if the cache is full. */
#define MOST_LATE_BLOCKS 192

struct lvwc_index lvwc_empty_index(const struct lvwc_cachevol *cachevol,
				   const struct lvwc_settings *settings)
{
	uint64_t start = LVWC_MIN(settings->value[LVWC_SETTING_START_SECTOR], cachevol->sectors);
	uint64_t bytes = (cachevol->sectors - start) * LVWC_SECTOR;

	return (struct lvwc_index){ cachevol->mode,
				    lvwc_image_block_count(bytes, settings->block_size), 0 };
}

struct lvwc_index lvwc_running_index(const struct lvwc_round *round)
{
	const struct lvwc_instance *instance = &round->snapshot->instance;

	return (struct lvwc_index){ instance->line.mode, instance->status.total_blocks,
				    lvwc_used_blocks(&instance->status) };
}

bool lvwc_attach_holds_io(const struct lvwc_round *round)
{
	return round->before.active && !lvwc_has_done(round, LVWC_DO_CREATE_VOLUME);
}

uint64_t lvwc_blocks_to_suspend(const struct lvwc_instance *instance)
{
	const struct lvwc_status_line *status = &instance->status;
	const struct lvwc_settings *settings = &instance->line.settings;
	uint64_t jobs = settings->value[LVWC_SETTING_WRITEBACK_JOBS];
	uint64_t late = jobs ? LVWC_MIN(jobs, MOST_LATE_BLOCKS) : MOST_LATE_BLOCKS;

	if (status->writeback_blocks == 0)
		return 0;
	return LVWC_MAX(status->writeback_blocks,
			LVWC_MIN(status->writeback_blocks + late, lvwc_blocks_above_low(instance)));
}

bool lvwc_index_fits(const struct lvwc_round *round, uint64_t bytes)
{
	return bytes <= round->snapshot->facts.memory.available_bytes / 10 * 9;
}

int lvwc_check_index_fits(struct lvwc_round *round, uint64_t bytes)
{
	const struct lvwc_snapshot *now = round->snapshot;
	struct lvwc_words way_out;

	LVWC_TRY(lvwc_need(round, LVWC_FACT_MEMORY));
	if (lvwc_index_fits(round, bytes))
		return 0;
	if (now->running)
		way_out = lvwc_words(
			"It needs no second index while it is inactive: close it, run \"lvwc "
			"lvchange -an %s\", make the change, and activate it again",
			round->volume);
	else
		way_out = lvwc_words("A detach needs none: \"lvwc lvconvert --splitcache %s\"",
				     round->volume);
	lvwc_refuse_unless_forced(round, LVWC_RISK_RAM,
				  "a new table for %s needs %s of RAM, and %s is available, so the "
				  "kernel would kill programs for it. %s",
				  round->volume, lvwc_format_size(bytes).text,
				  lvwc_format_size(now->facts.memory.available_bytes).text,
				  way_out.text);
	return 0;
}

int lvwc_check_swap_fits(struct lvwc_round *round, const struct lvwc_index *next)
{
	struct lvwc_index running = lvwc_running_index(round);
	uint64_t freed = lvwc_index_bytes(running.blocks, running.mode);
	uint64_t taken = lvwc_index_bytes(next->blocks, next->mode);

	return taken > freed ? lvwc_check_index_fits(round, 2 * taken - freed) : 0;
}

uint64_t lvwc_index_pause_ms(const struct lvwc_index *index)
{
	uint64_t free_ns;

	if (!index)
		return LEAST_PAUSE_MS;
	free_ns = (index->blocks - index->dirty_blocks) *
		  (index->mode == LVWC_MODE_PMEM ? FREE_PMEM_BLOCK_NS : FREE_SSD_BLOCK_NS);
	return LEAST_PAUSE_MS + (free_ns + index->dirty_blocks * DIRTY_BLOCK_NS) / 1000000;
}

/* An origin that has stalled makes the pause UINT64_MAX. */
static int add_writeback(struct lvwc_round *round, uint64_t blocks, uint64_t *pause_ms)
{
	const struct lvwc_instance *instance = &round->snapshot->instance;
	uint64_t bytes = blocks * instance->line.settings.block_size;
	uint64_t rate = round->snapshot->facts.origin_rate;

	if (blocks == 0 || instance->status.error)
		return 0;
	if (lvwc_need(round, LVWC_FACT_ORIGIN_RATE) != 0) {
		round->wanted.bytes = bytes;
		return LVWC_WANTS_FACT;
	}
	*pause_ms = rate ? *pause_ms + bytes * 1000 / rate : UINT64_MAX;
	return 0;
}

int lvwc_check_pause(struct lvwc_round *round, uint64_t blocks, const struct lvwc_index *next)
{
	const struct lvwc_snapshot *now = round->snapshot;
	struct lvwc_text size = lvwc_format_size(blocks * now->instance.line.settings.block_size);
	uint64_t limit = round->request->options.max_pause_ms;
	const char *remedy = "allow more, or deactivate the volume first";
	char cause[128] = "";
	uint64_t index_ms = lvwc_index_pause_ms(next);
	uint64_t pause = index_ms;

	if (now->running && now->origin_device->suspended)
		return lvwc_fail(round->ctx, -EBUSY,
				 "%s is suspended, so a switch of %s would never end; if nothing "
				 "is at work on it, run \"dmsetup resume %s\"",
				 now->origin_device->name, round->volume, now->origin_device->name);
	LVWC_TRY(add_writeback(round, blocks, &pause));
	round->outcome.pause_ms = LVWC_MAX(round->outcome.pause_ms, pause);
	if (pause == UINT64_MAX)
		return lvwc_fail(
			round->ctx, -ETIME,
			"the origin of %s is completing no writes, so a switch would hold "
			"all I/O until it has taken %s, whatever --max-pause says; look at "
			"that disk first",
			round->volume, size.text);
	if (blocks && 2 * (index_ms - LEAST_PAUSE_MS) < pause) {
		lvwc_format(cause, sizeof(cause), ", with %s to write back", size.text);
		remedy = "try again under less load";
	} else if (next) {
		lvwc_format(cause, sizeof(cause),
			    ", while the kernel indexes the %" PRIu64 " blocks of the cache",
			    next->blocks);
	}
	if (limit && pause > limit)
		return lvwc_fail(round->ctx, -ETIME,
				 "I/O on %s would be held for about %s%s, which is more than "
				 "--max-pause allows; %s",
				 round->volume, lvwc_format_duration(pause).text, cause, remedy);
	if (limit || pause >= LONG_PAUSE_MS)
		lvwc_say(round, pause >= LONG_PAUSE_MS ? LVWC_LOG_WARNING : LVWC_LOG_VERBOSE,
			 "I/O on %s will be held for about %s%s", round->volume,
			 lvwc_format_duration(pause).text, cause);
	return 0;
}
