/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "format/gpt/make_room.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "format/gpt/room.h"

#define MOST_COMMANDS 12

struct shortage {
	struct lvwc_gpt gpt;
	const struct lvwc_partition *own;
	uint64_t wanted_bytes;
	const struct lvwc_surveyed *caches[LVWC_MAX_PARTITIONS];
	size_t count;
};

static void add_remedy(struct lvwc_room *room, const char *text)
{
	if (strlen(room->remedies) + strlen(text) < sizeof(room->remedies))
		lvwc_append(room->remedies, sizeof(room->remedies), "%s", text);
}

void lvwc_list_unused_partitions(const struct lvwc_surveyed *survey, struct lvwc_room *room)
{
	for (const struct lvwc_surveyed *at = survey; at; at = at->next)
		if (at->standing != LVWC_STANDING_IN_USE)
			add_remedy(room,
				   lvwc_words("\n%s, of %s, %s. To give it back:\n  %s",
					      at->partition.path,
					      lvwc_format_size(at->partition.entry.size_bytes).text,
					      at->why, lvwc_release_command(at).text)
					   .text);
}

static bool fits(const struct shortage *shortage, const struct lvwc_gpt *gpt)
{
	struct lvwc_room room;

	lvwc_gpt_place_instead(gpt, shortage->own, shortage->wanted_bytes, &room);
	return room.entry.number;
}

/* A replace cuts beside the old partition if it can, and otherwise in its place. */
static void foresee_replace(struct lvwc_gpt *gpt, const struct lvwc_partition *old, uint64_t bytes)
{
	struct lvwc_room room;

	lvwc_gpt_place(gpt, bytes, &room);
	if (!room.entry.number)
		lvwc_gpt_place_instead(gpt, old, bytes, &room);
	if (!room.entry.number)
		return;
	lvwc_gpt_leave_out(gpt, old);
	gpt->partitions[gpt->count++] = room.entry;
}

/* Each moves down as it shrinks, so from the lowest on, the room that they free runs together. */
static bool shrink_to(const struct shortage *shortage, uint64_t most_bytes,
		      char commands[LVWC_REMEDIES_SIZE])
{
	struct lvwc_gpt gpt = shortage->gpt;

	lvwc_format(commands, LVWC_REMEDIES_SIZE,
		    "\nTo make room, shrink other caches while they are in use, in this order:");
	for (size_t i = shortage->count - LVWC_MIN(shortage->count, MOST_COMMANDS);
	     i < shortage->count && !fits(shortage, &gpt); i++) {
		const struct lvwc_surveyed *cache = shortage->caches[i];
		const uint64_t unit = LVWC_MAX(cache->extent_bytes, LVWC_MIB);
		const uint64_t bytes = LVWC_MAX(most_bytes - most_bytes % unit, unit);

		if (bytes >= cache->cache_bytes)
			continue;
		foresee_replace(&gpt, &cache->partition.entry, bytes + LVWC_PV_OVERHEAD);
		lvwc_append(commands, LVWC_REMEDIES_SIZE,
			    "\n  lvwc replace -y --cachesize %" PRIu64 "m %s",
			    (uint64_t)(bytes / LVWC_MIB), cache->volume);
	}
	return fits(shortage, &gpt);
}

static int compare_starts(const void *a, const void *b)
{
	const uint64_t first =
		(*(const struct lvwc_surveyed *const *)a)->partition.entry.start_bytes;
	const uint64_t second =
		(*(const struct lvwc_surveyed *const *)b)->partition.entry.start_bytes;

	return (first > second) - (first < second);
}

/* It cuts the largest caches down to one size, which is the largest that frees enough. */
void lvwc_list_caches_to_shrink(const struct lvwc_gpt *gpt, const struct lvwc_surveyed *survey,
				const struct lvwc_partition *own, struct lvwc_room *room)
{
	struct shortage shortage = { *gpt, own, .wanted_bytes = room->entry.size_bytes };
	uint64_t too_much_mib = gpt->size_bytes / LVWC_MIB;
	char commands[LVWC_REMEDIES_SIZE];
	uint64_t enough_mib = 1;

	for (const struct lvwc_surveyed *at = survey; at; at = at->next) {
		if (own && at->partition.entry.number == own->number)
			continue;
		if (at->standing == LVWC_STANDING_UNUSED)
			lvwc_gpt_leave_out(&shortage.gpt, &at->partition.entry);
		else if (at->standing == LVWC_STANDING_IN_USE && at->cache_bytes)
			shortage.caches[shortage.count++] = at;
	}
	qsort(shortage.caches, shortage.count, sizeof(void *), compare_starts);
	if (fits(&shortage, &shortage.gpt) || !shrink_to(&shortage, LVWC_MIB, commands))
		return;
	while (too_much_mib - enough_mib > 1) {
		const uint64_t middle = (enough_mib + too_much_mib) / 2;

		*(shrink_to(&shortage, middle * LVWC_MIB, commands) ? &enough_mib : &too_much_mib) =
			middle;
	}
	shrink_to(&shortage, enough_mib * LVWC_MIB, commands);
	add_remedy(room, commands);
}
