/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "advise/uncached.h"

#include <inttypes.h>

#include "advise/mirror.h"
#include "advise/reasons.h"

#define FAST_WRITE_MS 0.1
#define SLOW_ENOUGH_FOR_SSD_MS 1
#define LEAST_WRITE_DEPTH 0.05
#define DEEPEST_SYNCHRONOUS_QUEUE 4
#define SPEED_UP 10 /* Writers speed up once they no longer wait for the disk. */

static void recommend_attach(struct lvwc_advice *advice, bool grows_sectors)
{
	const struct lvwc_subject *subject = &advice->subject;

	if (subject->has_unfit_pmem && subject->place.kind <= LVWC_PLACE_SSD) {
		lvwc_because(
			advice,
			"This machine has persistent memory that is not ready for a cache. \"lvwc "
			"devices\" shows the command that prepares it; then ask here again.");
		if (!subject->place.kind)
			lvwc_format(advice->command, sizeof(advice->command), "lvwc devices");
	} else if (!subject->place.kind && subject->is_encrypted) {
		lvwc_because(advice,
			     "The volume is encrypted, so its cache must be too. Put LUKS on "
			     "persistent memory or an SSD, open it, and ask here again.");
	} else if (!subject->place.kind) {
		lvwc_because(advice, "No persistent memory or SSD that would do is blank, or has "
				     "room in this volume group. Add one, and ask here again.");
	}
	if (!subject->place.kind)
		return;
	if (subject->has_dm_cache) {
		lvwc_because(advice, "A volume has one cache, so its dm-cache is written back and "
				     "removed first. Reads then go to the disk again.");
		lvwc_format(advice->command, sizeof(advice->command),
			    "lvwc lvconvert --uncache %s && ", subject->volume);
	}
	RECOMMEND(advice, "lvconvert --type writecache %s%s%s%s%s",
		  lvwc_choose_place(advice, advice->cache_bytes).text,
		  lvwc_mirror_options(advice).text, advice->preset ? " --preset " : "",
		  advice->preset ? advice->preset : "",
		  grows_sectors ? " --cachesettings block_size=auto" : "");
}

static void propose_cache(struct lvwc_advice *advice)
{
	const struct lvwc_subject *subject = &advice->subject;
	const uint64_t peak = advice->load.peak_write_rate;
	const uint64_t wanted = peak * SPEED_UP * SECONDS_HELD;
	const bool grows_sectors = subject->tried_block_size > subject->sector_size;

	if (subject->place.kind == LVWC_PLACE_SSD && !subject->rotates &&
	    advice->figures.write_ms < SLOW_ENOUGH_FOR_SSD_MS)
		advice->subject.place.kind = LVWC_PLACE_NONE;
	lvwc_because(advice, "Writing peaked at %s/s. A minute at %d times that rate is %s.",
		     SIZE(peak), SPEED_UP, SIZE(wanted));
	advice->cache_bytes = lvwc_choose_size(advice, wanted, subject->sector_size);
	lvwc_consider_mirror(advice);
	if (subject->tried_block_size)
		lvwc_because(advice, "A cache of %s with %" PRIu32 "-byte blocks takes %s of RAM.",
			     SIZE(advice->cache_bytes), subject->tried_block_size,
			     SIZE(subject->tried_ram_bytes));
	if (grows_sectors)
		lvwc_because(
			advice,
			"Nothing is seen to need the volume's %" PRIu32 "-byte sectors, so "
			"block_size=auto takes larger ones, which save RAM and shorten every "
			"pause. Leave it out if a program may later do direct I/O in less than "
			"4 KiB.",
			subject->sector_size);
	recommend_attach(advice, grows_sectors);
}

static bool speaks_against_a_cache(struct lvwc_advice *advice)
{
	const struct lvwc_figures *f = &advice->figures;
	const char *pattern;

	if (advice->subject.on_pmem) {
		pattern = "fast_origin";
		lvwc_because(advice, "The volume lies on persistent memory already.");
	} else if (advice->subject.has_dm_cache && f->reads > f->writes) {
		pattern = "read_bound";
		lvwc_because(advice, "Most requests are reads, which its dm-cache keeps and a "
				     "writecache would not.");
	} else if (f->write_share < LEAST_WRITE_SHARE) {
		pattern = "read_bound";
		lvwc_because(advice,
			     "%s%% of the waiting is for reads. A writecache does not keep what is "
			     "read, and each read must look in it first.",
			     PERCENT(1 - f->write_share));
	} else if (f->write_ms < FAST_WRITE_MS) {
		pattern = "fast_origin";
		lvwc_because(advice, "At under %s ms a write, a cache has little time to save.",
			     NUMBER(FAST_WRITE_MS));
	} else if (f->write_depth < LEAST_WRITE_DEPTH) {
		pattern = "light_writes";
		lvwc_because(
			advice,
			"Writes are under way only %s%% of the time, so a cache could save no more "
			"than that.",
			NUMBER(100 * f->write_depth));
	} else if (f->write_request_bytes >= STREAM_REQUEST_BYTES &&
		   f->writing_time >= ALL_THE_TIME) {
		pattern = "streaming";
		lvwc_because(
			advice,
			"Large writes stream in at %s/s, %s%% of the time. They would fill any "
			"cache, and then go at the disk's pace as they do now.",
			SIZE(f->write_bytes), PERCENT(f->writing_time));
	} else {
		return false;
	}
	lvwc_conclude(advice, LVWC_VERDICT_NO_CACHE, pattern,
		      advice->subject.has_dm_cache
			      ? "a writecache would not help; keep its dm-cache"
			      : "a writecache would not help");
	return true;
}

void lvwc_advise_uncached(struct lvwc_advice *advice)
{
	const struct lvwc_figures *f = &advice->figures;
	const double depth = f->write_depth / (f->writing_time > 0 ? f->writing_time : 1);
	const bool synchronous =
		depth <= DEEPEST_SYNCHRONOUS_QUEUE && f->write_request_bytes < STREAM_REQUEST_BYTES;

	if (speaks_against_a_cache(advice))
		return;
	lvwc_conclude(
		advice, LVWC_VERDICT_CACHE, synchronous ? "synchronous_writes" : "queued_writes",
		advice->subject.has_dm_cache ? "a writecache would help, in place of its dm-cache"
					     : "a writecache would help");
	lvwc_because(advice, "%s%% of the waiting is for writes, which a cache takes over.",
		     PERCENT(f->write_share));
	advice->preset = synchronous ? "redo-log" : NULL;
	if (synchronous)
		lvwc_because(
			advice,
			"With a queue of %s, writers wait for each write, as a database does for "
			"its log. The preset redo-log writes back early and leaves room for "
			"bursts.",
			NUMBER(depth));
	else
		lvwc_because(advice,
			     "Writes come in a queue of %s. The default watermarks keep data long "
			     "enough for neighbours to be merged and rewrites to be absorbed.",
			     NUMBER(depth));
	if (f->writing_time >= ALL_THE_TIME)
		lvwc_because(advice,
			     "Writing went on %s%% of the time. Sequential or repeated writes stay "
			     "fast; scattered ones slow to the disk's pace once the cache is full.",
			     PERCENT(f->writing_time));
	if (f->writing_time >= ALL_THE_TIME && advice->subject.rotates && !synchronous &&
	    advice->subject.place.kind != LVWC_PLACE_SSD)
		lvwc_because(advice,
			     "On this rotating disk, lvwc writeback would then raise that pace.");
	propose_cache(advice);
}
