/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cmd/commands.h"

static int run(struct cli *cli)
{
	char *line;

	LVWC_TRY(lvwc_table(cli->ctx, cli->args[0], &line));
	cli_own(cli, line);
	if (cli_has(cli, "json"))
		printf("{ \"table\": %s }\n", (char *)cli_own(cli, lvwc_json_quote(line)));
	else
		puts(line);
	return 0;
}

const struct cli_command cli_command_table = {
	.name = "table",
	.summary = "print the kernel table line that the metadata gives",
	.usage = CLI_WORDS("[--json] VG/LV"),
	.options = CLI_GROUPS(cli_json_options, cli_lvm_options),
	.arg_count = 1,
	.complete = cli_complete_cached_volumes,
	.run = run,
};
