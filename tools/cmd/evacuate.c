/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cmd/commands.h"

static const struct cli_option own_options[] = {
	{ "partition", .help = "divide the new device even for one volume group" },
	{ 0 },
};

static int run(struct cli *cli)
{
	struct cli_outcome outcome = { .cli = cli };
	struct lvwc_change_options options;
	int rc;

	LVWC_TRY(cli_read_change_options(cli, &options));
	rc = lvwc_evacuate(cli->ctx, cli->args[0], cli->args[1], &options, cli_report, &outcome);
	if (outcome.plans.count)
		cli_print_outcome(&outcome);
	return rc;
}

const struct cli_command cli_command_evacuate = {
	.name = "evacuate",
	.summary = "move every cache from one device to another",
	.usage = CLI_WORDS("[--sorted] [--timeout TIME] OLD NEW"),
	.options = CLI_GROUPS(own_options, cli_timeout_options, cli_sorted_options,
			      cli_discard_options, cli_commit_options, cli_plan_options,
			      cli_lvm_options),
	.arg_count = 2,
	.complete = cli_complete_files,
	.changes_state = true,
	.run = run,
};
