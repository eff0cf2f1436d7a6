/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ui/fill_chart.h"

#include <string.h>

#define BAR_START 3     /* after "  [" */
#define BAR_TRAILER 9   /* "] 100.0%" and the last column */
#define CHART_START 9   /* after "    100% |" */
#define CHART_TRAILER 7 /* " high" and a margin */
#define STEPS 8         /* heights that one character can show */

struct glyphs {
	const char *full;
	const char *empty;
	const char *mark;
	const char *mark_line;
	const char *axis;
	const char *tick;
	const char *rising[STEPS + 1];
};

static const struct glyphs *glyphs_for(const struct screen *screen)
{
	static const struct glyphs unicode = {
		"█", "·", "┃", "┄", "│", "┤", { " ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" },
	};
	static const struct glyphs ascii = {
		"#", ".", "|", "-", "|", "+", { " ", "_", "_", ".", ".", ":", ":", "#", "#" },
	};

	return screen->unicode ? &unicode : &ascii;
}

void fill_history_add(struct fill_history *history, float level)
{
	if (history->count == LVWC_COUNT(history->levels))
		memmove(history->levels, history->levels + 1, --history->count * sizeof(level));
	history->levels[history->count++] = level;
}

static void explain_marks(struct screen *screen, unsigned low_at, unsigned high_at,
			  struct fill_marks marks)
{
	const char *const forms[] = { "writeback starts at", "high" };
	char text[64];

	for (size_t i = 0; i < LVWC_COUNT(forms); i++) {
		const unsigned length =
			(unsigned)snprintf(text, sizeof(text), "%s %u%%, %s %u%%", forms[i],
					   marks.high, i ? "low" : "stops at", marks.low);
		const bool after = high_at + 2 + length < screen->columns;
		const bool before = low_at >= length + 3;
		const bool between = high_at - low_at >= length + 3;

		if (!after && !before && !between)
			continue;
		if (!after && before) {
			screen_pad_to(screen, low_at - length - 1);
			screen_put(screen, SCREEN_FAINT, "%s", text);
		}
		screen_pad_to(screen, low_at);
		screen_put(screen, SCREEN_FAINT, "%s", low_at < high_at ? "^" : "");
		if (!after && !before)
			screen_put(screen, SCREEN_FAINT, " %s", text);
		screen_pad_to(screen, high_at);
		screen_put(screen, SCREEN_FAINT, "^%s%s", after ? " " : "", after ? text : "");
		screen_end_line(screen);
		return;
	}
	screen_paragraph(screen, SCREEN_FAINT, "  ", "%s", text);
}

void fill_draw_bar(struct screen *screen, double level, struct fill_marks marks)
{
	const struct glyphs *glyphs = glyphs_for(screen);
	const unsigned width = LVWC_MIN(screen->columns, 112) - BAR_START - BAR_TRAILER;
	const unsigned filled = (unsigned)(level * width / 100 + 0.5);
	unsigned high = LVWC_MIN(marks.high * width / 100, width - 1);
	unsigned low = marks.low * width / 100;

	if (marks.low < marks.high && high == 0)
		high = 1;
	if (low >= high)
		low = marks.low < marks.high ? high - 1 : high;
	screen_put(screen, SCREEN_PLAIN, "  [");
	for (unsigned i = 0; i < width; i++) {
		if (i == low || i == high)
			screen_put(screen, SCREEN_BOLD, "%s", glyphs->mark);
		else if (i < filled || (i == 0 && level > 0))
			screen_put(screen, SCREEN_DATA, "%s", glyphs->full);
		else
			screen_put(screen, SCREEN_FAINT, "%s", glyphs->empty);
	}
	screen_put(screen, SCREEN_PLAIN, "] ");
	screen_put(screen, SCREEN_BOLD, "%.1f%%", level);
	screen_end_line(screen);
	explain_marks(screen, BAR_START + low, BAR_START + high, marks);
}

struct scale {
	double bottom;
	double row; /* the levels that one line spans */
	unsigned height;
};

/* The scale spans only the levels and both watermarks, so that a swing of 5% fills the chart. */
static struct scale choose_scale(const float *levels, size_t count, struct fill_marks marks,
				 unsigned height)
{
	static const double rows[] = { 0.5, 1, 2, 2.5, 5, 10, 12.5, 20, 25, 50, 100 };
	struct scale scale = { .height = height };
	double least = marks.low;
	double most = marks.high;

	for (size_t i = 0; i < count; i++) {
		if (levels[i] >= 0 && levels[i] < least)
			least = levels[i];
		if (levels[i] > most)
			most = levels[i];
	}
	for (size_t i = 0; i < LVWC_COUNT(rows); i++) {
		scale.row = rows[i];
		/* The scale starts just below the lowest level, so that the lowest level still
		 * shows. */
		scale.bottom = least > 0 ? (unsigned)((least - 0.001) / scale.row) * scale.row : 0;
		/* The level often peaks just above the high watermark, which needs no row. */
		if (scale.bottom + (height + 1.0 / STEPS) * scale.row >= most &&
		    scale.bottom + height * scale.row >= marks.high)
			break;
	}
	while (scale.height > 1 && scale.bottom + (scale.height - 1) * scale.row >= marks.high &&
	       scale.bottom + (scale.height - 1 + 1.0 / STEPS) * scale.row >= most)
		scale.height--;
	return scale;
}

/* Rows are counted from the bottom. Each is labelled with the level at its top. */
static unsigned row_of(struct scale scale, double level)
{
	const double rows = (level - scale.bottom) / scale.row - 0.001;

	return rows > 0 ? (unsigned)rows : 0;
}

static void draw_row(struct screen *screen, const float *levels, size_t count, struct scale scale,
		     unsigned row, struct fill_marks marks)
{
	const struct glyphs *glyphs = glyphs_for(screen);
	const unsigned width = screen->columns - CHART_START - CHART_TRAILER;
	const double floor = scale.bottom + row * scale.row;
	const bool high = scale.height > 1 && row == row_of(scale, marks.high);
	const bool low = scale.height > 1 && row == row_of(scale, marks.low);
	const char *label = high ? "high" : "low";
	size_t end = high || low ? width : 0;

	if (floor + scale.row <= 100)
		screen_put(screen, SCREEN_FAINT, "%6g%% %s", floor + scale.row, glyphs->tick);
	else
		screen_put(screen, SCREEN_FAINT, "%7s %s", "", glyphs->axis);
	for (size_t i = end; i < count; i++)
		end = levels[i] > floor ? i + 1 : end;
	for (size_t i = 0; i < end; i++) {
		const double part = i < count ? (levels[i] - floor) / scale.row : 0;
		const unsigned steps =
			part >= 1 ? STEPS : (unsigned)(part > 0 ? part * STEPS + 0.5 : 0);

		if (steps > 0 || (row == 0 && part > 0))
			screen_put(screen, SCREEN_DATA, "%s", glyphs->rising[steps ? steps : 1]);
		else
			screen_put(screen, SCREEN_FAINT, "%s",
				   high || low ? glyphs->mark_line : " ");
	}
	if (high || low)
		screen_put(screen, SCREEN_FAINT, " %s", high && low ? "marks" : label);
	screen_end_line(screen);
}

void fill_draw_history(struct screen *screen, const struct fill_history *history,
		       struct fill_marks marks, unsigned height, uint64_t interval_ms)
{
	const size_t width = screen->columns - CHART_START - CHART_TRAILER;
	const size_t count = LVWC_MIN(history->count, width);
	const float *levels = history->levels + history->count - count;
	const struct scale scale = choose_scale(levels, count, marks, height);

	for (unsigned row = scale.height; row-- > 0;)
		draw_row(screen, levels, count, scale, row, marks);
	screen_put(screen, SCREEN_FAINT, "%6g%%  fill over the last %s", scale.bottom,
		   lvwc_format_duration((count ? count - 1 : 0) * interval_ms).text);
	screen_end_line(screen);
}
