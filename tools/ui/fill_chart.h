/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Draws how full a cache is, with its watermarks. Levels are in percent. */
#pragma once

#include "ui/screen.h"

#define FILL_UNKNOWN (-1.0F)

struct fill_marks {
	unsigned high;
	unsigned low;
};

struct fill_history {
	float levels[SCREEN_MAX_COLUMNS]; /* the newest is last */
	size_t count;
};

void fill_history_add(struct fill_history *history, float level);

/* Draws the bar, and a line below it that explains the watermarks. */
void fill_draw_bar(struct screen *screen, double level, struct fill_marks marks);
/* Draws a chart of `height` lines, and one more for its time axis. */
void fill_draw_history(struct screen *screen, const struct fill_history *history,
		       struct fill_marks marks, unsigned height, uint64_t interval_ms);
