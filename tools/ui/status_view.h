/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Draws the status of one running cache. */
#pragma once

#include "ui/fill_chart.h"

/* A watched cache takes this many lines on a wide screen, without its chart and findings. */
#define STATUS_WATCH_LINES 15

#define STATUS_FLOWS 4 /* writes and reads, at the volume and at the origin */

/* Older samples fade out of these sums. Writeback comes in bursts, so most samples see none. */
struct status_means {
	double requests[STATUS_FLOWS];
	double bytes[STATUS_FLOWS];
	double microseconds[STATUS_FLOWS];
};

void status_means_add(struct status_means *means, const struct lvwc_cache_status *cache);

double status_fill_level(const struct lvwc_cache_status *cache);
struct fill_marks status_marks(const struct lvwc_cache_status *cache);

/* A watch passes `means`, and then gets rates in place of totals. */
void status_draw_cache(struct screen *screen, const struct lvwc_cache_status *cache,
		       const struct status_means *means);
/* Says since when the totals of all caches count. */
void status_draw_since(struct screen *screen);
/* Draws the cache on one line, for a window that has no room for more. */
void status_draw_brief(struct screen *screen, const struct lvwc_cache_status *cache);
