/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cmd/commands.h"

static const struct cli_option own_options[] = {
	{ "keep-cachevol", .help = "keep the old cachevol, as --cachevol does" },
	{ "or-attach", .help = "attach the cache if the volume has none" },
	{ 0 },
};

static int run(struct cli *cli)
{
	if (!cli_first_given(cli,
			     CLI_WORDS("cachevol", "cachedevice", "cachesize", "cachemirrors")))
		return cli_fail(cli, -EINVAL,
				"name the new cache with --cachevol LV, --cachedevice PV or "
				"--cachesize SIZE, or give --cachemirrors N");
	return cli_change_argument(cli, cli_has(cli, "or-attach") ? lvwc_attach_or_replace
								  : lvwc_replace);
}

const struct cli_command cli_command_replace = {
	.name = "replace",
	.summary = "move, resize, mirror or mend a cache while the volume is in use",
	.usage = CLI_WORDS("--cachevol LV VG/LV", "--cachedevice PV [--cachesize SIZE] VG/LV",
			   "--cachesize SIZE VG/LV", "--cachemirrors N [--cachedevice PV] VG/LV"),
	.options = CLI_GROUPS(cli_cachevol_options, own_options, cli_settings_options,
			      cli_timeout_options, cli_sorted_options, cli_discard_options,
			      cli_commit_options, cli_plan_options, cli_lvm_options),
	.arg_count = 1,
	.complete = cli_complete_cached_volumes,
	.changes_state = true,
	.run = run,
};
