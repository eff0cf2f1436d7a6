/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cmd/commands.h"

static int run(struct cli *cli)
{
	return cli_change_argument(cli, lvwc_release);
}

const struct cli_command cli_command_release = {
	.name = "release",
	.summary = "give back partitions that no cache uses",
	.usage = CLI_WORDS("[--discard-cached-writes] PARTITION|DEVICE"),
	.options = CLI_GROUPS(cli_discard_options, cli_plan_options, cli_lvm_options),
	.arg_count = 1,
	.complete = cli_complete_files,
	.changes_state = true,
	.run = run,
};
