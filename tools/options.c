/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The options that commands share. */
#include <string.h>

#include "dispatch.h"

const struct cli_option cli_basic_options[] = {
	{ .name = "quiet", .letter = 'q', .help = "print only warnings, errors and reports" },
	{ .name = "verbose", .letter = 'v', .help = "say what is being done" },
	{ .name = "debug", .letter = 'd', .help = "say it in more detail" },
	{ .name = "help", .letter = 'h', .synonym = "longhelp", .help = "show this text" },
	{ .name = "version", .help = "show the version" },
	{ 0 },
};

const struct cli_option cli_lvm_options[] = {
	{ .name = "yes", .letter = 'y', .help = "answer yes to every question" },
	{ .name = "devices",
	  .value = "PV,...",
	  .repeats = true,
	  .complete = cli_complete_files,
	  .help = "see only these devices or image files" },
	{ .name = "devicesfile", .value = "NAME", .help = "use this LVM devices file" },
	{ .name = "config", .value = "TEXT", .repeats = true, .help = "override lvm.conf" },
	{ .name = "commandprofile", .value = "NAME", .help = "override lvm.conf with a profile" },
	{ .name = "profile", .value = "NAME", .help = "the same as --commandprofile" },
	{ .name = "nohints", .help = "have lvm look at every device for PVs" },
	{ .name = "driverloaded", .value = "y|n", .help = "with n, keep away from device-mapper" },
	{ .name = "nolocking", .refusal = "metadata is only read and changed under its lock" },
	{ .name = "lockopt", .value = "TEXT", .refusal = "shared volume groups are not supported" },
	{ .name = "journal", .value = "TEXT", .refusal = "lvwc does not write to the journal" },
	{ 0 },
};

static const struct {
	const char *name;
	enum lvwc_option option;
} context_options[] = {
	{ "devices", LVWC_OPTION_DEVICES },
	{ "devicesfile", LVWC_OPTION_DEVICESFILE },
	{ "config", LVWC_OPTION_CONFIG },
	{ "commandprofile", LVWC_OPTION_COMMANDPROFILE },
	{ "profile", LVWC_OPTION_COMMANDPROFILE },
	{ "nohints", LVWC_OPTION_NOHINTS },
	{ "driverloaded", LVWC_OPTION_DRIVERLOADED },
	{ "autobackup", LVWC_OPTION_AUTOBACKUP },
	{ "noudevsync", LVWC_OPTION_NOUDEVSYNC },
};

int cli_configure_context(struct cli *cli)
{
	for (const struct cli_given *given = cli->given; given < cli->given + cli->given_count;
	     given++)
		for (size_t i = 0; i < CLI_COUNT(context_options); i++) {
			int rc = 0;

			if (strcmp(given->option->name, context_options[i].name) == 0)
				rc = lvwc_ctx_set_option(cli->ctx, context_options[i].option,
							 given->value);
			if (rc < 0)
				return rc;
		}
	return 0;
}
