/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cmd/commands.h"

#include <stdlib.h>
#include <string.h>

static const struct cli_option own_options[] = {
	{ "type", 0, "writecache", .help = "required" },
	{ "name", 'n', "LV", .help = "the new volume's name; by default lvolN" },
	{ "metadataprofile", 0, "NAME", .help = "take the settings from this LVM profile",
	  .synonym = "profile" },
	{ "cache", 'H', .refusal = CLI_FOR_DM_CACHE },
	{ "chunksize", 'c', "SIZE", .refusal = CLI_FOR_DM_CACHE },
	{ "mirrors", 'm', "N",
	  .refusal = "make the RAID volume with lvm, then attach with lvwc lvconvert" },
	{ 0 },
};

/* Stock lvcreate makes the origin, and gets these as they are. */
static const struct cli_option origin_options[] = {
	{ "size", 'L', "SIZE", .help = "the new volume's size" },
	{ "extents", 'l', "N[%FREE]", .help = "its size in extents, or as a share" },
	{ "stripes", 'i', "N", .help = "stripe it over this many PVs" },
	{ "stripesize", 'I', "SIZE", .help = "the size of each stripe" },
	{ "activate", 'a', "y|n|ay", .help = "whether to activate it", .synonym = "available" },
	{ "addtag", 0, "TAG", .help = "give it a tag", .repeats = true },
	{ "alloc", 0, "contiguous|cling|cling_by_tags|normal|anywhere|inherit",
	  .help = "LVM's policy for placing new extents" },
	{ "contiguous", 'C', "y|n", .help = "whether its extents must be adjacent" },
	{ "permission", 'p', "rw|r", .help = "whether it can be written" },
	{ "readahead", 'r', "N", .help = "sectors to read ahead, or auto or none" },
	{ "zero", 'Z', "y|n", .help = "whether to zero its first 4 KiB" },
	{ "wipesignatures", 'W', "y|n", .help = "whether to wipe signatures on it" },
	{ "setactivationskip", 'k', "y|n", .help = "whether activation passes over it" },
	{ "ignoreactivationskip", 'K', .help = "activate it despite that flag" },
	{ "setautoactivation", 0, "y|n", .help = "whether it is activated at boot" },
	{ "persistent", 'M', "y|n", .help = "whether its device number is fixed" },
	{ "major", 'j', "N", .help = "that number's major part" },
	{ "minor", 0, "N", .help = "that number's minor part" },
	{ "monitor", 0, "y|n", .help = "whether dmeventd watches it" },
	{ "ignoremonitoring", .help = "keep away from dmeventd" },
	{ "nosync", .help = "skip a first synchronisation" },
	{ 0 },
};

static const char *const *lvcreate_args(struct cli *cli)
{
	struct cli_words args = { 0 };

	for (size_t i = 0; i < cli->given_count; i++)
		for (const struct cli_option *option = origin_options; option->name; option++)
			if (option == cli->given[i].option)
				cli_add_option(cli, &args, option->name, cli->given[i].value);
	if (cli->arg_count)
		cli_add_words(cli, &args, cli->args + 1);
	return args.items;
}

/* Returns "vg" for "vg", "vg/" or "/dev/vg". */
static const char *last_component(struct cli *cli, const char *path)
{
	char *copy = cli_format(cli, "%s", path);

	for (size_t length = strlen(copy); length && copy[length - 1] == '/';)
		copy[--length] = '\0';
	return basename(copy);
}

/* The VG is the first argument, or part of --name, or in the environment. */
static int new_volume(struct cli *cli, const char **volume)
{
	const char *name = cli_value(cli, "name");
	const char *slash = name ? strrchr(name, '/') : NULL;
	const char *vg = cli->args[0];

	if (vg && vg[0] != '/' && strchr(vg, '/') && strchr(vg, '/')[1])
		return cli_fail(cli, -EINVAL,
				"\"%s\" is not a volume group; name the new volume with -n", vg);
	if (vg)
		vg = last_component(cli, vg);
	if (slash) {
		const char *its_vg =
			last_component(cli, cli_format(cli, "%.*s", (int)(slash - name), name));

		if (vg && strcmp(vg, its_vg) != 0)
			return cli_fail(cli, -EINVAL, "--name %s is not in volume group %s", name,
					vg);
		vg = its_vg;
		name = slash + 1;
	}
	if (!vg)
		vg = getenv("LVM_VG_NAME");
	if (!vg || !vg[0])
		return cli_fail(cli, -EINVAL, "name the volume group for the new volume");
	if (name && !name[0])
		return cli_fail(cli, -EINVAL, "--name is empty");
	*volume = name ? cli_format(cli, "%s/%s", vg, name) : vg;
	return 0;
}

static int run(struct cli *cli)
{
	struct lvwc_change_options options;
	const char *volume = NULL;

	LVWC_TRY(cli_check_new_cache(cli));
	if (cli_has(cli, "size") == cli_has(cli, "extents"))
		return cli_fail(cli, -EINVAL, "give the new volume's size with either -L or -l");
	LVWC_TRY(new_volume(cli, &volume));
	LVWC_TRY(cli_read_change_options(cli, &options));
	options.lvcreate_args = lvcreate_args(cli);
	return cli_run_change(cli, lvwc_create, volume, &options);
}

const struct cli_command cli_command_lvcreate = {
	.name = "lvcreate",
	.summary = "make a new volume with a write cache",
	.usage = CLI_WORDS("--type writecache -L SIZE [-n LV] --cachevol LV VG [PV...]",
			   "--type writecache -L SIZE [-n LV] --cachedevice PV VG [PV...]"),
	.options = CLI_GROUPS(own_options, origin_options, cli_cachevol_options,
			      cli_settings_options, cli_discard_options, cli_commit_options,
			      cli_plan_options, cli_lvm_options),
	.arg_count = CLI_ANY_NUMBER,
	.changes_state = true,
	.run = run,
	.claims = cli_type_is_writecache,
};
