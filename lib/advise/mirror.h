/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The offer of a mirrored cache, before an origin that is redundant. */
#pragma once

#include "advise/subject.h"

/* Mirrors a new cache on SSDs, where that costs no mode, and fits its size to both places. */
void lvwc_consider_mirror(struct lvwc_advice *advice);
/* What that adds to the options for the first place. */
struct lvwc_words lvwc_mirror_options(const struct lvwc_advice *advice);
/* Says how any other cache that is advised could be mirrored. */
void lvwc_offer_mirror(struct lvwc_advice *advice);
