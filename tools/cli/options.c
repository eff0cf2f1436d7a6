/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/options.h"

#include <strings.h>

#include "cli/complete.h"
#include "cli/messages.h"
#include "cli/parse.h"

#define MOST_STRIPES 128
#define MOST_MIRRORS 7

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

const struct cli_option cli_lvm_options[] = {
	{ "yes", 'y', .help = "answer yes to every question" },
	{ "devices", 0, "PV,...", .help = "see only these devices or image files", .repeats = true,
	  .complete = cli_complete_files, CLI_FOR_CONTEXT(DEVICES) },
	{ "devicesfile", 0, "NAME", .help = "use this LVM devices file",
	  CLI_FOR_CONTEXT(DEVICESFILE) },
	{ "config", 0, "TEXT", .help = "override lvm.conf", .repeats = true,
	  CLI_FOR_CONTEXT(CONFIG) },
	{ "commandprofile", 0, "NAME", .help = "override lvm.conf with a profile",
	  CLI_FOR_CONTEXT(COMMANDPROFILE) },
	{ "profile", 0, "NAME", .help = "the same as --commandprofile",
	  CLI_FOR_CONTEXT(COMMANDPROFILE) },
	{ "nohints", .help = "have lvm look at every device for PVs", CLI_FOR_CONTEXT(NOHINTS) },
	{ "driverloaded", 0, "y|n", .help = "with n, keep away from device-mapper",
	  CLI_FOR_CONTEXT(DRIVERLOADED) },
	{ "nolocking", .refusal = "metadata is only read and changed under its lock",
	  .on_link = CLI_LINK_TAKES },
	{ "lockopt", 0, "TEXT", .refusal = "shared volume groups are not supported",
	  .on_link = CLI_LINK_TAKES },
	{ "journal", 0, "TEXT", .refusal = "lvwc does not write to the journal",
	  .on_link = CLI_LINK_TAKES },
	{ 0 },
};

const struct cli_option cli_json_options[] = {
	{ "json", .help = "print JSON" },
	{ "reportformat", 0, "basic|json|json_std", .help = "either JSON is the same as --json" },
	{ 0 },
};

const struct cli_option cli_plan_options[] = {
	{ "test", 't', .help = "print the plan and change nothing" },
	{ "json", .help = "print the plan and the outcome as JSON" },
	{ 0 },
};

const struct cli_option cli_commit_options[] = {
	{ "max-pause", 0, "TIME", .help = "refuse to suspend the volume for longer" },
	{ "force", 'f', .help = "override a refusal; never drops readable data" },
	{ "autobackup", 'A', "y|n", .help = "with n, keep no backup of the metadata",
	  CLI_FOR_CONTEXT(AUTOBACKUP) },
	{ "noudevsync", .help = "do not wait for udev", CLI_FOR_CONTEXT(NOUDEVSYNC) },
	{ "reportformat", 0, "FORMAT", .refusal = "use --json", .on_link = CLI_LINK_TAKES },
	{ 0 },
};

const struct cli_option cli_cachevol_options[] = {
	{ "cachevol", 0, "LV", .help = "use this volume as the cache",
	  .complete = cli_complete_volumes },
	{ "cachedevice", 0, "PV|@TAG", .help = "make the cachevol on this device", .repeats = true,
	  .complete = cli_complete_files },
	{ "cachesize", 0, "SIZE", .help = "its size; by default the devices' whole size" },
	{ "partition", .help = "cut a partition of that size from the device" },
	{ "cachestripes", 0, "N", .help = "stripe it over this many of the devices" },
	{ "cachemirrors", 0, "N", .help = "keep N more copies, each on a device of its own" },
	{ "alloc", 0, "contiguous|cling|cling_by_tags|normal|anywhere|inherit",
	  .help = "LVM's policy for placing new extents" },
	{ "cachepool", 0, "LV", .refusal = "a writecache takes --cachevol" },
	{ 0 },
};

const struct cli_option cli_settings_options[] = {
	{ "cachesettings", 0, "'KEY=VALUE ...'", .help = "tune the cache; \"help\" lists the keys",
	  .repeats = true, .complete = cli_complete_settings, .list = list_settings },
	{ "preset", 0, "NAME", .help = "settings for a workload; \"help\" lists them",
	  .complete = cli_complete_presets, .list = list_presets },
	{ "cachemode", 0, "MODE", .refusal = "a writecache always writes back" },
	{ "cachepolicy", 0, "NAME", .refusal = CLI_FOR_DM_CACHE },
	{ 0 },
};

const struct cli_option cli_timeout_options[] = {
	{ "timeout", 0, "TIME", .help = "stop waiting for writeback after this long" },
	{ 0 },
};

const struct cli_option cli_sorted_options[] = {
	{ "sorted", .help = "write back in order, for a rotating origin" },
	{ 0 },
};

const struct cli_option cli_discard_options[] = {
	{ "discard-cached-writes", .help = "LOSE cached data instead of writing it back",
	  .in_full = true },
	{ 0 },
};

const struct cli_option cli_other_cache_options[] = {
	{ "cache", 0, "DEVICE", .help = "a cache that LVM did not make, or an image of it",
	  .complete = cli_complete_files },
	{ "origin", 0, "DEVICE", .help = "the device or file that it was caching",
	  .complete = cli_complete_files },
	{ "start-sector", 0, "N", .help = "the start_sector of its table, if that had one" },
	{ 0 },
};

int cli_read_other_cache(struct cli *cli, uint64_t *start_sector)
{
	if (!cli_first_given(cli, CLI_WORDS("cache", "origin", "start-sector")))
		return cli_need_args(cli, 1, 1);
	if (cli->arg_count || !cli_has(cli, "cache") || cli_has(cli, "devices"))
		return cli_fail(cli, -EINVAL,
				"name either a volume of LVM's, as VG/LV, or a cache that LVM did "
				"not make, with --cache and --origin");
	return cli_number(cli, "start-sector", 0, INT64_MAX / LVWC_SECTOR, start_sector);
}

const char *cli_selection(struct cli *cli)
{
	const char *joined = NULL;

	for (const char *const *text = cli_values(cli, "select"); text && *text; text++)
		joined = joined ? cli_format(cli, "(%s) && (%s)", joined, *text) : *text;
	return joined;
}

bool cli_has_own_option(struct cli *cli)
{
	return cli_first_given(cli, CLI_WORDS("json", "preset", "timeout", "max-pause",
					      "cachestripes", "cachemirrors",
					      "discard-cached-writes", "sorted", "partition")) ||
	       (cli_has(cli, "select") && lvwc_report_mentions_field(cli_selection(cli)));
}

int cli_normal_settings(struct cli *cli, const char **settings)
{
	char *text;

	LVWC_TRY(lvwc_settings_normalize(cli->ctx, cli_values(cli, "cachesettings"), &text));
	*settings = cli_own(cli, text);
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

int cli_read_change_options(struct cli *cli, struct lvwc_change_options *options)
{
	const char *for_new_cachevol =
		cli_first_given(cli, CLI_WORDS("cachedevice", "cachesize", "cachestripes",
					       "cachemirrors", "partition"));
	uint64_t stripes = 0;
	uint64_t mirrors = 0;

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
		.cachevol = cli_value(cli, "cachevol"),
		.cachedevices = cli_values(cli, "cachedevice"),
		.alloc = cli_value(cli, "alloc"),
		.sorted = cli_has(cli, "sorted"),
		.partition = cli_has(cli, "partition"),
		.interactive = cli_asks_a_person(cli),
	};
	LVWC_TRY(cli_duration(cli, "timeout", &options->timeout_ms));
	LVWC_TRY(cli_duration(cli, "max-pause", &options->max_pause_ms));
	if (cli_has(cli, "max-pause") && options->max_pause_ms == 0)
		return cli_fail(cli, -EINVAL,
				"--max-pause must be at least 1ms: every table reload suspends the "
				"volume for a moment");
	LVWC_TRY(cli_size(cli, "cachesize", &options->cachesize));
	LVWC_TRY(cli_number(cli, "cachestripes", 1, MOST_STRIPES, &stripes));
	options->cachestripes = (unsigned)stripes;
	LVWC_TRY(cli_number(cli, "cachemirrors", 0, MOST_MIRRORS, &mirrors));
	options->cachelegs = cli_has(cli, "cachemirrors") ? (size_t)mirrors + 1 : 0;
	if (cli_has(cli, "cachesize") && options->cachesize == 0)
		return cli_fail(cli, -EINVAL, "--cachesize must be more than 0");
	if (options->cachevol && for_new_cachevol)
		return cli_fail(cli, -EINVAL,
				"--%s is for making a cachevol, and --cachevol names one that "
				"exists; give one of them",
				for_new_cachevol);
	return 0;
}
