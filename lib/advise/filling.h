/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Foresees when a cache will be full, and what its writers then get. */
#pragma once

#include "advise/subject.h"

/* Whether the origin wrote enough to show its pace. */
bool lvwc_load_shows_origin(const struct lvwc_load *load);
/* The blocks a second that the load adds to the cache, or 0 if they will soon only be rewritten. */
double lvwc_load_intake(const struct lvwc_advice *advice);
/* The blocks a second that the origin takes while it is busy, or 0 when that is unknown. */
double lvwc_origin_pace(const struct lvwc_advice *advice);
/* In ssd mode the kernel takes a flush for a write to the origin, and pauses its writeback. */
bool lvwc_flushes_hold_writeback(const struct lvwc_advice *advice);
/* Sets the advice's figures of a full cache, and gives true, if the origin cannot keep up. */
bool lvwc_foresee_full_cache(struct lvwc_advice *advice);
