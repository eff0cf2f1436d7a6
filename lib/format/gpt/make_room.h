/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The commands that make room on a full device. It does no I/O. */
#pragma once

#include "format/gpt/standing.h"

/* Both add to the remedies of a room that does not fit. */
void lvwc_list_unused_partitions(const struct lvwc_surveyed *survey, struct lvwc_room *room);
/* It counts on those being given back. The new partition may take the place of `own`, or NULL. */
void lvwc_list_caches_to_shrink(const struct lvwc_gpt *gpt, const struct lvwc_surveyed *survey,
				const struct lvwc_partition *own, struct lvwc_room *room);
