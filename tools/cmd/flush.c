/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cmd/commands.h"

#include "cli/side_by_side.h"

static const struct cli_option own_options[] = {
	{ "force", 'f', .help = "flush even if writes could wait until the end" },
	{ 0 },
};

static int find_running(struct cli_caches *caches, const char *argument)
{
	const struct lvwc_status_options reading = { .struct_size = sizeof(reading),
						     .volumes = CLI_WORDS(argument) };
	const struct lvwc_cache_status *cache;
	struct lvwc_status *status;
	int rc = 0;

	LVWC_TRY(lvwc_status_read(caches->cli->ctx, &reading, &status));
	for (size_t i = 0; (cache = lvwc_status_cache(status, i)); i++)
		cli_add_cache(caches, lvwc_cache_status_volume(cache),
			      lvwc_cache_status_disk(cache));
	/* Exit code 0 would promise that all their writes are on an origin. */
	if ((cache = lvwc_status_other_cache(status, 0)))
		rc = cli_fail(caches->cli, -EPERM,
			      "LVM did not make the cache of %s, so it is left alone; \"dmsetup "
			      "message %s 0 flush\" writes it back",
			      lvwc_cache_status_volume(cache), lvwc_cache_status_volume(cache));
	lvwc_status_free(status);
	return rc;
}

static int run(struct cli *cli)
{
	struct lvwc_change_options options;

	LVWC_TRY(cli_read_change_options(cli, &options));
	return cli_change_side_by_side(cli, find_running, lvwc_flush, &options);
}

const struct cli_command cli_command_flush = {
	.name = "flush",
	.summary = "write back what is cached, and go on caching",
	.usage = CLI_WORDS("[--timeout TIME] VOLUMES..."),
	.options = CLI_GROUPS(own_options, cli_timeout_options, cli_plan_options, cli_lvm_options),
	.arg_count = CLI_ANY_NUMBER,
	.complete = cli_complete_cached_volumes,
	.changes_state = true,
	.run = run,
};
