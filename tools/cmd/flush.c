/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cmd/commands.h"

#include "cli/change.h"
#include "cli/complete.h"

static int run(struct cli *cli)
{
	return cli_change_argument(cli, lvwc_flush);
}

const struct cli_command cli_command_flush = {
	.name = "flush",
	.summary = "write back what is cached, and go on caching",
	.usage = CLI_WORDS("[--timeout TIME] VG/LV"),
	.options = CLI_GROUPS(cli_timeout_options, cli_plan_options, cli_lvm_options),
	.arg_count = 1,
	.complete = cli_complete_cached_volumes,
	.changes_state = true,
	.run = run,
};
