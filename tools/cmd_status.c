/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "status_view.h"

#define DEFAULT_INTERVAL_MS 1000
#define SHORTEST_INTERVAL_MS 10
#define LONGEST_INTERVAL_MS (24 * 3600 * 1000ULL)
#define TALLEST_CHART 10
#define LOGGED_CHART 6

static const struct cli_option options[] = {
	{ .name = "watch", .letter = 'w', .help = "go on, with rates and a history of the fill" },
	{ .name = "interval", .value = "TIME", .help = "between samples (1s)" },
	{ .name = "count", .value = "N", .help = "stop after this many samples" },
	{ .name = "json", .help = "print a line of JSON for each sample" },
	{ .name = "dimms", .help = "also ask the NVDIMMs' firmware for its health" },
	{ 0 },
};

/* A cache that the watch has seen. */
struct track {
	const char *volume;
	struct fill_history history;
	struct status_means means;
	struct lvwc_text gone_since; /* "" while it runs */
	struct track *next;
};

struct watch {
	struct cli *cli;
	struct screen screen;
	bool watching;
	uint64_t interval_ms;
	struct track *tracks;
	void *by_volume; /* a tree of them */
};

static int compare_tracks(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static struct track *track_of(struct watch *watch, const char *volume)
{
	struct track **found = tfind(&volume, &watch->by_volume, compare_tracks);
	struct track *track;

	if (found)
		return *found;
	track = cli_alloc(watch->cli, 1, sizeof(*track));
	track->volume = cli_format(watch->cli, "%s", volume);
	track->next = watch->tracks;
	watch->tracks = track;
	tsearch(track, &watch->by_volume, compare_tracks);
	return track;
}

static void leave_alone(void *track)
{
	(void)track;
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

/* Gives how many lines the caches that have gone will take. */
static unsigned record(struct watch *watch, const struct lvwc_status *status)
{
	const struct lvwc_cache_status *cache;
	unsigned gone = 0;

	for (size_t i = 0; (cache = lvwc_status_cache(status, i)); i++) {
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

static size_t count_caches(const struct lvwc_status *status)
{
	size_t count = 0;

	while (lvwc_status_cache(status, count))
		count++;
	return count;
}

static void draw_watched(struct watch *watch, const struct lvwc_cache_status *cache, size_t lines)
{
	struct screen *screen = &watch->screen;
	const struct track *track = track_of(watch, lvwc_cache_status_volume(cache));
	const size_t end = screen->line + lines;
	size_t height;

	screen_end_line(screen);
	status_draw_cache(screen, cache, &track->means);
	/* One line goes above the chart and one below. */
	height = end > screen->line + 2 ? end - screen->line - 2 : 0;
	if (height == 0)
		return;
	if (height > (screen->terminal ? TALLEST_CHART : LOGGED_CHART))
		height = screen->terminal ? TALLEST_CHART : LOGGED_CHART;
	screen_end_line(screen);
	fill_draw_history(screen, &track->history, status_marks(cache), (unsigned)height,
			  watch->interval_ms);
}

static void draw_frame(struct watch *watch, const struct lvwc_status *status)
{
	struct screen *screen = &watch->screen;
	const unsigned gone = record(watch, status);
	const size_t count = count_caches(status);
	size_t lines_each;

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
			status_draw_brief(screen, lvwc_status_cache(status, i));
		else
			draw_watched(watch, lvwc_status_cache(status, i), lines_each);
	}
	screen_end_frame(screen);
}

static int show(struct watch *watch, const struct lvwc_status *status)
{
	const struct lvwc_cache_status *cache;
	char *json;
	int rc;

	if (cli_has(watch->cli, "json")) {
		rc = lvwc_status_json(watch->cli->ctx, status, &json);
		if (rc < 0)
			return rc;
		fputs(json, stdout);
		fflush(stdout);
		free(json);
	} else if (watch->watching) {
		draw_frame(watch, status);
	} else if (!lvwc_status_cache(status, 0)) {
		puts("No writecache is running.");
	} else {
		for (size_t i = 0; (cache = lvwc_status_cache(status, i)); i++) {
			if (i > 0)
				screen_end_line(&watch->screen);
			status_draw_cache(&watch->screen, cache, NULL);
		}
	}
	return 0;
}

/* Keeps to the beat, but does not hurry to make up for samples that were missed. */
static void wait_for_next(struct timespec *due, uint64_t interval_ms)
{
	const uint64_t nanoseconds = (uint64_t)due->tv_nsec + interval_ms % 1000 * 1000000;
	struct timespec now;

	due->tv_sec += (time_t)(interval_ms / 1000 + nanoseconds / 1000000000);
	due->tv_nsec = (long)(nanoseconds % 1000000000);
	clock_gettime(CLOCK_MONOTONIC, &now);
	if (now.tv_sec > due->tv_sec || (now.tv_sec == due->tv_sec && now.tv_nsec > due->tv_nsec))
		*due = now;
	while (!cli_interrupted() &&
	       clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, due, NULL) == EINTR)
		;
}

static int sample(struct watch *watch, uint64_t count)
{
	struct lvwc_status_options reading = {
		.struct_size = sizeof(reading),
		.volumes = watch->cli->args,
		.ask_dimms = cli_has(watch->cli, "dimms"),
	};
	struct lvwc_status *previous = NULL;
	struct timespec due;
	int rc;

	clock_gettime(CLOCK_MONOTONIC, &due);
	do {
		struct lvwc_status *status = NULL;

		rc = lvwc_status_read(watch->cli->ctx, &reading, &status);
		lvwc_status_free(previous);
		reading.previous = previous = status;
		reading.allow_absent = true;
		if (rc == 0)
			rc = show(watch, status);
		if (rc < 0 || --count == 0 || ferror(stdout))
			break;
		wait_for_next(&due, watch->interval_ms);
	} while (!cli_interrupted());
	lvwc_status_free(previous);
	return rc;
}

static int run(struct cli *cli)
{
	static char frame[1 << 16];
	struct watch watch = {
		.cli = cli,
		.watching =
			cli_has(cli, "watch") || cli_has(cli, "interval") || cli_has(cli, "count"),
		.interval_ms = DEFAULT_INTERVAL_MS,
	};
	uint64_t count = watch.watching ? UINT64_MAX : 1;
	int rc = cli_duration(cli, "interval", &watch.interval_ms);

	if (rc == 0 &&
	    (watch.interval_ms < SHORTEST_INTERVAL_MS || watch.interval_ms > LONGEST_INTERVAL_MS))
		rc = cli_fail(cli, -EINVAL, "--interval \"%s\" is not between 10ms and 24h",
			      cli_value(cli, "interval"));
	if (rc == 0)
		rc = cli_number(cli, "count", 1, UINT32_MAX, &count);
	if (rc < 0)
		return rc;
	/* A frame that reaches the terminal in one piece does not flicker. */
	setvbuf(stdout, frame, _IOFBF, sizeof(frame));
	screen_init(&watch.screen);
	rc = sample(&watch, count);
	tdestroy(watch.by_volume, leave_alone);
	return rc;
}

const struct cli_command cli_command_status = {
	.name = "status",
	.summary = "show how full and how busy the running caches are",
	.usage = CLI_USAGE("[--json] [VG|VG/LV]...",
			   "--watch [--interval TIME] [--count N] [--json] [VG|VG/LV]..."),
	.options = CLI_GROUPS(options),
	.max_args = CLI_ANY_NUMBER,
	.complete = cli_complete_cached_volumes,
	.catches_signals = true,
	.run = run,
};
