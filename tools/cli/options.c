/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/options.h"

#include "cli/complete.h"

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

const struct cli_option cli_json_options[] = {
	{ .name = "json", .help = "print JSON" },
	{ 0 },
};
