/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A cache whose new partition needs the room of its old one, in a VG that has no extent for an
 * interim cachevol. The cache is taken off and attached again, and a tag keeps its settings.
 */
#pragma once

#include "plan/drain/pause.h"

/* Drains the cache and takes it off. `index` is that of the cache to come. */
int lvwc_plan_cache_off(struct lvwc_round *round, const struct lvwc_settings *settings,
			const struct lvwc_index *index);
/* Goes on from there, until the volume has a cache again. */
int lvwc_plan_cache_on(struct lvwc_round *round);
