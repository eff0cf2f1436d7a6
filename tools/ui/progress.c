/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ui/progress.h"

#include <string.h>
#include <time.h>

#include "ui/screen.h"

#define SILENT_MS 500 /* a shorter activity shows no progress */
#define REDRAW_MS 200
#define PLAIN_LINE_MS 3000
#define WIDEST_BAR 30
#define NARROWEST_BAR 8

static struct {
	bool running;
	bool spoke;
	bool bar_on_screen;
	bool uses_lines;
	uint64_t due_ms;
} state;

static uint64_t now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

void progress_use_lines(void)
{
	state.uses_lines = true;
}

void progress_clear(void)
{
	if (state.bar_on_screen)
		fputs("\r\033[K", stderr);
	state.bar_on_screen = false;
}

static int format_figures(const struct lvwc_progress *progress, char *text, size_t size)
{
	struct lvwc_text left = lvwc_format_size(progress->left_bytes);

	if (progress->seconds_left < 0 || progress->left_bytes == 0)
		return snprintf(text, size, "%s left", left.text);
	return snprintf(text, size, "%s left, %s/s, about %s", left.text,
			lvwc_format_size(progress->bytes_per_second).text,
			lvwc_format_duration((uint64_t)progress->seconds_left * 1000).text);
}

static void draw_bar(const struct lvwc_progress *progress, int columns)
{
	char figures[128];
	char line[256];
	char bar[WIDEST_BAR + 1] = "";
	double done = 0;
	int width = columns - 5 - format_figures(progress, figures, sizeof(figures)) -
		    (int)strlen(progress->activity);

	if (progress->left_bytes < progress->total_bytes)
		done = 1 - (double)progress->left_bytes / (double)progress->total_bytes;
	/* The width changes in steps, so that the bar does not jitter with the figures. */
	width = width > WIDEST_BAR ? WIDEST_BAR : width - width % NARROWEST_BAR;
	for (int i = 0; i < width; i++)
		bar[i] = i < (int)(done * width) ? '#' : '.';
	if (width > 0)
		snprintf(line, sizeof(line), "%s [%s] %s", progress->activity, bar, figures);
	else
		snprintf(line, sizeof(line), "%s", figures);
	fprintf(stderr, "\r%.*s\033[K", columns - 1, line);
	state.bar_on_screen = true;
}

static void print_plain(const struct lvwc_progress *progress)
{
	char figures[128];

	format_figures(progress, figures, sizeof(figures));
	fprintf(stderr, "lvwc: %s: %s: %s\n", progress->volume, progress->activity, figures);
}

void progress_show(void *data, const struct lvwc_progress *progress)
{
	unsigned columns = state.uses_lines ? 0 : screen_terminal_columns(stderr);
	uint64_t now = now_ms();

	(void)data;
	if (progress->finished) {
		progress_clear();
		if (state.spoke && !columns)
			print_plain(progress);
		state.running = state.spoke = false;
		return;
	}
	if (!state.running)
		state.due_ms = now + SILENT_MS;
	state.running = true;
	if (now < state.due_ms)
		return;

	if (columns)
		draw_bar(progress, (int)columns);
	else
		print_plain(progress);
	state.spoke = true;
	state.due_ms = now + (columns ? REDRAW_MS : PLAIN_LINE_MS);
}
