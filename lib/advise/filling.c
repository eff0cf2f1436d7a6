/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "advise/filling.h"

#include "advise/reasons.h"

#define FEWEST_ORIGIN_WRITES 10
/* Smaller differences than these are noise. */
#define FEWEST_MISSES 0.01
#define LEAST_EXCESS 1.2
#define VARIANCE_OF_GUESS 0.00014

/* What happened between two marks, in blocks. */
struct stretch {
	double written;
	double added; /* not over cached ones */
	double ms;
	double variance; /* of the share that was added */
};

bool lvwc_load_shows_origin(const struct lvwc_load *load)
{
	const struct lvwc_activity *total = &load->total;
	/* A cache in ssd mode passes each flush on, and the origin counts that as a write. */
	const uint64_t flushes =
		total->mode == LVWC_MODE_SSD ? total->counters[LVWC_COUNTER_FLUSHES] : 0;

	return total->origin.write_sectors &&
	       total->origin.writes >= 2 * flushes + FEWEST_ORIGIN_WRITES;
}

static double blocks_of(const struct lvwc_advice *advice, double sectors)
{
	return sectors * LVWC_SECTOR / advice->subject.cache.settings.block_size;
}

static struct stretch between(const struct lvwc_advice *advice, const struct lvwc_mark *from,
			      const struct lvwc_mark *to)
{
	struct lvwc_activity all = { 0 };
	struct stretch stretch = { .ms = (double)(to->total.ms - from->total.ms),
				   .variance = VARIANCE_OF_GUESS };
	double hits;

	lvwc_activity_add_since(&all, &from->total, &to->total);
	stretch.written = blocks_of(advice, (double)all.volume.write_sectors);
	if (lvwc_activity_rate(&all, LVWC_RATE_WRITE_HIT_RATIO, &hits) && stretch.written > 0) {
		stretch.added = stretch.written * (1 - hits);
		stretch.variance = (hits + 1 / stretch.written) / stretch.written;
		return stretch;
	}
	/* Older kernels count no hits. */
	stretch.added = LVWC_MIN((double)to->used_blocks - (double)from->used_blocks +
					 blocks_of(advice, (double)all.origin.write_sectors),
				 stretch.written);
	return stretch;
}

/*
 * Writes to a bounded set of blocks miss the cache less often the more of it is cached. Where that
 * trend reaches no misses is the size of the set.
 */
static bool will_settle(const struct lvwc_advice *advice, struct stretch early, struct stretch late)
{
	const struct lvwc_load *load = &advice->load;
	const double early_used = (double)(load->first.used_blocks + load->middle.used_blocks) / 2;
	const double late_used = (double)(load->middle.used_blocks + load->last.used_blocks) / 2;
	const double misses = late.added / late.written;
	const double fall = early.written > 0 ? early.added / early.written - misses : 0;

	return misses < FEWEST_MISSES ||
	       (fall > 0 && fall * fall > 9 * (early.variance + late.variance) &&
		late_used + misses * (late_used - early_used) / fall <
			(double)advice->subject.cache.status.total_blocks);
}

double lvwc_load_intake(const struct lvwc_advice *advice)
{
	const struct lvwc_load *load = &advice->load;
	const struct stretch late = between(advice, &load->middle, &load->last);

	if (late.written <= 0 ||
	    will_settle(advice, between(advice, &load->first, &load->middle), late))
		return 0;
	return late.added * 1000 / late.ms;
}

double lvwc_origin_pace(const struct lvwc_advice *advice)
{
	const struct lvwc_io_counters *origin = &advice->load.total.origin;

	if (!lvwc_load_shows_origin(&advice->load))
		return blocks_of(advice, advice->load.origin_read_rate / LVWC_SECTOR);
	return blocks_of(advice, lvwc_ratio(origin->write_sectors * 1000, origin->busy_ms));
}

bool lvwc_flushes_hold_writeback(const struct lvwc_advice *advice)
{
	const struct lvwc_cache_facts *cache = &advice->subject.cache;
	const struct lvwc_activity *total = &advice->load.total;
	uint64_t pause_ms;

	return lvwc_setting_effective(&cache->settings, LVWC_SETTING_PAUSE_WRITEBACK, cache->mode,
				      &pause_ms) &&
	       total->counters[LVWC_COUNTER_FLUSHES] * pause_ms > 2 * total->ms &&
	       total->origin.write_sectors == 0;
}

bool lvwc_foresee_full_cache(struct lvwc_advice *advice)
{
	const struct lvwc_cache_facts *cache = &advice->subject.cache;
	const struct lvwc_load *load = &advice->load;
	const struct stretch late = between(advice, &load->middle, &load->last);
	const double total = (double)cache->status.total_blocks;
	const double used = (double)load->last.used_blocks;
	const double intake = lvwc_load_intake(advice);
	const double pace = lvwc_origin_pace(advice);
	/* Writes go round a full cache in ssd mode, which costs nothing if the origin is as fast.
	 */
	const bool is_held = lvwc_flushes_hold_writeback(advice) &&
			     advice->figures.origin_ms >= LEAST_GAIN * advice->figures.write_ms;
	const double outflow = is_held ? 0 : pace;
	uint64_t high = 0;
	double unopposed;

	if (pace <= 0 || advice->figures.write_request_bytes <= 0 ||
	    (!load->full_slices && intake <= LEAST_EXCESS * outflow))
		return false;
	/* Rewrites of cached blocks still cost the origin nothing. */
	advice->writes_when_full = pace * (late.added > 0 ? late.written / late.added : 1) *
				   cache->settings.block_size / advice->figures.write_request_bytes;
	advice->writes_when_full = LVWC_MIN(advice->writes_when_full, advice->figures.writes);
	if (load->full_slices)
		return true;
	(void)lvwc_setting_effective(&cache->settings, LVWC_SETTING_HIGH_WATERMARK, cache->mode,
				     &high);
	unopposed = LVWC_MAX(total * (double)high / 100 - used, 0);
	advice->full_in_seconds =
		unopposed / intake + (total - used - unopposed) / (intake - outflow);
	return true;
}
