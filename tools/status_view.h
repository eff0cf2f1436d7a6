/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One cache, for people. */
#ifndef LVWC_TOOLS_STATUS_VIEW_H
#define LVWC_TOOLS_STATUS_VIEW_H

#include "fill_chart.h"

/* What a watched cache takes on a wide enough screen, without its chart and its findings. */
#define STATUS_WATCH_LINES 13

#define STATUS_FLOWS 3 /* reads, writes, and writes to the origin */

/* Sums in which older samples fade. Writeback comes in bursts, and most samples see none. */
struct status_means {
	double requests[STATUS_FLOWS];
	double bytes[STATUS_FLOWS];
};

void status_means_add(struct status_means *means, const struct lvwc_cache_status *cache);

double status_fill_level(const struct lvwc_cache_status *cache);
struct fill_marks status_marks(const struct lvwc_cache_status *cache);

/* With `means`, which a watch has, rates take the place of totals. */
void status_draw_cache(struct screen *screen, const struct lvwc_cache_status *cache,
		       const struct status_means *means);
/* On one line, for when the window has room for no more. */
void status_draw_brief(struct screen *screen, const struct lvwc_cache_status *cache);

#endif
