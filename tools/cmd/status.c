/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cmd/commands.h"

#include <stdlib.h>
#include <time.h>

#include "cli/complete.h"
#include "cli/signals.h"
#include "ui/status_view.h"
#include "ui/watch.h"

#define DEFAULT_INTERVAL_MS 1000
#define SHORTEST_INTERVAL_MS 10
#define LONGEST_INTERVAL_MS (24 * 3600 * 1000ULL)

static const struct cli_option options[] = {
	{ .name = "watch", .letter = 'w', .help = "go on, with rates and a history of the fill" },
	{ .name = "interval", .value = "TIME", .help = "between samples (1s)" },
	{ .name = "count", .value = "N", .help = "stop after this many samples" },
	{ .name = "json", .help = "print a line of JSON for each sample" },
	{ .name = "dimms", .help = "also ask the NVDIMMs' firmware for its health" },
	{ 0 },
};

static bool watches(const struct cli *cli)
{
	return cli_has(cli, "watch") || cli_has(cli, "interval") || cli_has(cli, "count");
}

static int show(struct cli *cli, struct watch *watch, const struct lvwc_status *status)
{
	const struct lvwc_cache_status *cache;
	char *json;
	int rc;

	if (cli_has(cli, "json")) {
		rc = lvwc_status_json(cli->ctx, status, &json);
		if (rc < 0)
			return rc;
		fputs(json, stdout);
		fflush(stdout);
		free(json);
	} else if (watches(cli)) {
		watch_draw_frame(watch, status);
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

/* Samples are evenly spaced. After a delay, those that were missed are not made up for. */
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

static int sample(struct cli *cli, struct watch *watch, uint64_t count)
{
	struct lvwc_status_options reading = {
		.struct_size = sizeof(reading),
		.volumes = cli->args,
		.ask_dimms = cli_has(cli, "dimms"),
	};
	struct lvwc_status *previous = NULL;
	struct timespec due;
	int rc;

	clock_gettime(CLOCK_MONOTONIC, &due);
	do {
		struct lvwc_status *status = NULL;

		rc = lvwc_status_read(cli->ctx, &reading, &status);
		lvwc_status_free(previous);
		reading.previous = previous = status;
		reading.allow_absent = true;
		if (rc == 0)
			rc = show(cli, watch, status);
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
	struct watch watch = { .interval_ms = DEFAULT_INTERVAL_MS };
	uint64_t count = watches(cli) ? UINT64_MAX : 1;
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
	rc = sample(cli, &watch, count);
	watch_release(&watch);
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
