/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cmd/commands.h"

#include "cli/side_by_side.h"

static const struct cli_option own_options[] = {
	{ "probe", .help = "only say whether this kernel has a fault" },
	{ "udev", .help = "only stop empty caches; exit 0 if more is due" },
	{ "noudevsync", .help = "do not wait for udev", CLI_FOR_CONTEXT(NOUDEVSYNC) },
	{ 0 },
};

static void add_cache(const struct lvwc_exposed_cache *cache, void *caches)
{
	cli_add_cache(caches, cache->volume, cache->disk);
}

static int find_exposed(struct cli *cli, unsigned flags, struct cli_caches *caches)
{
	if (cli->arg_count == 0)
		return lvwc_exposed_caches_walk(cli->ctx, NULL, flags, add_cache, caches);
	for (const char **arg = cli->args; *arg; arg++)
		LVWC_TRY(lvwc_exposed_caches_walk(
			cli->ctx, **arg == '/' ? *arg : cli_format(cli, "/dev/%s", *arg), flags,
			add_cache, caches));
	return 0;
}

static int run(struct cli *cli)
{
	const char *mode = cli_first_given(cli, CLI_WORDS("probe", "udev"));
	const char *other = cli_first_given(cli, CLI_WORDS("test", "json"));
	struct cli_caches caches = { .cli = cli };
	struct lvwc_change_options options;
	const bool is_quiet = cli_has(cli, "quiet") || cli_has(cli, "json");

	if (mode && other)
		return cli_fail(cli, -EINVAL, "--%s does not go with --%s", mode, other);
	if (cli_has(cli, "probe")) {
		LVWC_TRY(lvwc_probe_kernel(cli->ctx, cli->args));
		if (!is_quiet)
			puts("The probes found no fault in this kernel");
		return 0;
	}
	LVWC_TRY(cli_read_change_options(cli, &options));
	LVWC_TRY(find_exposed(cli, mode ? LVWC_STOP_IF_EMPTY : 0, &caches));
	if (mode)
		return !caches.lanes;
	if (!caches.lanes && !is_quiet)
		puts("No cache needs to be kept from this kernel");
	return cli_change_caches(&caches, lvwc_guard, &options);
}

const struct cli_command cli_command_guard = {
	.name = "guard",
	.summary = "keep caches from the faults of an older kernel",
	.usage = CLI_WORDS("[VG/LV|DEVICE...]", "--probe [DEVICE...]"),
	.options = CLI_GROUPS(own_options, cli_plan_options, cli_lvm_options),
	.arg_count = CLI_ANY_NUMBER,
	.complete = cli_complete_cached_volumes,
	.changes_state = true,
	.run = run,
};
