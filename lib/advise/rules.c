/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The rules of the advice. lvwc-advise(8) states each threshold, and why. */
#include "advise/rules.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "core/quantity.h"

#define FEWEST_REQUESTS 50
#define FEWEST_REQUESTS_A_SECOND 5
#define LEAST_WRITE_SHARE 0.25        /* of the time spent waiting */
#define LEAST_CACHED_WRITE_SHARE 0.10 /* of the requests, since a cache shortens the waits */
#define FAST_WRITE_MS 0.1
#define LEAST_WRITE_DEPTH 0.05
#define DEEPEST_SYNCHRONOUS_QUEUE 4
#define STREAM_REQUEST_BYTES (256 * LVWC_KIB)
#define ALL_THE_TIME 0.8
#define LOG_HIGH_WATERMARK 10
#define SHORTEST_SLICE_MS 50 /* a shorter one holds too few requests to give a rate */

/* A cache should hold a minute of the peak write rate, which attaching it may raise tenfold. */
#define SECONDS_HELD 60
#define SPEED_UP 10
#define SMALLEST_CACHE (64 * LVWC_MIB)
#define INDEX_BYTES_A_BLOCK 72
#define LARGE_BLOCK 4096
#define MEMORY_FRACTION 10

#define NUMBER(value) lvwc_decimal(value, (value) < 1 ? 2 : (value) < 10 ? 1 : 0).text
#define PERCENT(share) lvwc_decimal(100 * (share), 0).text
#define SIZE(bytes) lvwc_format_size((uint64_t)(bytes)).text

/* Sets the command to "lvwc ARGUMENTS VG/LV". */
#define RECOMMEND(advice, format, ...)                                                             \
	lvwc_format((advice)->command, sizeof((advice)->command), "lvwc " format " %s",            \
		    ##__VA_ARGS__, (advice)->subject.volume)

static double ratio(uint64_t part, uint64_t whole)
{
	return whole ? (double)part / (double)whole : 0;
}

LVWC_PRINTF(2, 3) static void because(struct lvwc_advice *advice, const char *format, ...)
{
	va_list args;

	if (advice->reason_count == LVWC_MOST_REASONS)
		return;
	va_start(args, format);
	(void)vsnprintf(advice->reasons[advice->reason_count++], sizeof(advice->reasons[0]), format,
			args);
	va_end(args);
}

static void conclude(struct lvwc_advice *advice, enum lvwc_verdict verdict, const char *pattern,
		     const char *summary)
{
	advice->verdict = verdict;
	advice->pattern = pattern;
	lvwc_format(advice->summary, sizeof(advice->summary), "%s: %s.", advice->subject.volume,
		    summary);
}

static struct lvwc_figures figures_of(const struct lvwc_load *load)
{
	const struct lvwc_io_counters *io = &load->total.volume;
	const uint64_t ms = load->total.ms;
	const uint64_t writes =
		load->total.has_counters ? lvwc_activity_data_writes(&load->total) : io->writes;
	const uint64_t waited = io->read_ms + io->write_ms;
	struct lvwc_figures figures = {
		.reads = ratio(io->reads * 1000, ms),
		.writes = ratio(writes * 1000, ms),
		.write_bytes = ratio(io->write_sectors * LVWC_SECTOR, ms) * 1000,
		.read_ms = ratio(io->read_ms, io->reads),
		.write_ms = ratio(io->write_ms, writes),
		.read_depth = ratio(io->read_ms, ms),
		.write_depth = ratio(io->write_ms, ms),
		.write_share = waited ? ratio(io->write_ms, waited)
				      : ratio(io->writes, io->reads + io->writes),
		.writing_time = ratio(load->writing_slices, load->slices),
	};

	(void)lvwc_activity_rate(&load->total, LVWC_RATE_WRITE_REQUEST_BYTES,
				 &figures.write_request_bytes);
	return figures;
}

static void describe_load(struct lvwc_advice *advice)
{
	const struct lvwc_figures *f = &advice->figures;
	char writes[160] = "no writes";
	char reads[160] = "no reads";

	if (f->writes > 0)
		lvwc_format(writes, sizeof(writes), "%s writes%s a second, of %s and %s ms each,",
			    NUMBER(f->writes), advice->load.total.has_counters ? "" : " or flushes",
			    SIZE(f->write_request_bytes), NUMBER(f->write_ms));
	if (f->reads > 0)
		lvwc_format(reads, sizeof(reads), "%s reads a second, of %s ms each",
			    NUMBER(f->reads), NUMBER(f->read_ms));
	because(advice, "In %s the volume had %s and %s.",
		lvwc_format_duration(advice->load.total.ms).text, writes, reads);
}

static bool is_idle(struct lvwc_advice *advice)
{
	const struct lvwc_figures *f = &advice->figures;
	const uint64_t requests =
		advice->load.total.volume.reads + advice->load.total.volume.writes;
	const bool seldom = f->reads + f->writes < FEWEST_REQUESTS_A_SECOND &&
			    f->read_depth + f->write_depth < LEAST_WRITE_DEPTH;

	if (requests >= FEWEST_REQUESTS && !seldom)
		return false;
	conclude(advice, LVWC_VERDICT_UNKNOWN, "idle", "not enough I/O to tell");
	because(advice,
		"In %s the volume had %" PRIu64 " request%s. A verdict takes %d or more, at %d a "
		"second: run this under the real load, or for a longer --duration.",
		lvwc_format_duration(advice->load.total.ms).text, requests,
		requests == 1 ? "" : "s", FEWEST_REQUESTS, FEWEST_REQUESTS_A_SECOND);
	return true;
}

static uint64_t index_bytes(uint64_t cache_bytes, uint32_t block_size)
{
	return cache_bytes / block_size * INDEX_BYTES_A_BLOCK;
}

/* Rounds up to a power of two, within the volume's size, the RAM and the PV's free space. */
static uint64_t choose_size(struct lvwc_advice *advice, uint64_t wanted, uint32_t block_size)
{
	const struct lvwc_subject *subject = &advice->subject;
	const uint64_t memory = subject->memory_bytes / MEMORY_FRACTION;
	uint64_t bytes = SMALLEST_CACHE;

	while (bytes < wanted && bytes < subject->bytes)
		bytes *= 2;
	if (bytes > subject->bytes) {
		bytes = LVWC_MAX(subject->bytes / LVWC_MIB, 1) * LVWC_MIB;
		because(advice, "A cache needs no more than the volume's own %s.", SIZE(bytes));
	}
	if (memory && index_bytes(bytes, block_size) > memory) {
		while (bytes > SMALLEST_CACHE && index_bytes(bytes, block_size) > memory)
			bytes = bytes / 2 / LVWC_MIB * LVWC_MIB;
		because(advice, "%s keeps the cache's index within a tenth of the %s of RAM.",
			SIZE(bytes), SIZE(subject->memory_bytes));
	}
	if (subject->pmem_pv[0] && bytes > subject->pmem_free_bytes) {
		bytes = subject->pmem_free_bytes / LVWC_MIB * LVWC_MIB;
		because(advice, "%s has only %s free.", subject->pmem_pv, SIZE(bytes));
	}
	return bytes;
}

static struct lvwc_text size_argument(uint64_t bytes)
{
	const bool gibibytes = bytes % (1024 * LVWC_MIB) == 0;
	struct lvwc_text out;

	lvwc_format(out.text, sizeof(out.text), "%" PRIu64 "%c", bytes >> (gibibytes ? 30 : 20),
		    gibibytes ? 'g' : 'm');
	return out;
}

static void propose_cache(struct lvwc_advice *advice)
{
	const struct lvwc_subject *subject = &advice->subject;
	const uint64_t peak = advice->load.peak_write_rate;
	const uint64_t wanted = peak * SPEED_UP * SECONDS_HELD;
	const bool has_small_sectors = subject->sector_size < LARGE_BLOCK;

	because(advice, "Writing peaked at %s/s. A minute at %d times that rate is %s.", SIZE(peak),
		SPEED_UP, SIZE(wanted));
	advice->cache_bytes = choose_size(advice, wanted, subject->sector_size);
	because(advice, "A cache of %s with %" PRIu32 "-byte blocks takes %s of RAM.",
		SIZE(advice->cache_bytes), subject->sector_size,
		SIZE(index_bytes(advice->cache_bytes, subject->sector_size)));
	if (has_small_sectors)
		because(advice,
			"Unless something is seen to need small sectors, block_size=auto takes "
			"4096-byte ones, which need %s and shorten every pause. Leave it out if a "
			"program may later do direct I/O in less than 4 KiB.",
			SIZE(index_bytes(advice->cache_bytes, LARGE_BLOCK)));
	if (!subject->pmem_pv[0])
		because(advice, "The VG has no persistent memory with free room. Put a device that "
				"lvwc devices lists in the place of PMEM.");
	RECOMMEND(advice, "lvconvert --type writecache --cachedevice %s --cachesize %s%s%s%s",
		  subject->pmem_pv[0] ? subject->pmem_pv : "PMEM",
		  size_argument(advice->cache_bytes).text, advice->preset ? " --preset " : "",
		  advice->preset ? advice->preset : "",
		  has_small_sectors ? " --cachesettings block_size=auto" : "");
}

static bool speaks_against_a_cache(struct lvwc_advice *advice)
{
	const struct lvwc_figures *f = &advice->figures;
	const char *pattern;

	if (advice->subject.on_pmem) {
		pattern = "fast_origin";
		because(advice, "The volume lies on persistent memory already.");
	} else if (f->write_share < LEAST_WRITE_SHARE) {
		pattern = "read_bound";
		because(advice,
			"%s%% of the waiting is for reads. A writecache does not keep what is "
			"read, and each read must look in it first.",
			PERCENT(1 - f->write_share));
	} else if (f->write_ms < FAST_WRITE_MS) {
		pattern = "fast_origin";
		because(advice, "At under %s ms a write, a cache has little time to save.",
			NUMBER(FAST_WRITE_MS));
	} else if (f->write_depth < LEAST_WRITE_DEPTH) {
		pattern = "light_writes";
		because(advice,
			"Writes are under way only %s%% of the time, so a cache could save no more "
			"than that.",
			NUMBER(100 * f->write_depth));
	} else if (f->write_request_bytes >= STREAM_REQUEST_BYTES &&
		   f->writing_time >= ALL_THE_TIME) {
		pattern = "streaming";
		because(advice,
			"Large writes stream in at %s/s, %s%% of the time. They would fill any "
			"cache, and then go at the disk's pace as they do now.",
			SIZE(f->write_bytes), PERCENT(f->writing_time));
	} else {
		return false;
	}
	conclude(advice, LVWC_VERDICT_NO_CACHE, pattern, "a writecache would not help");
	return true;
}

static void advise_uncached(struct lvwc_advice *advice)
{
	const struct lvwc_figures *f = &advice->figures;
	const double depth = f->write_depth / (f->writing_time > 0 ? f->writing_time : 1);
	const bool synchronous =
		depth <= DEEPEST_SYNCHRONOUS_QUEUE && f->write_request_bytes < STREAM_REQUEST_BYTES;

	if (speaks_against_a_cache(advice))
		return;
	conclude(advice, LVWC_VERDICT_CACHE, synchronous ? "synchronous_writes" : "queued_writes",
		 "a writecache would help");
	because(advice, "%s%% of the waiting is for writes, which a cache takes over.",
		PERCENT(f->write_share));
	advice->preset = synchronous ? "redo-log" : NULL;
	if (synchronous)
		because(advice,
			"With a queue of %s, writers wait for each write, as a database does for "
			"its log. The preset redo-log writes back early and leaves room for "
			"bursts.",
			NUMBER(depth));
	else
		because(advice,
			"Writes come in a queue of %s. The default watermarks keep data long "
			"enough for neighbours to be merged and rewrites to be absorbed.",
			NUMBER(depth));
	if (f->writing_time >= ALL_THE_TIME)
		because(advice,
			"Writing went on %s%% of the time. Sequential or repeated writes stay "
			"fast; scattered ones slow to the disk's pace once the cache is full.",
			PERCENT(f->writing_time));
	if (f->writing_time >= ALL_THE_TIME && advice->subject.rotates && !synchronous)
		because(advice,
			"On this rotating disk, lvwc writeback would then raise that pace.");
	propose_cache(advice);
}

static void describe_cache(struct lvwc_advice *advice)
{
	const struct lvwc_activity *total = &advice->load.total;
	const struct lvwc_cache_facts *cache = &advice->subject.cache;
	const uint64_t writes = lvwc_activity_data_writes(total);
	double request_bytes;
	double hits;

	because(advice, "The cache of %s was at most %s%% full.",
		SIZE(cache->status.total_blocks * cache->settings.block_size),
		PERCENT(ratio(advice->load.peak_used_blocks, cache->status.total_blocks)));
	if (lvwc_activity_rate(total, LVWC_RATE_ORIGIN_REQUEST_BYTES, &request_bytes))
		because(advice,
			"For %" PRIu64 " writes to the volume, the origin had %" PRIu64 " of %s.",
			writes, total->origin.writes, SIZE(request_bytes));
	else if (writes)
		because(advice, "None of the %" PRIu64 " writes reached the origin in that time.",
			writes);
	if (lvwc_activity_rate(total, LVWC_RATE_WRITE_HIT_RATIO, &hits) && hits >= 0.005)
		because(advice, "%s%% of the written blocks replaced ones still in the cache.",
			PERCENT(hits));
}

static void advise_on_bursts(struct lvwc_advice *advice)
{
	const struct lvwc_cache_facts *cache = &advice->subject.cache;
	const uint64_t now = cache->status.total_blocks * cache->settings.block_size;
	const uint64_t wanted = LVWC_MAX(2 * now, advice->load.peak_write_rate * SECONDS_HELD);
	uint64_t high = 0;
	uint64_t bytes;

	conclude(advice, LVWC_VERDICT_CACHE, "bursts_overflow",
		 "the cache helps, but bursts overflow it");
	(void)lvwc_setting_effective(&cache->settings, LVWC_SETTING_HIGH_WATERMARK, cache->mode,
				     &high);
	if (high > LOG_HIGH_WATERMARK) {
		advice->preset = "redo-log";
		because(advice,
			"Writeback starts at %" PRIu64 "%% full, so a burst can count on %" PRIu64
			"%% of the cache. The preset redo-log makes that %d%%.",
			high, 100 - high, 100 - LOG_HIGH_WATERMARK);
		RECOMMEND(advice, "lvchange --preset redo-log");
		return;
	}
	because(advice,
		"Writing peaked at %s/s. A minute at that rate, or twice the present cache if that "
		"is more, is %s.",
		SIZE(advice->load.peak_write_rate), SIZE(wanted));
	bytes = choose_size(advice, wanted, cache->settings.block_size);
	if (bytes < now + now / 10) {
		because(advice, "That leaves no room for a larger cache.");
		return;
	}
	advice->cache_bytes = bytes;
	RECOMMEND(advice, "replace%s%s --cachesize %s",
		  advice->subject.pmem_pv[0] ? " --cachedevice " : "", advice->subject.pmem_pv,
		  size_argument(bytes).text);
}

static void advise_on_saturation(struct lvwc_advice *advice)
{
	const struct lvwc_activity *total = &advice->load.total;
	const bool small = advice->figures.write_request_bytes < STREAM_REQUEST_BYTES;
	const uint64_t jobs = lvwc_settings_short_queue_jobs(&advice->subject.cache.settings);

	because(advice,
		"The origin takes %s/s and sets the pace. A larger cache would only fill later.",
		SIZE(ratio(total->origin.write_sectors * LVWC_SECTOR, total->ms) * 1000));
	if (small && total->origin.writes * 5 < lvwc_activity_data_writes(total) * 4) {
		conclude(advice, LVWC_VERDICT_CACHE, "origin_bound",
			 "the cache helps by merging writes, but the origin cannot keep up");
		return;
	}
	if (small && advice->subject.rotates && !advice->subject.cache.pass_running) {
		conclude(advice, LVWC_VERDICT_NO_CACHE, "origin_bound",
			 "the cache does not help under this load, unless it is written back in "
			 "order");
		because(advice,
			"The origin rotates, and gets scattered writes oldest first. Sorted passes "
			"save it most of that seeking; lvwritecache(7) has their hazards.");
		RECOMMEND(advice, "writeback --max-pass 5min");
		return;
	}
	conclude(advice, LVWC_VERDICT_NO_CACHE, "origin_bound",
		 "the cache does not help under this load, which needs a faster origin");
	because(advice, "Keep the cache if the load usually pauses long enough for it to empty.");
	if (small && jobs)
		because(advice,
			"With writeback_jobs=%" PRIu64 " the longest waits are shorter, also "
			"during a tune or a detach, but sequential writeback is slower.",
			jobs);
}

static void advise_cached(struct lvwc_advice *advice)
{
	const struct lvwc_load *load = &advice->load;
	const struct lvwc_io_counters *io = &load->total.volume;
	const double write_share = ratio(io->writes, io->reads + io->writes);
	const double full_time = ratio(load->full_slices, load->slices);
	double read_hits = 0;

	(void)lvwc_activity_rate(&load->total, LVWC_RATE_READ_HIT_RATIO, &read_hits);
	if (write_share < LEAST_CACHED_WRITE_SHARE && read_hits < LEAST_CACHED_WRITE_SHARE) {
		conclude(advice, LVWC_VERDICT_NO_CACHE, "read_bound", "the cache does not help");
		because(advice,
			"%s%% of the requests are reads, and each must look in the cache first.",
			PERCENT(1 - write_share));
		if (load->total.has_counters)
			because(advice, "The cache held %s%% of what was read.",
				PERCENT(read_hits));
		RECOMMEND(advice, "lvconvert --splitcache");
		return;
	}
	describe_cache(advice);
	if (read_hits >= LEAST_CACHED_WRITE_SHARE)
		because(advice, "The cache held %s%% of what was read.", PERCENT(read_hits));
	if (load->full_slices == 0) {
		conclude(advice, LVWC_VERDICT_CACHE, "absorbed",
			 "the cache helps; keep it as it is");
		because(advice, "Every write found room in the cache.");
		return;
	}
	because(advice, "Writes found the cache full %s%% of the time.", PERCENT(full_time));
	if (full_time >= ALL_THE_TIME)
		advise_on_saturation(advice);
	else
		advise_on_bursts(advice);
}

void lvwc_advice_decide(struct lvwc_advice *advice)
{
	advice->figures = figures_of(&advice->load);
	if (advice->subject.cache.status.error) {
		conclude(advice, LVWC_VERDICT_UNKNOWN, "failed",
			 "cannot tell, as the cache has failed");
		because(advice, "It met an I/O error and refuses all writes. Repair the cause that "
				"the kernel log names, then refresh the volume.");
		RECOMMEND(advice, "lvchange --refresh");
	} else if (advice->subject.cache.draining) {
		conclude(advice, LVWC_VERDICT_UNKNOWN, "draining",
			 "cannot tell, as the cache is draining");
		because(advice, "It takes no new data. Let it cache again, or finish the detach.");
		RECOMMEND(advice, "lvchange --cachesettings cleaner=0");
	} else if (!is_idle(advice)) {
		describe_load(advice);
		if (advice->subject.cached)
			advise_cached(advice);
		else
			advise_uncached(advice);
	}
}

void lvwc_load_add_slice(struct lvwc_load *load, const struct lvwc_activity *before,
			 const struct lvwc_activity *after, const struct lvwc_status_line *status)
{
	struct lvwc_activity slice = { 0 };

	lvwc_activity_add_since(&load->total, before, after);
	lvwc_activity_add_since(&slice, before, after);
	if (status)
		load->peak_used_blocks = LVWC_MAX(load->peak_used_blocks, lvwc_used_blocks(status));
	if (slice.ms < SHORTEST_SLICE_MS)
		return;
	load->slices++;
	load->peak_write_rate = LVWC_MAX(
		load->peak_write_rate, slice.volume.write_sectors * LVWC_SECTOR * 1000 / slice.ms);
	/* A request's time is counted when it ends, which for a slow one is slices later. */
	if (slice.volume.write_ms * 2 >= slice.ms ||
	    (slice.volume.reads + slice.volume.writes == 0 && after->volume.in_flight > 0 &&
	     load->total.volume.write_ms > load->total.volume.read_ms))
		load->writing_slices++;
	if (slice.counters[LVWC_COUNTER_WRITES_BLOCKED] > 0 ||
	    (status && slice.volume.write_sectors > 0 &&
	     (status->free_blocks == 0 || (slice.counters[LVWC_COUNTER_WRITES_AROUND] > 0 &&
					   status->free_blocks < status->total_blocks / 20))))
		load->full_slices++;
}
