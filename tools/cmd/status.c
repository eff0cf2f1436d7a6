/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cmd/commands.h"

#include <stdlib.h>
#include <time.h>

#include "cli/reading.h"
#include "cli/signals.h"
#include "cmd/status_watch.h"
#include "ui/status_view.h"

#define DEFAULT_INTERVAL_MS 1000
#define SHORTEST_INTERVAL_MS 10
#define LONGEST_INTERVAL_MS (24 * 3600 * 1000ULL)

static const struct cli_option options[] = {
	{ "watch", 'w', .help = "go on, with rates and a history of the fill" },
	{ "interval", 0, "TIME", .help = "between samples (1s)" },
	{ "count", 0, "N", .help = "stop after this many samples" },
	{ "json", .help = "print a line of JSON for each sample" },
	{ "dimms", .help = "also ask the NVDIMMs' firmware for its health" },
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

	if (cli_has(cli, "json")) {
		LVWC_TRY(lvwc_status_json(cli->ctx, status, &json));
		fputs(json, stdout);
		fflush(stdout);
		free(json);
	} else if (watches(cli)) {
		watch_draw_frame(watch, status);
	} else if (!cli_any_cache(status, 0)) {
		if (!cli->arg_count)
			puts("No writecache is running.");
	} else {
		for (size_t i = 0; (cache = cli_any_cache(status, i)); i++) {
			if (i > 0)
				screen_end_line(&watch->screen);
			status_draw_cache(&watch->screen, cache, NULL);
		}
		screen_end_line(&watch->screen);
		status_draw_since(&watch->screen);
	}
	return 0;
}

/* Samples are evenly spaced. Any that a delay made us miss are skipped. */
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
		.find_sides = !watches(cli),
	};
	struct lvwc_status *previous = NULL;
	struct timespec due;
	int code = 0;
	int rc;

	clock_gettime(CLOCK_MONOTONIC, &due);
	do {
		struct lvwc_status *status = NULL;

		rc = cli_read_status(cli, &reading, &status);
		code = LVWC_MAX(code, rc);
		lvwc_status_free(previous);
		reading.previous = previous = status;
		reading.allow_absent = true;
		if (rc >= 0)
			rc = show(cli, watch, status);
		if (rc < 0 || --count == 0 || ferror(stdout))
			break;
		wait_for_next(&due, watch->interval_ms);
	} while (!cli_interrupted());
	lvwc_status_free(previous);
	return rc < 0 ? rc : code;
}

static int run(struct cli *cli)
{
	static char frame[1 << 16];
	struct watch watch = { .cli = cli,
			       .screen = screen_open(),
			       .interval_ms = DEFAULT_INTERVAL_MS };
	uint64_t count = watches(cli) ? UINT64_MAX : 1;

	LVWC_TRY(cli_duration(cli, "interval", &watch.interval_ms));
	if (watch.interval_ms < SHORTEST_INTERVAL_MS || watch.interval_ms > LONGEST_INTERVAL_MS)
		return cli_fail(cli, -EINVAL, "--interval \"%s\" is not between 10ms and 24h",
				cli_value(cli, "interval"));
	LVWC_TRY(cli_number(cli, "count", 1, UINT32_MAX, &count));
	/* A frame that reaches the terminal in one piece does not flicker. */
	setvbuf(stdout, frame, _IOFBF, sizeof(frame));
	return sample(cli, &watch, count);
}

const struct cli_command cli_command_status = {
	.name = "status",
	.summary = "show how full and how busy the running caches are",
	.usage = CLI_WORDS("[--json] [VOLUMES]...",
			   "--watch [--interval TIME] [--count N] [--json] [VOLUMES]..."),
	.options = CLI_GROUPS(options, cli_json_options),
	.arg_count = CLI_ANY_NUMBER,
	.complete = cli_complete_cached_volumes,
	.catches_signals = true,
	.run = run,
};
