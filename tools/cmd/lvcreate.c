/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cmd/commands.h"

#include <stdlib.h>
#include <string.h>

#include "cli/change.h"

static const struct cli_option own_options[] = {
	{ .name = "type", .value = "writecache", .help = "required" },
	{ .name = "name",
	  .letter = 'n',
	  .value = "LV",
	  .help = "the new volume's name; by default lvolN" },
	{ .name = "metadataprofile",
	  .synonym = "profile",
	  .value = "NAME",
	  .help = "take the settings from this LVM profile" },
	{ .name = "cache", .letter = 'H', .refusal = CLI_FOR_DM_CACHE },
	{ .name = "chunksize", .letter = 'c', .value = "SIZE", .refusal = CLI_FOR_DM_CACHE },
	{ .name = "mirrors",
	  .letter = 'm',
	  .value = "N",
	  .refusal = "make the RAID volume with lvm, then attach with lvwc lvconvert" },
	{ 0 },
};

/* Stock lvcreate makes the origin, and gets these as they are. */
static const struct cli_option origin_options[] = {
	{ .name = "size", .letter = 'L', .value = "SIZE", .help = "the new volume's size" },
	{ .name = "extents",
	  .letter = 'l',
	  .value = "N[%FREE]",
	  .help = "its size in extents, or as a share" },
	{ .name = "stripes", .letter = 'i', .value = "N", .help = "stripe it over this many PVs" },
	{ .name = "stripesize", .letter = 'I', .value = "SIZE", .help = "the size of each stripe" },
	{ .name = "activate",
	  .synonym = "available",
	  .letter = 'a',
	  .value = "y|n|ay",
	  .help = "whether to activate it" },
	{ .name = "addtag", .value = "TAG", .repeats = true, .help = "give it a tag" },
	{ .name = "alloc",
	  .value = "contiguous|cling|cling_by_tags|normal|anywhere|inherit",
	  .help = "LVM's policy for placing new extents" },
	{ .name = "contiguous",
	  .letter = 'C',
	  .value = "y|n",
	  .help = "whether its extents must be adjacent" },
	{ .name = "permission",
	  .letter = 'p',
	  .value = "rw|r",
	  .help = "whether it can be written" },
	{ .name = "readahead",
	  .letter = 'r',
	  .value = "N",
	  .help = "sectors to read ahead, or auto or none" },
	{ .name = "zero",
	  .letter = 'Z',
	  .value = "y|n",
	  .help = "whether to zero its first 4 KiB" },
	{ .name = "wipesignatures",
	  .letter = 'W',
	  .value = "y|n",
	  .help = "whether to wipe signatures on it" },
	{ .name = "setactivationskip",
	  .letter = 'k',
	  .value = "y|n",
	  .help = "whether activation passes over it" },
	{ .name = "ignoreactivationskip", .letter = 'K', .help = "activate it despite that flag" },
	{ .name = "setautoactivation", .value = "y|n", .help = "whether it is activated at boot" },
	{ .name = "persistent",
	  .letter = 'M',
	  .value = "y|n",
	  .help = "whether its device number is fixed" },
	{ .name = "major", .letter = 'j', .value = "N", .help = "that number's major part" },
	{ .name = "minor", .value = "N", .help = "that number's minor part" },
	{ .name = "monitor", .value = "y|n", .help = "whether dmeventd watches it" },
	{ .name = "ignoremonitoring", .help = "keep away from dmeventd" },
	{ .name = "nosync", .help = "skip a first synchronisation" },
	{ 0 },
};

static const char *const *lvcreate_args(struct cli *cli)
{
	struct cli_words args = { 0 };

	for (size_t i = 0; i < cli->given_count; i++)
		for (const struct cli_option *option = origin_options; option->name; option++) {
			if (option != cli->given[i].option)
				continue;
			cli_add_word(cli, &args, cli_format(cli, "--%s", option->name));
			if (cli->given[i].value)
				cli_add_word(cli, &args, cli->given[i].value);
		}
	for (size_t i = 1; i < cli->arg_count; i++)
		cli_add_word(cli, &args, cli->args[i]);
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
	int rc = cli_check_new_cache(cli);

	if (rc == 0 && cli_has(cli, "size") == cli_has(cli, "extents"))
		rc = cli_fail(cli, -EINVAL, "give the new volume's size with either -L or -l");
	if (rc == 0)
		rc = new_volume(cli, &volume);
	if (rc == 0)
		rc = cli_read_change_options(cli, &options);
	if (rc < 0)
		return rc;
	options.lvcreate_args = lvcreate_args(cli);
	return cli_run_change(cli, lvwc_create, volume, &options);
}

const struct cli_command cli_command_lvcreate = {
	.name = "lvcreate",
	.summary = "make a new volume with a write cache",
	.usage = CLI_USAGE("--type writecache -L SIZE [-n LV] --cachevol LV VG [PV...]",
			   "--type writecache -L SIZE [-n LV] --cachedevice PV VG [PV...]"),
	.options = CLI_GROUPS(own_options, origin_options, cli_cachevol_options,
			      cli_settings_options, cli_discard_options, cli_commit_options,
			      cli_plan_options, cli_lvm_options),
	.max_args = CLI_ANY_NUMBER,
	.changes_state = true,
	.run = run,
	.claims = cli_type_is_writecache,
};
