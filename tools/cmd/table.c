/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cmd/commands.h"

#include "cli/complete.h"
#include "cli/options.h"

static int run(struct cli *cli)
{
	char *line;

	LVWC_TRY(lvwc_table(cli->ctx, cli->args[0], &line));
	puts(cli_own(cli, line));
	return 0;
}

const struct cli_command cli_command_table = {
	.name = "table",
	.summary = "print the kernel table line that the metadata gives",
	.usage = CLI_WORDS("VG/LV"),
	.options = CLI_GROUPS(cli_lvm_options),
	.arg_count = 1,
	.complete = cli_complete_cached_volumes,
	.run = run,
};
