/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cmd/commands.h"

static const struct cli_option options[] = {
	{ "max-pass", 0, "TIME", .help = "start no pass that would take longer (60s)" },
	{ 0 },
};

static int run(struct cli *cli)
{
	struct lvwc_writeback_options service = { .struct_size = sizeof(service),
						  .volumes = cli->args };

	LVWC_TRY(cli_duration(cli, "max-pass", &service.max_pass_ms));
	if (cli_has(cli, "max-pass") && service.max_pass_ms == 0)
		return cli_fail(cli, -EINVAL, "--max-pass must be above 0, such as 5min");
	return lvwc_writeback(cli->ctx, &service);
}

const struct cli_command cli_command_writeback = {
	.name = "writeback",
	.summary = "keep writing caches back in the order of their origins",
	.usage = CLI_WORDS("[--max-pass TIME] [VG|VG/LV...]"),
	.options = CLI_GROUPS(options, cli_lvm_options),
	.arg_count = CLI_ANY_NUMBER,
	.complete = cli_complete_cached_volumes,
	.changes_state = true,
	.run = run,
};
