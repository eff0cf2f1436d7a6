/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/link.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <syslog.h>

#include "cli/messages.h"

bool cli_is_json_format(const char *format)
{
	return format && (strcasecmp(format, "json") == 0 || strcasecmp(format, "json_std") == 0);
}

bool cli_prints_command_log(const struct cli *cli)
{
	return cli->through_link && cli->command->changes_state && !cli_has(cli, "json") &&
	       cli_is_json_format(cli_value(cli, "reportformat"));
}

const char *cli_link_option(const struct cli *cli, enum cli_on_link treatment)
{
	for (const struct cli_given *at = cli->given; at < cli->given + cli->given_count; at++)
		if (at->option->refusal && at->option->on_link == treatment)
			return at->option->name;
	return NULL;
}

void cli_link_begin(struct cli *cli)
{
	if (!cli->through_link || !cli->command->changes_state)
		return;
	if (cli_has(cli, "journal"))
		syslog(LOG_INFO, "%s", cli_command_line(cli));
	if (cli_has(cli, "nolocking"))
		cli_log(cli, LVWC_LOG_WARNING,
			"the volume group is locked despite --nolocking, to keep the cache safe");
}

void cli_link_end(struct cli *cli)
{
	if (cli_prints_command_log(cli))
		puts("{\"log\": []}");
}

static struct cli_words words_without(struct cli *cli, const char *const *names, bool or_context)
{
	struct cli_words words = { 0 };

	for (const struct cli_given *at = cli->given; at < cli->given + cli->given_count; at++)
		if (!cli_is_listed(names, at->option->name) &&
		    !(or_context && at->option->for_context))
			cli_add_option(cli, &words, at->option->name, at->value);
	cli_add_words(cli, &words, cli->args);
	return words;
}

/* A line that stock lvm refuses must change nothing. The library adds the context's options. */
static int try_in_stock(struct cli *cli, const char *ours)
{
	const struct cli_words rest = words_without(
		cli, CLI_WORDS(ours, "test", "yes", "quiet", "reportformat", "journal"), true);
	struct cli_words args = { 0 };
	int rc;

	cli_add_words(cli, &args, CLI_WORDS(cli->command->name, "--test", "--yes"));
	cli_add_words(cli, &args, rest.items);
	lvwc_ctx_set_log(cli->ctx, NULL, NULL);
	rc = lvwc_run_lvm(cli->ctx, args.items);
	cli_set_callbacks(cli);
	return rc;
}

int cli_share_with_stock(struct cli *cli, const char *ours, int (*work)(struct cli *cli))
{
	int rc;

	LVWC_TRY(try_in_stock(cli, ours));
	rc = work(cli);
	if (rc != 0)
		return rc;
	/* libdevmapper keeps its control device open, and lvm would call that a leak. */
	setenv("LVM_SUPPRESS_FD_WARNINGS", "1", 1);
	cli->words = (char **)words_without(cli, CLI_WORDS(ours), false).items;
	return CLI_RUN_STOCK;
}
