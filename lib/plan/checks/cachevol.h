/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which LVs can become a cachevol, and what would be lost on them. */
#pragma once

#include "plan/round.h"

/* The LV that --cachevol names, if it may become one. */
int lvwc_find_cachevol(struct lvwc_round *round, struct lvwc_cachevol *out);
/* Whether --cachevol names the one that the volume has. */
bool lvwc_names_current_cachevol(const struct lvwc_round *round);
/* Checks its extents and what it holds, and asks. A mirrored one is activated for that. */
int lvwc_check_cachevol(struct lvwc_round *round, const struct lvwc_cachevol *cachevol,
			const struct lvwc_settings *settings);
/* Refuses to erase the dirty blocks of a former cache on the LV or device `place`. */
int lvwc_check_former_cache(struct lvwc_round *round, const char *place,
			    const struct lvwc_former_cache *former);
