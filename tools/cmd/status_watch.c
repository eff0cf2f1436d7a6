/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cmd/status_watch.h"

#include <string.h>
#include <time.h>

#include "cli/reading.h"
#include "ui/status_view.h"

#define TALLEST_CHART 10
#define LOGGED_CHART 6

/* The history of one cache that the watch has seen. */
struct track {
	struct track *next;
	struct fill_history history;
	struct status_means means;
	struct lvwc_text gone_since; /* "" while it runs */
	const char *volume;
};

static struct track *track_of(struct watch *watch, const char *volume)
{
	struct track *track = watch->tracks;

	while (track && strcmp(track->volume, volume) != 0)
		track = track->next;
	if (track)
		return track;
	track = cli_alloc(watch->cli, 1, sizeof(*track));
	track->volume = cli_format(watch->cli, "%s", volume);
	track->next = watch->tracks;
	return watch->tracks = track;
}

static struct lvwc_text time_of_day(void)
{
	const time_t now = time(NULL);
	struct lvwc_text out = { "" };
	struct tm parts;

	if (localtime_r(&now, &parts))
		strftime(out.text, sizeof(out.text), "%T", &parts);
	return out;
}

/* Adds the sample to each history, and returns how many caches have gone. */
static unsigned record(struct watch *watch, const struct lvwc_status *status)
{
	const struct lvwc_cache_status *cache;
	unsigned gone = 0;

	for (size_t i = 0; (cache = cli_any_cache(status, i)); i++) {
		struct track *track = track_of(watch, lvwc_cache_status_volume(cache));

		track->gone_since.text[0] = '\0';
		status_means_add(&track->means, cache);
		fill_history_add(&track->history, (float)status_fill_level(cache));
	}
	for (size_t i = 0; lvwc_status_absent(status, i); i++)
		track_of(watch, lvwc_status_absent(status, i))->gone_since = time_of_day();
	for (struct track *track = watch->tracks; track; track = track->next) {
		if (!track->gone_since.text[0])
			continue;
		fill_history_add(&track->history, FILL_UNKNOWN);
		gone++;
	}
	return gone;
}

static void draw_watched(struct watch *watch, const struct lvwc_cache_status *cache, size_t lines)
{
	struct screen *screen = &watch->screen;
	const struct track *track = track_of(watch, lvwc_cache_status_volume(cache));
	const size_t end = screen->line + lines;
	const size_t tallest = screen->terminal ? TALLEST_CHART : LOGGED_CHART;
	size_t height;

	screen_end_line(screen);
	status_draw_cache(screen, cache, &track->means);
	/* One line goes above the chart and one below. */
	if (end <= screen->line + 2)
		return;
	height = LVWC_MIN(end - screen->line - 2, tallest);
	screen_end_line(screen);
	fill_draw_history(screen, &track->history, status_marks(cache), (unsigned)height,
			  watch->interval_ms);
}

void watch_draw_frame(struct watch *watch, const struct lvwc_status *status)
{
	struct screen *screen = &watch->screen;
	const unsigned gone = record(watch, status);
	size_t count = 0;
	size_t lines_each;

	while (cli_any_cache(status, count))
		count++;
	screen_begin_frame(screen);
	screen_put(screen, SCREEN_FAINT, "%s, every %s", time_of_day().text,
		   lvwc_format_duration(watch->interval_ms).text);
	screen_end_line(screen);
	for (const struct track *track = watch->tracks; track; track = track->next)
		if (track->gone_since.text[0])
			screen_paragraph(screen, SCREEN_WARNING, "",
					 "%s: the cache is gone since %s (detached or deactivated)",
					 track->volume, track->gone_since.text);
	if (count + gone == 0)
		screen_paragraph(screen, SCREEN_PLAIN, "", "No writecache is running.");
	lines_each = count ? (screen->rows - screen->line) / count : 0;
	for (size_t i = 0; i < count; i++) {
		if (lines_each < STATUS_WATCH_LINES && count > 1)
			status_draw_brief(screen, cli_any_cache(status, i));
		else
			draw_watched(watch, cli_any_cache(status, i), lines_each);
	}
	screen_end_frame(screen);
}
