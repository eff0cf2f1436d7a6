/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/change_options.h"

#include <strings.h>

#include "cli/complete.h"

#define MOST_STRIPES 128

static int print_preset(const struct lvwc_preset *preset, void *data)
{
	printf("%-22s %s\n", preset->name, preset->settings);
	if (preset->summary[0])
		printf("    %s\n", preset->summary);
	if (cli_has(data, "verbose"))
		printf("    %s\n", preset->path);
	return 0;
}

static int list_presets(struct cli *cli)
{
	return lvwc_presets_walk(cli->ctx, print_preset, cli);
}

static int list_settings(struct cli *cli)
{
	(void)cli;
	for (size_t i = 0; lvwc_setting_name(i); i++)
		printf("%-22s %s\n    %s\n", lvwc_setting_name(i), lvwc_setting_range(i).text,
		       lvwc_setting_help(i));
	return 0;
}

const struct cli_option cli_plan_options[] = {
	{ .name = "test", .letter = 't', .help = "print the plan and change nothing" },
	{ .name = "json", .help = "print the plan and the outcome as JSON" },
	{ 0 },
};

const struct cli_option cli_commit_options[] = {
	{ .name = "max-pause", .value = "TIME", .help = "refuse to suspend the volume for longer" },
	{ .name = "force", .letter = 'f', .help = "override a refusal; never drops readable data" },
	{ .name = "autobackup",
	  .letter = 'A',
	  .value = "y|n",
	  .help = "with n, keep no backup of the metadata" },
	{ .name = "noudevsync", .help = "do not wait for udev" },
	{ .name = "reportformat", .value = "FORMAT", .refusal = "use --json" },
	{ 0 },
};

const struct cli_option cli_cachevol_options[] = {
	{ .name = "cachevol",
	  .value = "LV",
	  .complete = cli_complete_volumes,
	  .help = "use this volume as the cache" },
	{ .name = "cachedevice",
	  .value = "PV|@TAG",
	  .repeats = true,
	  .complete = cli_complete_files,
	  .help = "make the cachevol on this device" },
	{ .name = "cachesize",
	  .value = "SIZE",
	  .help = "its size; by default the devices' whole size" },
	{ .name = "cachestripes", .value = "N", .help = "stripe it over this many of the devices" },
	{ .name = "alloc",
	  .value = "contiguous|cling|cling_by_tags|normal|anywhere|inherit",
	  .help = "LVM's policy for placing new extents" },
	{ .name = "cachepool", .value = "LV", .refusal = "a writecache takes --cachevol" },
	{ 0 },
};

const struct cli_option cli_settings_options[] = {
	{ .name = "cachesettings",
	  .value = "'KEY=VALUE ...'",
	  .repeats = true,
	  .complete = cli_complete_settings,
	  .list = list_settings,
	  .help = "tune the cache; \"help\" lists the keys" },
	{ .name = "preset",
	  .value = "NAME",
	  .complete = cli_complete_presets,
	  .list = list_presets,
	  .help = "settings for a workload; \"help\" lists them" },
	{ .name = "cachemode", .value = "MODE", .refusal = "a writecache always writes back" },
	{ .name = "cachepolicy", .value = "NAME", .refusal = CLI_FOR_DM_CACHE },
	{ 0 },
};

const struct cli_option cli_timeout_options[] = {
	{ .name = "timeout",
	  .value = "TIME",
	  .help = "stop waiting for writeback after this long" },
	{ 0 },
};

const struct cli_option cli_discard_options[] = {
	{ .name = "discard-cached-writes",
	  .in_full = true,
	  .help = "LOSE cached data instead of writing it back" },
	{ 0 },
};

const char *cli_selection(struct cli *cli)
{
	const char *joined = NULL;

	for (const char *const *text = cli_values(cli, "select"); text && *text; text++)
		joined = joined ? cli_format(cli, "(%s) && (%s)", joined, *text) : *text;
	return joined;
}

bool cli_has_own_option(struct cli *cli)
{
	static const char *const own[] = { "json",      "preset",       "timeout",
					   "max-pause", "cachestripes", "discard-cached-writes" };

	for (size_t i = 0; i < CLI_COUNT(own); i++)
		if (cli_has(cli, own[i]))
			return true;
	return cli_has(cli, "select") && lvwc_report_mentions_field(cli_selection(cli));
}

int cli_refuse_group(struct cli *cli, const struct cli_option *group, const char *form)
{
	for (; group->name; group++)
		if (cli_has(cli, group->name))
			return cli_fail(cli, -EINVAL, "--%s does not go with %s", group->name,
					form);
	return 0;
}

bool cli_type_is_writecache(struct cli *cli)
{
	const char *type = cli_value(cli, "type");

	return type && strcasecmp(type, "writecache") == 0;
}

int cli_check_new_cache(struct cli *cli)
{
	if (!cli_type_is_writecache(cli))
		return cli_fail(cli, -EINVAL,
				"lvwc %s needs --type writecache; for any other type use lvm %s",
				cli->command->name, cli->command->name);
	if (!cli_has(cli, "cachevol") && !cli_has(cli, "cachedevice"))
		return cli_fail(cli, -EINVAL,
				"name the cache with --cachevol LV or --cachedevice PV");
	return 0;
}

static int read_cachevol_options(struct cli *cli, struct lvwc_change_options *options)
{
	static const char *const for_a_new_one[] = { "cachedevice", "cachesize", "cachestripes" };
	uint64_t stripes = 0;
	int rc = cli_size(cli, "cachesize", &options->cachesize);

	if (rc == 0)
		rc = cli_number(cli, "cachestripes", 1, MOST_STRIPES, &stripes);
	if (rc < 0)
		return rc;
	if (cli_has(cli, "cachesize") && options->cachesize == 0)
		return cli_fail(cli, -EINVAL, "--cachesize must be more than 0");
	options->cachestripes = (unsigned)stripes;
	options->cachevol = cli_value(cli, "cachevol");
	options->cachedevices = cli_values(cli, "cachedevice");
	options->alloc = cli_value(cli, "alloc");

	for (size_t i = 0; options->cachevol && i < CLI_COUNT(for_a_new_one); i++)
		if (cli_has(cli, for_a_new_one[i]))
			return cli_fail(cli, -EINVAL,
					"--%s is for making a cachevol, and --cachevol names one "
					"that exists; give one of them",
					for_a_new_one[i]);
	return 0;
}

int cli_read_change_options(struct cli *cli, struct lvwc_change_options *options)
{
	int rc;

	*options = (struct lvwc_change_options){
		.struct_size = sizeof(*options),
		.test = cli_has(cli, "test"),
		.force = cli_has(cli, "force"),
		.discard_cached_writes = cli_has(cli, "discard-cached-writes"),
		.remove_cachevol = cli_has(cli, "uncache"),
		.keep_cachevol = cli_has(cli, "keep-cachevol"),
		.ignore_skip = cli_has(cli, "ignoreactivationskip"),
		.preset = cli_value(cli, "preset"),
		.settings = cli_values(cli, "cachesettings"),
		.metadata_profile = cli_value(cli, "metadataprofile"),
	};
	rc = cli_duration(cli, "timeout", &options->timeout_ms);
	if (rc == 0)
		rc = cli_duration(cli, "max-pause", &options->max_pause_ms);
	if (rc == 0 && cli_has(cli, "max-pause") && options->max_pause_ms == 0)
		rc = cli_fail(cli, -EINVAL,
			      "--max-pause must be at least 1ms: every table reload suspends the "
			      "volume for a moment");
	return rc < 0 ? rc : read_cachevol_options(cli, options);
}
