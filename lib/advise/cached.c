/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "advise/cached.h"

#include <inttypes.h>

#include "advise/filling.h"
#include "advise/reasons.h"
#include "service/sorter.h"

#define LEAST_CACHED_WRITE_SHARE 0.10 /* of the requests, since a cache shortens the waits */
#define LOG_HIGH_WATERMARK 10
#define LONGEST_ADVISED_PASS_MIN 30

static void describe_cache(struct lvwc_advice *advice)
{
	const struct lvwc_activity *total = &advice->load.total;
	const struct lvwc_cache_facts *cache = &advice->subject.cache;
	const uint64_t writes = lvwc_activity_data_writes(total);
	double request_bytes;
	double hits;

	lvwc_because(
		advice, "The cache of %s was at most %s%% full.",
		SIZE(cache->status.total_blocks * cache->settings.block_size),
		PERCENT(lvwc_ratio(advice->load.peak_used_blocks, cache->status.total_blocks)));
	if (lvwc_activity_rate(total, LVWC_RATE_ORIGIN_REQUEST_BYTES, &request_bytes))
		lvwc_because(advice,
			     "For %" PRIu64 " writes to the volume, the origin had %" PRIu64
			     " of %s.",
			     writes, total->origin.writes, SIZE(request_bytes));
	else if (writes)
		lvwc_because(advice,
			     "None of the %" PRIu64 " writes reached the origin in that time.",
			     writes);
	if (lvwc_activity_rate(total, LVWC_RATE_WRITE_HIT_RATIO, &hits) && hits >= 0.005)
		lvwc_because(advice, "%s%% of the written blocks replaced ones still in the cache.",
			     PERCENT(hits));
}

/* Says what was compared, and tells whether the cache came out clearly ahead. */
static bool shows_a_gain(struct lvwc_advice *advice)
{
	const struct lvwc_figures *f = &advice->figures;

	if (f->origin_ms <= 0 || f->writes <= 0)
		return false;
	lvwc_because(advice,
		     "A write takes %s ms with the cache. In the same queue, the origin takes %s "
		     "ms for %s.",
		     NUMBER(f->write_ms), NUMBER(f->origin_ms),
		     advice->load.origin_read_ms > 0 ? "a read" : "one");
	return f->origin_ms >= LEAST_GAIN * f->write_ms;
}

static bool is_scattered(const struct lvwc_advice *advice)
{
	const struct lvwc_activity *total = &advice->load.total;
	double request_bytes = advice->load.backlog_request_bytes;

	if (lvwc_load_shows_origin(&advice->load))
		(void)lvwc_activity_rate(total, LVWC_RATE_ORIGIN_REQUEST_BYTES, &request_bytes);
	return request_bytes < LVWC_LARGEST_SCATTERED_BYTES;
}

/* Gives whether the service would raise the pace of a full cache. */
static bool recommend_sorting(struct lvwc_advice *advice)
{
	const struct lvwc_subject *subject = &advice->subject;
	const struct lvwc_cache_facts *cache = &subject->cache;
	const char *obstacle = advice->load.total.origin.reads ? "it would slow the reads"
							       : subject->no_deep_queue;
	/* Two sweeps in order take less time than one in the kernel's order. */
	const uint64_t minutes = (uint64_t)((double)cache->status.total_blocks /
					    LVWC_MAX(lvwc_origin_pace(advice), 1) / 60) +
				 1;

	if (!subject->rotates || cache->mode != LVWC_MODE_PMEM || subject->is_sorted ||
	    !is_scattered(advice) || (obstacle[0] && subject->gets_no_pass) ||
	    (obstacle[0] && minutes > LONGEST_ADVISED_PASS_MIN))
		return false;
	lvwc_because(advice,
		     "The origin rotates, and gets scattered writes oldest first. The writeback "
		     "service saves it most of that seeking; lvwritecache(7) has the costs.");
	if (!obstacle[0] && subject->must_store_nofua) {
		lvwc_because(advice,
			     "It needs nofua for that, and may not pause this cache to load it. "
			     "Store that first, and then run \"lvwc writeback %s\".",
			     subject->volume);
		RECOMMEND(advice, "lvchange --cachesettings nofua=1");
		return true;
	}
	if (!obstacle[0] || minutes == 1) {
		RECOMMEND(advice, "writeback");
		return true;
	}
	lvwc_because(advice,
		     "It cannot sort in a deep queue, because %s. So it needs passes, for which "
		     "LVM's commands may wait %" PRIu64 " minutes.",
		     obstacle, minutes);
	RECOMMEND(advice, "writeback --max-pass %" PRIu64 "min", minutes);
	return true;
}

static bool advise_on_filling(struct lvwc_advice *advice)
{
	char summary[128] = "the cache helped until it became full, during the watch";

	if (!lvwc_foresee_full_cache(advice))
		return false;
	if (!advice->load.full_slices)
		lvwc_format(
			summary, sizeof(summary),
			"the cache helps for now, but will be full in about %s",
			lvwc_format_duration((uint64_t)(advice->full_in_seconds + 1) * 1000).text);
	lvwc_conclude(advice, LVWC_VERDICT_CACHE, "filling", summary);
	lvwc_because(advice,
		     "New blocks come faster than they leave. With the cache full, this "
		     "load gets about %s writes a second, so the cache serves only if it pauses.",
		     NUMBER(advice->writes_when_full));
	if (lvwc_flushes_hold_writeback(advice)) {
		lvwc_because(advice,
			     "In ssd mode each flush reaches the origin and pauses writeback, "
			     "so this load lets none begin.");
		RECOMMEND(advice, "lvchange --cachesettings pause_writeback=0");
	}
	recommend_sorting(advice);
	return true;
}

/* In ssd mode, what a write does not wait for at the cache device, it waits for at the origin. */
static bool advise_on_flushes(struct lvwc_advice *advice)
{
	const struct lvwc_subject *subject = &advice->subject;
	const struct lvwc_activity *total = &advice->load.total;
	const uint64_t waited = advice->load.inner_write_ms;
	const uint64_t at_cache = advice->load.cachevol_write_ms;
	const uint64_t bytes =
		subject->cache.status.total_blocks * subject->cache.settings.block_size;

	if (subject->cache.mode != LVWC_MODE_SSD || !total->counters[LVWC_COUNTER_FLUSHES] ||
	    waited * 4 < total->ms || waited < 4 * at_cache || total->origin.write_ms < waited / 2)
		return false;
	lvwc_conclude(advice, shows_a_gain(advice) ? LVWC_VERDICT_CACHE : LVWC_VERDICT_NO_CACHE,
		      "origin_flushes",
		      "in ssd mode every flush also waits for the origin, which sets the pace");
	lvwc_because(advice,
		     "There are %s flushes a second. Only %s%% of the writers' waiting is for the "
		     "cache device. In pmem mode no flush reaches the origin.",
		     NUMBER(lvwc_ratio(total->counters[LVWC_COUNTER_FLUSHES] * 1000, total->ms)),
		     PERCENT(lvwc_ratio(at_cache, waited)));
	advice->needs_place = true;
	if (subject->place.kind <= LVWC_PLACE_SSD || !subject->cachevol_is_linear)
		return true;
	advice->cache_bytes = lvwc_choose_size(advice, bytes, subject->cache.settings.block_size);
	RECOMMEND(advice, "replace %s", lvwc_choose_place(advice, advice->cache_bytes).text);
	return true;
}

static void advise_on_room_to_spare(struct lvwc_advice *advice)
{
	lvwc_because(advice, "Every write found room in the cache.");
	if (advise_on_flushes(advice) || advise_on_filling(advice))
		return;
	if (shows_a_gain(advice)) {
		lvwc_conclude(advice, LVWC_VERDICT_CACHE, "absorbed",
			      "the cache helps; keep it as it is");
	} else if (advice->figures.origin_ms > 0 && advice->figures.writes > 0 &&
		   advice->load.origin_read_ms <= 0) {
		lvwc_conclude(advice, LVWC_VERDICT_NO_CACHE, "fast_origin",
			      "the cache makes little difference");
	} else {
		lvwc_conclude(advice, LVWC_VERDICT_UNKNOWN, "unmeasured",
			      "no gain from the cache could be measured");
		lvwc_because(advice, "The origin may be slower to write than to read: watch for a "
				     "longer --duration, in which the cache writes back.");
	}
}

static void advise_on_bursts(struct lvwc_advice *advice)
{
	const struct lvwc_cache_facts *cache = &advice->subject.cache;
	const uint64_t now = cache->status.total_blocks * cache->settings.block_size;
	const uint64_t wanted = LVWC_MAX(2 * now, advice->load.peak_write_rate * SECONDS_HELD);
	uint64_t high = 0;
	uint64_t bytes;

	lvwc_conclude(advice, LVWC_VERDICT_CACHE, "bursts_overflow",
		      shows_a_gain(advice) ? "the cache helps, but bursts overflow it"
					   : "bursts overflow the cache");
	(void)lvwc_setting_effective(&cache->settings, LVWC_SETTING_HIGH_WATERMARK, cache->mode,
				     &high);
	if (high > LOG_HIGH_WATERMARK) {
		advice->preset = "redo-log";
		lvwc_because(advice,
			     "Writeback starts at %" PRIu64
			     "%% full, so a burst can count on %" PRIu64
			     "%% of the cache. The preset redo-log makes that %d%%.",
			     high, 100 - high, 100 - LOG_HIGH_WATERMARK);
		RECOMMEND(advice, "lvchange --preset redo-log");
		return;
	}
	lvwc_because(
		advice,
		"Writing peaked at %s/s. A minute at that rate, or twice the present cache if that "
		"is more, is %s.",
		SIZE(advice->load.peak_write_rate), SIZE(wanted));
	if (!advice->subject.cachevol_is_linear) {
		lvwc_because(advice,
			     "The cachevol is mirrored or striped. lvwc-replace(8) makes it "
			     "larger, on the same devices if they have room.");
		return;
	}
	bytes = lvwc_choose_size(advice, wanted, cache->settings.block_size);
	if (bytes < now + now / 10 || !advice->subject.place.kind) {
		lvwc_because(advice, "That leaves no room for a larger cache.");
		return;
	}
	advice->cache_bytes = bytes;
	RECOMMEND(advice, "replace %s", lvwc_choose_place(advice, bytes).text);
}

static void advise_on_saturation(struct lvwc_advice *advice)
{
	const struct lvwc_activity *total = &advice->load.total;
	const bool small = advice->figures.write_request_bytes < STREAM_REQUEST_BYTES;
	const uint64_t jobs = lvwc_settings_short_queue_jobs(&advice->subject.cache.settings,
							     advice->subject.cache.mode);

	lvwc_because(
		advice,
		"The origin takes %s/s and sets the pace. A larger cache would only fill later.",
		SIZE(lvwc_ratio(total->origin.write_sectors * LVWC_SECTOR, total->ms) * 1000));
	if (small && total->origin.writes * 5 < lvwc_activity_data_writes(total) * 4) {
		lvwc_conclude(advice, LVWC_VERDICT_CACHE, "origin_bound",
			      "the cache helps by merging writes, but the origin cannot keep up");
		return;
	}
	if (advice->subject.is_sorted) {
		lvwc_conclude(advice, LVWC_VERDICT_CACHE, "origin_bound",
			      "the cache helps by sorting writes, but the origin cannot keep up");
		return;
	}
	if (recommend_sorting(advice)) {
		lvwc_conclude(
			advice, LVWC_VERDICT_NO_CACHE, "origin_bound",
			"the cache does not help under this load, unless it is written back in "
			"order");
		return;
	}
	lvwc_conclude(advice, LVWC_VERDICT_NO_CACHE, "origin_bound",
		      "the cache does not help under this load, which needs a faster origin");
	lvwc_because(advice,
		     "Keep the cache if the load usually pauses long enough for it to empty.");
	if (small && jobs)
		lvwc_because(advice,
			     "With writeback_jobs=%" PRIu64 " the longest waits are shorter, also "
			     "during a tune or a detach, but writeback is slower.",
			     jobs);
}

void lvwc_advise_cached(struct lvwc_advice *advice)
{
	const struct lvwc_load *load = &advice->load;
	const struct lvwc_io_counters *io = &load->total.volume;
	const double write_share = lvwc_ratio(io->writes, io->reads + io->writes);
	const double full_time = lvwc_ratio(load->full_slices, load->slices);
	double read_hits = 0;

	if (advice->subject.shared_disk[0]) {
		lvwc_conclude(advice, LVWC_VERDICT_NO_CACHE, "same_disk",
			      "the cache does not help");
		lvwc_because(advice,
			     "It is on its origin's disk, %s, which takes each write twice.",
			     advice->subject.shared_disk);
		RECOMMEND(advice, "lvconvert --splitcache");
		return;
	}
	(void)lvwc_activity_rate(&load->total, LVWC_RATE_READ_HIT_RATIO, &read_hits);
	if (write_share < LEAST_CACHED_WRITE_SHARE && read_hits < LEAST_CACHED_WRITE_SHARE) {
		lvwc_conclude(advice, LVWC_VERDICT_NO_CACHE, "read_bound",
			      "the cache does not help");
		lvwc_because(
			advice,
			"%s%% of the requests are reads, and each must look in the cache first.",
			PERCENT(1 - write_share));
		if (load->total.has_counters)
			lvwc_because(advice, "The cache held %s%% of what was read.",
				     PERCENT(read_hits));
		RECOMMEND(advice, "lvconvert --splitcache");
		return;
	}
	describe_cache(advice);
	if (read_hits >= LEAST_CACHED_WRITE_SHARE)
		lvwc_because(advice, "The cache held %s%% of what was read.", PERCENT(read_hits));
	if (load->full_slices == 0) {
		advise_on_room_to_spare(advice);
		return;
	}
	lvwc_because(advice, "Writes found the cache full %s%% of the time.", PERCENT(full_time));
	if (full_time >= ALL_THE_TIME)
		advise_on_saturation(advice);
	else if (lvwc_ratio(load->full_slices, load->slices_since_full) < ALL_THE_TIME ||
		 !advise_on_filling(advice))
		advise_on_bursts(advice);
}
