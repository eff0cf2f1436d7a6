/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cmd/commands.h"

#include <stdlib.h>

#include "cli/complete.h"
#include "cli/options.h"

static int run(struct cli *cli)
{
	char *line = NULL;
	int rc = lvwc_table(cli->ctx, cli->args[0], &line);

	if (rc == 0)
		puts(line);
	free(line);
	return rc;
}

const struct cli_command cli_command_table = {
	.name = "table",
	.summary = "print the kernel table line that the metadata gives",
	.usage = CLI_USAGE("VG/LV"),
	.options = CLI_GROUPS(cli_lvm_options),
	.min_args = 1,
	.max_args = 1,
	.complete = cli_complete_cached_volumes,
	.run = run,
};
