/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "format/gpt/make_room.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/context.h"
#include "format/gpt/place.h"

#define MOST_COMMANDS 12

struct shortage {
	struct lvwc_gpt gpt;
	const struct lvwc_partition *own;
	uint64_t wanted_bytes;
	const struct lvwc_surveyed *caches[LVWC_MAX_PARTITIONS];
	size_t count;
	char commands[LVWC_REMEDIES_SIZE];
};

void lvwc_add_shrink_command(char commands[LVWC_REMEDIES_SIZE], const char *volume, uint64_t bytes)
{
	const bool in_mib = bytes % LVWC_MIB == 0;

	lvwc_append(commands, LVWC_REMEDIES_SIZE,
		    "\n  lvwc replace -y --cachesize %" PRIu64 "%c %s",
		    (uint64_t)(bytes / (in_mib ? LVWC_MIB : LVWC_KIB)), in_mib ? 'm' : 'k', volume);
}

uint64_t lvwc_largest_limit(uint64_t most, bool (*is_enough)(void *data, uint64_t limit),
			    void *data)
{
	uint64_t enough = 0;

	while (enough < most) {
		const uint64_t middle = most - (most - enough) / 2;

		if (is_enough(data, middle))
			enough = middle;
		else
			most = middle - 1;
	}
	return enough;
}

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
static bool shrink_to(void *data, uint64_t most_mib)
{
	const uint64_t most_bytes = most_mib * LVWC_MIB;
	struct shortage *shortage = data;
	struct lvwc_gpt gpt = shortage->gpt;

	lvwc_format(shortage->commands, sizeof(shortage->commands), LVWC_SHRINK_HEADING);
	for (size_t i = shortage->count - LVWC_MIN(shortage->count, MOST_COMMANDS);
	     i < shortage->count && !fits(shortage, &gpt); i++) {
		const struct lvwc_surveyed *cache = shortage->caches[i];
		const uint64_t unit = LVWC_MAX(cache->extent_bytes, LVWC_MIB);
		const uint64_t bytes = LVWC_MAX(most_bytes - most_bytes % unit, unit);

		if (bytes >= cache->cache_bytes)
			continue;
		foresee_replace(&gpt, &cache->partition.entry, bytes + LVWC_PV_OVERHEAD);
		lvwc_add_shrink_command(shortage->commands, cache->volume, bytes);
	}
	return fits(shortage, &gpt);
}

static bool extend_table(const struct shortage *shortage, struct lvwc_room *room)
{
	struct lvwc_gpt gpt = shortage->gpt;

	gpt.usable.size_bytes = gpt.size_bytes - gpt.usable.start_bytes;
	if (!gpt.ends_early || !fits(shortage, &gpt))
		return false;
	add_remedy(room,
		   lvwc_words("\nIts partition table ends before the device does. This extends "
			      "it, and moves no partition:\n  sfdisk --relocate gpt-bak-std %s",
			      gpt.path)
			   .text);
	return true;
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
void lvwc_list_ways_to_make_room(const struct lvwc_gpt *gpt, const struct lvwc_surveyed *survey,
				 const struct lvwc_partition *own, struct lvwc_room *room)
{
	struct shortage shortage = { *gpt, own, .wanted_bytes = room->entry.size_bytes };
	uint64_t most_mib;

	for (const struct lvwc_surveyed *at = survey; at; at = at->next) {
		if (own && at->partition.entry.number == own->number)
			continue;
		if (at->standing == LVWC_STANDING_UNUSED)
			lvwc_gpt_leave_out(&shortage.gpt, &at->partition.entry);
		else if (at->standing == LVWC_STANDING_IN_USE && at->cache_bytes)
			shortage.caches[shortage.count++] = at;
	}
	qsort(shortage.caches, shortage.count, sizeof(void *), compare_starts);
	if (fits(&shortage, &shortage.gpt) || extend_table(&shortage, room))
		return;
	most_mib = lvwc_largest_limit(gpt->size_bytes / LVWC_MIB, shrink_to, &shortage);
	if (most_mib && shrink_to(&shortage, most_mib))
		add_remedy(room, shortage.commands);
}
