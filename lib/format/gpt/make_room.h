/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The commands that make room on a full device. It does no I/O. */
#pragma once

#include "format/gpt/standing.h"

#define LVWC_SHRINK_HEADING                                                                        \
	"\nTo make room, shrink other caches while they are in use, in this order:"

void lvwc_add_shrink_command(char commands[LVWC_REMEDIES_SIZE], const char *volume, uint64_t bytes);
/* The largest limit from 1 to `most` for which `is_enough` holds, or 0. It holds for all below. */
uint64_t lvwc_largest_limit(uint64_t most, bool (*is_enough)(void *data, uint64_t limit),
			    void *data);

/* Both add to the remedies of a room that does not fit. */
void lvwc_list_unused_partitions(const struct lvwc_surveyed *survey, struct lvwc_room *room);
/* It counts on those being given back. The new partition may take the place of `own`, or NULL. */
void lvwc_list_ways_to_make_room(const struct lvwc_gpt *gpt, const struct lvwc_surveyed *survey,
				 const struct lvwc_partition *own, struct lvwc_room *room);
