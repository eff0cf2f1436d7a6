/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/messages.h"

#include <stdarg.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "cli/signals.h"
#include "ui/progress.h"

static void print_line(const char *prefix, const char *message)
{
	fflush(stdout);
	progress_clear();
	fprintf(stderr, "%s%s\n", prefix, message);
}

void cli_print_error(struct cli *cli)
{
	print_line("lvwc: ", cli_error_text(cli));
	cli->error[0] = '\0';
}

void cli_print_error_of(struct cli *cli, const char *volume)
{
	const char *text = cli_error_text(cli);
	const char *name = strstr(text, volume);
	bool is_named = name && name < text + strcspn(text, "\n");

	print_line(is_named ? "lvwc: " : cli_format(cli, "lvwc: %s: ", volume), text);
	cli->error[0] = '\0';
}

int cli_print_json(struct cli *cli, const char *json)
{
	if (!json)
		return cli_fail(cli, -ENOMEM, "out of memory");
	puts(json);
	return 0;
}

static bool shows(const struct cli *cli, enum lvwc_log_level level)
{
	if (level == LVWC_LOG_WARNING || cli_has(cli, "debug"))
		return true;
	if (cli_has(cli, "quiet"))
		return false;
	return level <= LVWC_LOG_NOTICE + cli_count(cli, "verbose");
}

static void show_message(void *data, enum lvwc_log_level level, const char *message)
{
	if (shows(data, level))
		print_line(level == LVWC_LOG_WARNING ? "lvwc: warning: " : "lvwc: ", message);
}

void cli_log(struct cli *cli, enum lvwc_log_level level, const char *format, ...)
{
	char message[sizeof(cli->error)];
	va_list args;

	va_start(args, format);
	(void)vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	show_message(cli, level, message);
}

bool cli_asks_a_person(const struct cli *cli)
{
	return !cli_has(cli, "yes") && cli_count(cli, "quiet") < 2 && isatty(STDIN_FILENO) &&
	       isatty(STDERR_FILENO);
}

static int ask(void *data, const char *question)
{
	const struct cli *cli = data;
	char line[64];

	if (cli_has(cli, "yes")) {
		cli_log(data, LVWC_LOG_VERBOSE, "%s yes", question);
		return 1;
	}
	/* As in LVM, -qq answers no. */
	if (cli_count(cli, "quiet") > 1)
		return 0;
	if (!cli_asks_a_person(cli))
		return -1;

	progress_clear();
	while (!cli_interrupted()) {
		const char *answer;

		fprintf(stderr, "%s [y/N] ", question);
		if (!fgets(line, sizeof(line), stdin))
			break;
		answer = strtok(line, " \t\r\n");
		if (!answer || strcasecmp(answer, "n") == 0 || strcasecmp(answer, "no") == 0)
			return 0;
		if (strcasecmp(answer, "y") == 0 || strcasecmp(answer, "yes") == 0)
			return 1;
	}
	fputc('\n', stderr);
	return 0;
}

void cli_set_callbacks(struct cli *cli)
{
	lvwc_ctx_set_log(cli->ctx, show_message, cli);
	lvwc_ctx_set_confirm(cli->ctx, ask, cli);
	if (!cli_has(cli, "quiet"))
		lvwc_ctx_set_progress(cli->ctx, progress_show, NULL);
}
