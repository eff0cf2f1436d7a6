/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/messages.h"

#include <string.h>
#include <strings.h>
#include <syslog.h>
#include <unistd.h>

#include "cli/signals.h"
#include "ui/progress.h"

static bool takes_devices(const struct cli_command *command)
{
	for (size_t i = 0; command && command->options[i]; i++)
		for (const struct cli_option *option = command->options[i]; option->name; option++)
			if (strcmp(option->name, "devices") == 0)
				return true;
	return false;
}

/* A command stands in quotes, after two blanks or after another. Anything else is a mention. */
static bool starts_command(const char *text, const char *at)
{
	return (at > text && at[-1] == '"') ||
	       (at > text + 1 && at[-1] == ' ' && strchr(" &", at[-2]));
}

const char *cli_with_devices(struct cli *cli, const char *text)
{
	struct cli_words options = { 0 };
	struct cli_words parts = { 0 };
	const char *copied = text;

	for (const struct cli_given *at = cli->given; at < cli->given + cli->given_count; at++)
		if (strncmp(at->option->name, "devices", strlen("devices")) == 0)
			cli_add_word(cli, &options,
				     cli_format(cli, " --%s %s", at->option->name,
						cli_shell_word(cli, at->value)));
	for (const char *at = text; options.count && (at = strstr(at, "lvwc ")); at++) {
		const char *name = at + strlen("lvwc ");
		const char *end = name + strcspn(name, " \"\n");

		if (!starts_command(text, at) ||
		    !takes_devices(cli_find_command(
			    cli, cli_format(cli, "%.*s", (int)(end - name), name))))
			continue;
		cli_add_word(cli, &parts, cli_format(cli, "%.*s", (int)(end - copied), copied));
		cli_add_words(cli, &parts, options.items);
		copied = end;
	}
	cli_add_word(cli, &parts, copied);
	return parts.count > 1 ? cli_join(cli, parts.items, "") : text;
}

static void print_line(struct cli *cli, const char *prefix, const char *message)
{
	fflush(stdout);
	progress_clear();
	if (cli->through_link && cli_has(cli, "journal"))
		syslog(LOG_INFO, "%s%s", prefix, message);
	fprintf(stderr, "%s%s\n", prefix,
		strstr(message, "lvwc ") ? cli_with_devices(cli, message) : message);
}

void cli_print_error(struct cli *cli)
{
	print_line(cli, "lvwc: ", cli_error_text(cli));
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

void cli_show_message(void *data, enum lvwc_log_level level, const char *message)
{
	if (shows(data, level))
		print_line(data, level == LVWC_LOG_WARNING ? "lvwc: warning: " : "lvwc: ", message);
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
	/* Stock lvm takes its answers from any standard input. */
	if (!cli_asks_a_person(cli) && !cli->through_link)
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
	return cli_asks_a_person(cli) ? 0 : -1;
}

void cli_set_callbacks(struct cli *cli)
{
	lvwc_ctx_set_log(cli->ctx, cli_show_message, cli);
	lvwc_ctx_set_confirm(cli->ctx, ask, cli);
	if (!cli_has(cli, "quiet"))
		lvwc_ctx_set_progress(cli->ctx, progress_show, NULL);
}
