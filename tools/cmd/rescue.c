/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cmd/commands.h"

static int run(struct cli *cli)
{
	struct lvwc_change_options options;
	struct lvwc_plan *plan = NULL;
	uint64_t start_sector = 0;
	int rc;

	LVWC_TRY(cli_read_other_cache(cli, &start_sector));
	if (cli->arg_count)
		return cli_change_argument(cli, lvwc_rescue);
	LVWC_TRY(cli_read_change_options(cli, &options));
	rc = lvwc_rescue_devices(cli->ctx, cli_value(cli, "cache"), start_sector,
				 cli_value(cli, "origin"), &options, &plan);
	cli_show_plan(cli, plan);
	return rc;
}

const struct cli_command cli_command_rescue = {
	.name = "rescue",
	.summary = "write a cache back to its origin without the kernel target",
	.usage = CLI_WORDS("[--timeout TIME] VG/LV", "--cache DEVICE --origin DEVICE"),
	.options = CLI_GROUPS(cli_other_cache_options, cli_timeout_options, cli_discard_options,
			      cli_plan_options, cli_lvm_options),
	.arg_count = CLI_ANY_NUMBER,
	.complete = cli_complete_cached_volumes,
	.changes_state = true,
	.run = run,
};
