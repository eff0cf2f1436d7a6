/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cmd/commands.h"

#include <string.h>

#include "cli/parse.h"
#include "cli/side_by_side.h"

static const struct cli_option attach_options[] = {
	{ "type", 0, "writecache", .help = "attach a cache" },
	{ "metadataprofile", 0, "NAME", .help = "take the settings from this LVM profile" },
	{ 0 },
};

static const struct cli_option detach_options[] = {
	{ "splitcache", .help = "write back and detach; keep the cachevol" },
	{ "uncache", .help = "write back and detach; remove the cachevol" },
	{ 0 },
};

static const struct cli_option refused_options[] = {
	{ "background", 'b',
	  .refusal = "the exit code says whether the data is safe; use the shell's & or --timeout",
	  .on_link = CLI_LINK_TAKES },
	{ "cache", 'H', .refusal = CLI_FOR_DM_CACHE },
	{ "cachemetadataformat", 0, "N", .refusal = CLI_FOR_DM_CACHE },
	{ "chunksize", 'c', "SIZE", .refusal = CLI_FOR_DM_CACHE },
	{ "zero", 'Z', "y|n", .refusal = "a new cache is always zeroed" },
	{ 0 },
};

static bool detaches(const struct cli *cli)
{
	return cli_has(cli, "splitcache") || cli_has(cli, "uncache");
}

/* In stock lvm, cleaner=0 skips the drain. We always drain, because I/O goes on meanwhile. */
static int check_detach_settings(struct cli *cli)
{
	const char *settings;
	bool is_more;

	LVWC_TRY(cli_normal_settings(cli, &settings));
	is_more = settings[0] && strcmp(settings, "cleaner=1") != 0;
	if (strcmp(settings, "cleaner=default") == 0)
		cli_log(cli, LVWC_LOG_NOTICE,
			"cleaner=0 is not needed: I/O goes on during the drain");
	else if (is_more && cli->through_link && !cli_has(cli, "preset"))
		cli_log(cli, LVWC_LOG_WARNING, "%s has no effect on a detach", settings);
	else if (is_more || cli_has(cli, "preset"))
		return cli_fail(cli, -EINVAL,
				"a detach takes no --preset, and no --cachesettings but cleaner; "
				"tune with lvwc lvchange first");
	return 0;
}

static int refuse_with_detach(struct cli *cli, const struct cli_option *group)
{
	/* Stock lvm takes --alloc in every conversion. */
	for (; group->name; group++)
		if (cli_has(cli, group->name) &&
		    !(cli->through_link && strcmp(group->name, "alloc") == 0))
			return cli_fail(cli, -EINVAL, "--%s does not go with %s", group->name,
					cli_has(cli, "uncache") ? "--uncache" : "--splitcache");
	return 0;
}

static int add_cache(const struct lvwc_listed_volume *volume, void *caches)
{
	cli_add_cache(caches, volume->name, volume->disk);
	return 0;
}

static int find_caches(struct cli_caches *caches, const char *argument)
{
	return lvwc_caches_walk(caches->cli->ctx, argument, add_cache, caches);
}

static int detach(struct cli *cli)
{
	struct lvwc_change_options options;

	if (cli_has(cli, "splitcache") && cli_has(cli, "uncache"))
		return cli_fail(
			cli, -EINVAL,
			"--splitcache keeps the cachevol and --uncache removes it; give one "
			"of them");
	LVWC_TRY(refuse_with_detach(cli, attach_options));
	LVWC_TRY(refuse_with_detach(cli, cli_cachevol_options));
	LVWC_TRY(check_detach_settings(cli));
	LVWC_TRY(cli_read_change_options(cli, &options));
	options.settings = NULL;
	return cli_change_side_by_side(cli, find_caches, lvwc_detach, &options);
}

static int run(struct cli *cli)
{
	if (detaches(cli))
		return detach(cli);
	LVWC_TRY(cli_need_args(cli, 1, 1));
	if (!cli_has(cli, "type"))
		return cli_fail(cli, -EINVAL,
				"give --type writecache to attach a cache, or --splitcache or "
				"--uncache to detach one");
	if (cli_has(cli, "sorted"))
		return cli_fail(cli, -EINVAL,
				"--sorted goes with --splitcache or --uncache; for a cache that "
				"stays, see lvwc writeback");
	LVWC_TRY(cli_check_new_cache(cli));
	return cli_change_argument(cli, lvwc_attach);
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
	.usage = CLI_WORDS("--type writecache --cachevol LV VG/LV",
			   "--type writecache --cachedevice PV [--cachesize SIZE] VG/LV",
			   "--splitcache|--uncache [--timeout TIME] VOLUMES..."),
	.options = CLI_GROUPS(attach_options, cli_cachevol_options, cli_settings_options,
			      detach_options, cli_timeout_options, cli_sorted_options,
			      cli_discard_options, cli_commit_options, cli_plan_options,
			      refused_options, cli_lvm_options),
	.arg_count = CLI_ANY_NUMBER,
	.complete = complete,
	.changes_state = true,
	.run = run,
	.claims = claims,
};
