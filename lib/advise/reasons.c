/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "advise/reasons.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "format/segment/cachevol.h"

#define SMALLEST_CACHE (64 * LVWC_MIB)
#define MEMORY_FRACTION 10

double lvwc_ratio(uint64_t part, uint64_t whole)
{
	return whole ? (double)part / (double)whole : 0;
}

void lvwc_because(struct lvwc_advice *advice, const char *format, ...)
{
	va_list args;

	if (advice->reason_count == LVWC_MOST_REASONS)
		return;
	va_start(args, format);
	(void)vsnprintf(advice->reasons[advice->reason_count++], sizeof(advice->reasons[0]), format,
			args);
	va_end(args);
}

void lvwc_conclude(struct lvwc_advice *advice, enum lvwc_verdict verdict, const char *pattern,
		   const char *summary)
{
	advice->verdict = verdict;
	advice->pattern = pattern;
	lvwc_format(advice->summary, sizeof(advice->summary), "%s: %s.", advice->subject.volume,
		    summary);
}

static uint64_t ram_for_cache(uint64_t cache_bytes, uint32_t block_size)
{
	return lvwc_index_bytes(cache_bytes / block_size, LVWC_MODE_PMEM);
}

uint64_t lvwc_choose_size(struct lvwc_advice *advice, uint64_t wanted, uint32_t block_size)
{
	const struct lvwc_subject *subject = &advice->subject;
	const uint64_t memory = subject->memory_bytes / MEMORY_FRACTION;
	uint64_t bytes = SMALLEST_CACHE;

	advice->needs_place = true;
	while (bytes < wanted && bytes < subject->bytes)
		bytes *= 2;
	if (bytes > subject->bytes) {
		bytes = LVWC_MAX(subject->bytes / LVWC_MIB, 1) * LVWC_MIB;
		lvwc_because(advice, "A cache needs no more than the volume's own %s.",
			     SIZE(bytes));
	}
	if (memory && ram_for_cache(bytes, block_size) > memory) {
		while (bytes > SMALLEST_CACHE && ram_for_cache(bytes, block_size) > memory)
			bytes = bytes / 2 / LVWC_MIB * LVWC_MIB;
		lvwc_because(advice, "%s keeps the cache's index within a tenth of the %s of RAM.",
			     SIZE(bytes), SIZE(subject->memory_bytes));
	}
	if (subject->place.kind && bytes > subject->place.free_bytes) {
		bytes = subject->place.free_bytes / LVWC_MIB * LVWC_MIB;
		lvwc_because(advice, "%s has only %s free.", subject->place.path, SIZE(bytes));
	}
	return bytes;
}

struct lvwc_words lvwc_choose_place(struct lvwc_advice *advice, uint64_t bytes)
{
	const struct lvwc_place *place = &advice->subject.place;
	const bool gibibytes = bytes % (1024 * LVWC_MIB) == 0;
	/* An SSD that looks blank may be shared with another host, or lose its data with this one.
	 */
	const bool needs_no_thought =
		!place->is_member && !place->may_hold_data && place->kind != LVWC_PLACE_SSD;

	if (place->kind == LVWC_PLACE_SSD)
		lvwc_because(advice,
			     "No persistent memory is ready and has room, so the cache goes on the "
			     "SSD %s. That helps only if it makes a write durable sooner than the "
			     "disk does.",
			     place->path);
	if (place->kind == LVWC_PLACE_REMOTE_PMEM)
		lvwc_because(advice,
			     "%s is on another NUMA node than the disk, but no nearer persistent "
			     "memory has room.",
			     place->path);
	if (place->is_divided && place->may_hold_data)
		lvwc_because(
			advice,
			"%s has free space in a partition table that is not lvwc's own, so the "
			"command asks before it cuts a partition there.",
			place->path);
	else if (place->is_divided)
		lvwc_because(advice,
			     "%s is shared among caches, and gets a partition for this one.",
			     place->path);
	else if (place->may_hold_data)
		lvwc_because(advice,
			     "%s has no signature, but is not empty, so the command asks before it "
			     "takes that device.",
			     place->path);
	else if (!place->is_member)
		lvwc_because(advice, "%s is blank, and joins the volume group.", place->path);
	return lvwc_words("%s--cachedevice %s%s --cachesize %" PRIu64 "%c",
			  needs_no_thought ? "-y " : "", place->path,
			  place->is_divided ? " --partition" : "", bytes >> (gibibytes ? 30 : 20),
			  gibibytes ? 'g' : 'm');
}
