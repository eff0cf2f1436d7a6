/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cmd/commands.h"

#include <string.h>
#include <strings.h>

#include "cli/change_many.h"
#include "cli/complete.h"

#define FOR_LVM "use lvm lvchange for that, which works on cached volumes too"

static const struct cli_option own_options[] = {
	{ .name = "activate",
	  .synonym = "available",
	  .letter = 'a',
	  .value = "y|n|ay",
	  .help = "activate or deactivate" },
	{ .name = "refresh", .help = "reload from the metadata, clearing an error" },
	{ .name = "ignoreactivationskip", .letter = 'K', .help = "activate despite the skip flag" },
	{ .name = "select",
	  .letter = 'S',
	  .value = "CRITERIA",
	  .repeats = true,
	  .help = "only the volumes that match; see lvmreport(7)" },
	{ 0 },
};

static const struct cli_option refused_options[] = {
	{ .name = "activationmode", .value = "MODE", .refusal = FOR_LVM },
	{ .name = "addtag", .value = "TAG", .refusal = FOR_LVM },
	{ .name = "alloc", .value = "POLICY", .refusal = FOR_LVM },
	{ .name = "contiguous", .letter = 'C', .value = "y|n", .refusal = FOR_LVM },
	{ .name = "deltag", .value = "TAG", .refusal = FOR_LVM },
	{ .name = "detachprofile", .refusal = FOR_LVM },
	{ .name = "discards", .value = "MODE", .refusal = FOR_LVM },
	{ .name = "errorwhenfull", .value = "y|n", .refusal = FOR_LVM },
	{ .name = "ignorelockingfailure", .refusal = FOR_LVM },
	{ .name = "ignoremonitoring", .refusal = FOR_LVM },
	{ .name = "maxrecoveryrate", .value = "SIZE", .refusal = FOR_LVM },
	{ .name = "metadataprofile", .synonym = "profile", .value = "NAME", .refusal = FOR_LVM },
	{ .name = "minrecoveryrate", .value = "SIZE", .refusal = FOR_LVM },
	{ .name = "monitor", .value = "y|n", .refusal = FOR_LVM },
	{ .name = "partial", .letter = 'P', .refusal = FOR_LVM },
	{ .name = "permission", .letter = 'p', .value = "rw|r", .refusal = FOR_LVM },
	{ .name = "persistent", .letter = 'M', .value = "y|n", .refusal = FOR_LVM },
	{ .name = "poll", .value = "y|n", .refusal = FOR_LVM },
	{ .name = "readahead", .letter = 'r', .value = "N", .refusal = FOR_LVM },
	{ .name = "readonly", .refusal = FOR_LVM },
	{ .name = "resync", .refusal = FOR_LVM },
	{ .name = "setactivationskip", .letter = 'k', .value = "y|n", .refusal = FOR_LVM },
	{ .name = "setautoactivation", .value = "y|n", .refusal = FOR_LVM },
	{ .name = "sysinit", .refusal = FOR_LVM },
	{ .name = "zero", .letter = 'Z', .value = "y|n", .refusal = FOR_LVM },
	{ 0 },
};

static bool tunes(const struct cli *cli)
{
	return cli_has(cli, "cachesettings") || cli_has(cli, "preset");
}

static bool activation_is(const struct cli *cli, const char *const *spellings)
{
	const char *value = cli_value(cli, "activate");

	while (value && *spellings && strcasecmp(value, *spellings) != 0)
		spellings++;
	return value && *spellings;
}

static int check_request(struct cli *cli)
{
	if (!tunes(cli) && !cli_has(cli, "activate") && !cli_has(cli, "refresh"))
		return cli_fail(cli, -EINVAL,
				"give --cachesettings, --preset, -ay, -an or --refresh");
	if (cli_has(cli, "refresh") && (tunes(cli) || cli_has(cli, "activate")))
		return cli_fail(cli, -EINVAL, "--refresh does not go with other changes");
	if (!cli->arg_count && !cli_has(cli, "select"))
		return cli_fail(cli, -EINVAL, "name a volume, a volume group or a @tag");
	for (size_t i = 0; tunes(cli) && i < cli->arg_count; i++)
		if (cli->args[i][0] != '@' && strchr(cli->args[i], '='))
			return cli_fail(cli, -EINVAL,
					"\"%s\" is not a volume; put several settings in quotes",
					cli->args[i]);
	return 0;
}

static int run(struct cli *cli)
{
	cli_change_fn activation = cli_has(cli, "refresh") ? lvwc_refresh : NULL;
	int rc = check_request(cli);

	if (rc < 0)
		return rc;
	if (activation_is(cli, CLI_LIST(const char *, "ay", "ya", "a"))) {
		if (tunes(cli) || cli_has_own_option(cli))
			return cli_fail(cli, -EINVAL,
					"-aay is passed to lvm, so it does not go with lvwc's own "
					"options; run it as a separate command");
		return CLI_RUN_STOCK;
	}
	/* Old scripts add e or l, which make no difference in a local VG. */
	if (activation_is(cli, CLI_LIST(const char *, "y", "yes", "ey", "ye", "ly", "yl")))
		activation = lvwc_activate;
	else if (activation_is(cli, CLI_LIST(const char *, "n", "no", "en", "ne", "ln", "nl")))
		activation = lvwc_deactivate;
	else if (cli_has(cli, "activate"))
		return cli_fail(cli, -EINVAL, "--activate takes y, n or ay, not \"%s\"",
				cli_value(cli, "activate"));
	return cli_change_many(cli, tunes(cli), activation);
}

/* Stock lvm can activate a cached volume too, so it gets such a line if we lack an option. */
static bool claims(struct cli *cli)
{
	if (cli_has(cli, "preset"))
		return true;
	if (!tunes(cli) &&
	    (cli->malformed || !(cli_has(cli, "activate") || cli_has(cli, "refresh"))))
		return false;
	return cli_has_own_option(cli) || cli_names_writecache(cli);
}

static void complete(struct cli *cli)
{
	if (tunes(cli))
		cli_complete_cached_volumes(cli);
	else
		cli_complete_volumes(cli);
}

const struct cli_command cli_command_lvchange = {
	.name = "lvchange",
	.summary = "tune, activate or refresh cached volumes",
	.usage = CLI_USAGE("--cachesettings 'KEY=VALUE ...' VG/LV|VG|@TAG...",
			   "--preset NAME VG/LV|VG|@TAG...", "-ay|-an|--refresh VG/LV|VG|@TAG..."),
	.options =
		CLI_GROUPS(cli_settings_options, own_options, cli_timeout_options,
			   cli_commit_options, cli_plan_options, refused_options, cli_lvm_options),
	.max_args = CLI_ANY_NUMBER,
	.complete = complete,
	.changes_state = true,
	.run = run,
	.claims = claims,
};
