/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Messages and questions. All go to stderr, so that stdout holds only a command's result. */
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "dispatch.h"

unsigned cli_terminal_columns(FILE *stream)
{
	const char *term = getenv("TERM");
	struct winsize size;

	if (ioctl(fileno(stream), TIOCGWINSZ, &size) < 0 || (term && strcmp(term, "dumb") == 0))
		return 0;
	return size.ws_col ? size.ws_col : 80;
}

void cli_set_error(struct cli *cli, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	(void)vsnprintf(cli->error, sizeof(cli->error), format, args);
	va_end(args);
}

const char *cli_error_text(const struct cli *cli)
{
	return cli->error[0] ? cli->error : lvwc_ctx_error(cli->ctx);
}

static void print_line(const char *prefix, const char *message)
{
	fflush(stdout);
	cli_clear_progress();
	fprintf(stderr, "%s%s\n", prefix, message);
}

void cli_print_error(struct cli *cli)
{
	print_line("lvwc: ", cli_error_text(cli));
	cli->error[0] = '\0';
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

static int ask(void *data, const char *question)
{
	const struct cli *cli = data;
	char line[64];

	if (cli_has(cli, "yes")) {
		cli_log(data, LVWC_LOG_VERBOSE, "%s yes", question);
		return 1;
	}
	/* As in LVM, -qq declines. */
	if (cli_count(cli, "quiet") > 1)
		return 0;
	if (!isatty(STDIN_FILENO) || !isatty(STDERR_FILENO))
		return -1;

	cli_clear_progress();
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

void cli_connect_terminal(struct cli *cli)
{
	lvwc_ctx_set_log(cli->ctx, show_message, cli);
	lvwc_ctx_set_confirm(cli->ctx, ask, cli);
	if (!cli_has(cli, "quiet"))
		lvwc_ctx_set_progress(cli->ctx, cli_show_progress, cli);
}
