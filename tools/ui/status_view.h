/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Draws the status of one running cache. */
#pragma once

#include "ui/fill_chart.h"

/* A watched cache takes this many lines on a wide screen, without its chart and findings. */
#define STATUS_WATCH_LINES 13

#define STATUS_FLOWS 3 /* reads, writes, and writes to the origin */

/* Older samples fade out of these sums. Writeback comes in bursts, so most samples see none. */
struct status_means {
	double requests[STATUS_FLOWS];
	double bytes[STATUS_FLOWS];
};

void status_means_add(struct status_means *means, const struct lvwc_cache_status *cache);

double status_fill_level(const struct lvwc_cache_status *cache);
struct fill_marks status_marks(const struct lvwc_cache_status *cache);

/* A watch passes `means`, and then gets rates in place of totals. */
void status_draw_cache(struct screen *screen, const struct lvwc_cache_status *cache,
		       const struct status_means *means);
/* Draws the cache on one line, for a window that has no room for more. */
void status_draw_brief(struct screen *screen, const struct lvwc_cache_status *cache);
