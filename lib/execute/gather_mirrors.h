/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The facts about mirrored cachevols. */
#pragma once

#include "execute/job.h"

/* Gathers LVWC_FACT_MIRRORS. */
int lvwc_gather_mirrors(struct lvwc_job *job);
/* Fills in what the medium of the cachevol's device `index` shares with that of another leg. */
void lvwc_find_twin_leg(const struct lvwc_cachevol *cachevol, size_t index,
			struct lvwc_cache_medium *medium);
