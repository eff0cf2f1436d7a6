/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cmd/commands.h"

#include <stdlib.h>
#include <string.h>

#include "cli/change.h"
#include "cli/complete.h"
#include "cli/messages.h"

static const struct cli_option attach_options[] = {
	{ .name = "type", .value = "writecache", .help = "attach a cache" },
	{ .name = "metadataprofile",
	  .value = "NAME",
	  .help = "take the settings from this LVM profile" },
	{ 0 },
};

static const struct cli_option detach_options[] = {
	{ .name = "splitcache", .help = "write back and detach; keep the cachevol" },
	{ .name = "uncache", .help = "write back and detach; remove the cachevol" },
	{ 0 },
};

static const struct cli_option refused_options[] = {
	{ .name = "background",
	  .letter = 'b',
	  .refusal =
		  "the exit code says whether the data is safe; use the shell's & or --timeout" },
	{ .name = "cache", .letter = 'H', .refusal = CLI_FOR_DM_CACHE },
	{ .name = "cachemetadataformat", .value = "N", .refusal = CLI_FOR_DM_CACHE },
	{ .name = "chunksize", .letter = 'c', .value = "SIZE", .refusal = CLI_FOR_DM_CACHE },
	{ .name = "zero",
	  .letter = 'Z',
	  .value = "y|n",
	  .refusal = "a new cache is always zeroed" },
	{ 0 },
};

static bool detaches(const struct cli *cli)
{
	return cli_has(cli, "splitcache") || cli_has(cli, "uncache");
}

/* Stock lvm takes cleaner=0 to skip its drain. Ours lets I/O go on, so it is never skipped. */
static int check_detach_settings(struct cli *cli)
{
	char *settings = NULL;
	int rc = lvwc_settings_normalize(cli->ctx, cli_values(cli, "cachesettings"), &settings);

	if (rc < 0)
		return rc;
	if (strcmp(settings, "cleaner=default") == 0)
		cli_log(cli, LVWC_LOG_NOTICE,
			"cleaner=0 is not needed: I/O goes on during the drain");
	else if (cli_has(cli, "preset") || (settings[0] && strcmp(settings, "cleaner=1") != 0))
		rc = cli_fail(cli, -EINVAL,
			      "a detach takes no --preset, and no --cachesettings but cleaner; "
			      "tune with lvwc lvchange first");
	free(settings);
	return rc;
}

static int detach(struct cli *cli)
{
	const char *form = cli_has(cli, "uncache") ? "--uncache" : "--splitcache";
	struct lvwc_change_options options;
	int rc = cli_refuse_group(cli, attach_options, form);

	if (cli_has(cli, "splitcache") && cli_has(cli, "uncache"))
		rc = cli_fail(cli, -EINVAL,
			      "--splitcache keeps the cachevol and --uncache removes it; give one "
			      "of them");
	if (rc == 0)
		rc = cli_refuse_group(cli, cli_cachevol_options, form);
	if (rc == 0)
		rc = check_detach_settings(cli);
	if (rc == 0)
		rc = cli_read_change_options(cli, &options);
	if (rc < 0)
		return rc;
	options.settings = NULL;
	return cli_run_change(cli, lvwc_detach, cli->args[0], &options);
}

static int run(struct cli *cli)
{
	int rc;

	if (detaches(cli))
		return detach(cli);
	if (!cli_has(cli, "type"))
		return cli_fail(cli, -EINVAL,
				"give --type writecache to attach a cache, or --splitcache or "
				"--uncache to detach one");
	rc = cli_check_new_cache(cli);
	return rc < 0 ? rc : cli_change_argument(cli, lvwc_attach);
}

static bool claims(struct cli *cli)
{
	if (cli_type_is_writecache(cli))
		return true;
	return detaches(cli) && (cli_has_own_option(cli) || cli_names_writecache(cli));
}

static void complete(struct cli *cli)
{
	if (detaches(cli))
		cli_complete_cached_volumes(cli);
	else
		cli_complete_volumes(cli);
}

const struct cli_command cli_command_lvconvert = {
	.name = "lvconvert",
	.summary = "attach or detach a write cache",
	.usage = CLI_USAGE("--type writecache --cachevol LV VG/LV",
			   "--type writecache --cachedevice PV [--cachesize SIZE] VG/LV",
			   "--splitcache|--uncache [--timeout TIME] VG/LV"),
	.options =
		CLI_GROUPS(attach_options, cli_cachevol_options, cli_settings_options,
			   detach_options, cli_timeout_options, cli_discard_options,
			   cli_commit_options, cli_plan_options, refused_options, cli_lvm_options),
	.min_args = 1,
	.max_args = 1,
	.complete = complete,
	.changes_state = true,
	.run = run,
	.claims = claims,
};
