/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cmd/commands.h"

#include <string.h>
#include <strings.h>

#include "cli/change_many.h"
#include "cli/link.h"

#define FOR_LVM "use lvm lvchange for that, which works on cached volumes too"
#define CHANGED_BY_LVM .refusal = FOR_LVM, .on_link = CLI_LINK_PASSES_ON

static const struct cli_option own_options[] = {
	{ "activate", 'a', "y|n|ay", .help = "activate or deactivate", .synonym = "available" },
	{ "refresh", .help = "reload from the metadata, clearing an error" },
	{ "ignoreactivationskip", 'K', .help = "activate despite the skip flag" },
	{ "select", 'S', "CRITERIA", .help = "only the volumes that match; see lvmreport(7)",
	  .repeats = true },
	{ 0 },
};

static const struct cli_option refused_options[] = {
	{ "activationmode", 0, "MODE", .refusal = FOR_LVM },
	{ "addtag", 0, "TAG", CHANGED_BY_LVM, .repeats = true },
	{ "alloc", 0, "POLICY", CHANGED_BY_LVM },
	{ "compression", 0, "y|n", CHANGED_BY_LVM },
	{ "contiguous", 'C', "y|n", CHANGED_BY_LVM },
	{ "deduplication", 0, "y|n", CHANGED_BY_LVM },
	{ "deltag", 0, "TAG", CHANGED_BY_LVM, .repeats = true },
	{ "detachprofile", CHANGED_BY_LVM },
	{ "discards", 0, "MODE", CHANGED_BY_LVM },
	{ "errorwhenfull", 0, "y|n", CHANGED_BY_LVM },
	{ "ignorelockingfailure", .refusal = FOR_LVM },
	{ "ignoremonitoring", .refusal = FOR_LVM, .on_link = CLI_LINK_TAKES },
	{ "integritysettings", 0, "TEXT", CHANGED_BY_LVM, .repeats = true },
	{ "maxrecoveryrate", 0, "SIZE", CHANGED_BY_LVM },
	{ "metadataprofile", 0, "NAME", CHANGED_BY_LVM, .synonym = "profile" },
	{ "minrecoveryrate", 0, "SIZE", CHANGED_BY_LVM },
	{ "monitor", 0, "y|n", CHANGED_BY_LVM },
	{ "partial", 'P', .refusal = FOR_LVM },
	{ "permission", 'p', "rw|r", CHANGED_BY_LVM },
	{ "persistent", 'M', "y|n", CHANGED_BY_LVM },
	{ "poll", 0, "y|n", CHANGED_BY_LVM },
	{ "readahead", 'r', "N", CHANGED_BY_LVM },
	{ "readonly", .refusal = FOR_LVM },
	{ "resync", .refusal = FOR_LVM },
	{ "setactivationskip", 'k', "y|n", CHANGED_BY_LVM },
	{ "setautoactivation", 0, "y|n", CHANGED_BY_LVM },
	{ "sysinit", .refusal = FOR_LVM },
	{ "vdosettings", 0, "TEXT", CHANGED_BY_LVM, .repeats = true },
	{ "writebehind", 0, "N", CHANGED_BY_LVM },
	{ "writemostly", 0, "PV", CHANGED_BY_LVM, .repeats = true },
	{ "zero", 'Z', "y|n", CHANGED_BY_LVM },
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
		return cli_fail(cli, -EINVAL,
				"name a volume, a volume group, a @tag or a cache device");
	for (size_t i = 0; tunes(cli) && i < cli->arg_count; i++)
		if (cli->args[i][0] != '@' && strchr(cli->args[i], '='))
			return cli_fail(cli, -EINVAL,
					"\"%s\" is not a volume; put several settings in quotes",
					cli->args[i]);
	return 0;
}

static int tune(struct cli *cli)
{
	return cli_change_many(cli, true, NULL);
}

static int run(struct cli *cli)
{
	lvwc_change_fn activation = cli_has(cli, "refresh") ? lvwc_refresh : NULL;
	const bool is_automatic = activation_is(cli, CLI_WORDS("ay", "ya", "a"));
	const char *for_stock = cli_link_option(cli, CLI_LINK_PASSES_ON);

	LVWC_TRY(check_request(cli));
	if (for_stock && cli_has_own_option(cli))
		return cli_fail(cli, -EINVAL,
				"--%s is passed to lvm, so it does not go with lvwc's own options; "
				"run it as a separate command",
				for_stock);
	if (for_stock ||
	    (is_automatic && cli->through_link && tunes(cli) && !cli_has_own_option(cli)))
		return cli_share_with_stock(cli, "cachesettings", tune);
	if (is_automatic) {
		if (tunes(cli) || cli_has_own_option(cli))
			return cli_fail(cli, -EINVAL,
					"-aay is passed to lvm, so it does not go with lvwc's own "
					"options; run it as a separate command");
		return CLI_RUN_STOCK;
	}
	/* Old scripts add e or l, which make no difference in a local VG. */
	if (activation_is(cli, CLI_WORDS("y", "yes", "ey", "ye", "ly", "yl")))
		activation = lvwc_activate;
	else if (activation_is(cli, CLI_WORDS("n", "no", "en", "ne", "ln", "nl")))
		activation = lvwc_deactivate;
	else if (cli_has(cli, "activate"))
		return cli_fail(cli, -EINVAL, "--activate takes y, n or ay, not \"%s\"",
				cli_value(cli, "activate"));
	return cli_change_many(cli, tunes(cli), activation);
}

/* An activation with an option that we lack goes to stock lvm, which can activate a cache too. */
static bool claims(struct cli *cli)
{
	const bool lacks_option = cli->malformed || cli_link_option(cli, CLI_LINK_TAKES) ||
				  cli_link_option(cli, CLI_LINK_PASSES_ON);

	if (cli_has(cli, "preset"))
		return true;
	if (!tunes(cli) && (lacks_option || !(cli_has(cli, "activate") || cli_has(cli, "refresh"))))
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
	.usage = CLI_WORDS("--cachesettings 'KEY=VALUE ...' VOLUMES...", "--preset NAME VOLUMES...",
			   "-ay|-an|--refresh VOLUMES..."),
	.options =
		CLI_GROUPS(cli_settings_options, own_options, cli_timeout_options,
			   cli_commit_options, cli_plan_options, refused_options, cli_lvm_options),
	.arg_count = CLI_ANY_NUMBER,
	.complete = complete,
	.changes_state = true,
	.run = run,
	.claims = claims,
};
