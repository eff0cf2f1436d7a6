/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cmd/commands.h"

#include <signal.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#define EXIT_UNKNOWN 3
#define UNKNOWN_PREFIX "LVWC UNKNOWN: "
#define UNKNOWN_JSON(summary) "{ \"status\": \"UNKNOWN\", \"summary\": " summary " }\n"
#define NO_ANSWER "the kernel did not answer within the timeout"
#define DEFAULT_TIMEOUT_MS 10000

static const struct cli_option options[] = {
	{ "expect", 0, "VG/LV", .help = "critical unless this volume's cache is running",
	  .repeats = true, .complete = cli_complete_cached_volumes },
	{ "timeout", 't', "TIME", .help = "give up after this long (10s)" },
	{ 0 },
};

static const char *last_words = UNKNOWN_PREFIX NO_ANSWER "\n";

static void give_up(int number)
{
	const ssize_t written = write(STDOUT_FILENO, last_words, strlen(last_words));

	(void)number, (void)written;
	_exit(EXIT_UNKNOWN);
}

static void set_timer(uint64_t ms)
{
	const struct itimerval timer = { .it_value = { (time_t)(ms / 1000),
						       (suseconds_t)(ms % 1000 * 1000) } };

	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = give_up }, NULL);
	setitimer(ITIMER_REAL, &timer, NULL);
}

/* A monitoring system may pass a whole list of volumes as one value. */
static const char *const *expected_volumes(struct cli *cli)
{
	struct cli_words volumes = { 0 };

	for (const char *const *value = cli_values(cli, "expect"); value && *value; value++)
		for (char *rest = cli_format(cli, "%s", *value), *name;
		     (name = strsep(&rest, ", \t\r\n"));)
			if (name[0])
				cli_add_word(cli, &volumes, name);
	/* An unset variable must not turn the check off: the library refuses an empty name. */
	if (volumes.count == 0 && cli_has(cli, "expect"))
		cli_add_word(cli, &volumes, "");
	return volumes.items;
}

static int judge(struct cli *cli, bool allow_absent, enum lvwc_severity *severity, char **line)
{
	const struct lvwc_status_options reading = {
		.struct_size = sizeof(reading),
		.volumes = cli->args,
		.expected = expected_volumes(cli),
		.allow_absent = allow_absent,
		.ask_dimms = true,
		.find_sides = true,
	};
	struct lvwc_status *status;
	int rc;

	LVWC_TRY(lvwc_status_read(cli->ctx, &reading, &status));
	rc = cli_has(cli, "json") ? lvwc_status_health_json(cli->ctx, status, severity, line)
				  : lvwc_status_health(cli->ctx, status, severity, line);
	lvwc_status_free(status);
	if (rc == 0)
		cli_own(cli, *line);
	return rc;
}

static int run(struct cli *cli)
{
	uint64_t timeout_ms = DEFAULT_TIMEOUT_MS;
	enum lvwc_severity severity = LVWC_SEVERITY_OK;
	char *line = NULL;
	int rc;

	LVWC_TRY(cli_duration(cli, "timeout", &timeout_ms));
	if (cli_has(cli, "json"))
		last_words = UNKNOWN_JSON("\"" NO_ANSWER "\"");
	set_timer(timeout_ms);
	rc = judge(cli, false, &severity, &line);
	/* An argument without a cache must not hide another's critical state. */
	if (rc == -ENODATA && cli->arg_count > 1) {
		rc = cli_fail(cli, rc, "%s", lvwc_ctx_error(cli->ctx));
		if (judge(cli, true, &severity, &line) == 0 && severity == LVWC_SEVERITY_CRITICAL)
			rc = 0;
	}
	set_timer(0);
	LVWC_TRY(rc);
	fputs(line, stdout);
	return (int)severity;
}

/* A monitoring system reads one line of stdout, and takes what follows a | as figures. */
static int report_failure(struct cli *cli, const char *message)
{
	if (cli_has(cli, "json")) {
		printf(UNKNOWN_JSON("%s"), (char *)cli_own(cli, lvwc_json_quote(message)));
		return EXIT_UNKNOWN;
	}
	fputs(UNKNOWN_PREFIX, stdout);
	for (; *message; message++)
		putchar(*message == '\n' || *message == '|' ? ' ' : *message);
	putchar('\n');
	return EXIT_UNKNOWN;
}

const struct cli_command cli_command_health = {
	.name = "health",
	.summary = "check the running caches, as a Nagios or Icinga plugin",
	.usage = CLI_WORDS("[--expect VG/LV]... [--timeout TIME] [--json] [VOLUMES]..."),
	.options = CLI_GROUPS(options, cli_json_options),
	.arg_count = CLI_ANY_NUMBER,
	.complete = cli_complete_cached_volumes,
	.run = run,
	.report_failure = report_failure,
};
