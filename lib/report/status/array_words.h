/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What is the matter with the array above a cache, and the commands that mend it. */
#pragma once

#include "report/status/reading.h"

struct lvwc_array_words {
	char text[1024];
	char remedy[2048];
};

void lvwc_word_lost_side(const struct lvwc_cache_status *cache, struct lvwc_array_words *out);
void lvwc_word_uncached_side(const struct lvwc_cache_status *cache, struct lvwc_array_words *out);
