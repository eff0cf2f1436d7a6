/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The groups of options that several commands have, and the rules between them. */
#pragma once

#include "cli/cli.h"

#define CLI_FOR_DM_CACHE "it is for dm-cache; use lvm for that"

extern const struct cli_option cli_lvm_options[];      /* --config, --devices, -y and the like */
extern const struct cli_option cli_json_options[];     /* --json for a report */
extern const struct cli_option cli_plan_options[];     /* --test, --json */
extern const struct cli_option cli_commit_options[];   /* --max-pause, --autobackup and the like */
extern const struct cli_option cli_cachevol_options[]; /* which cachevol, or where to make one */
extern const struct cli_option cli_settings_options[]; /* --cachesettings, --preset */
extern const struct cli_option cli_timeout_options[];
extern const struct cli_option cli_sorted_options[];
extern const struct cli_option cli_discard_options[];
extern const struct cli_option cli_other_cache_options[]; /* --cache, --origin, --start-sector */

/* Fills in the library's options from whichever of those were given. */
int cli_read_change_options(struct cli *cli, struct lvwc_change_options *options);
/* Checks that one volume is named, or else a cache by those options. */
int cli_read_other_cache(struct cli *cli, uint64_t *start_sector);
/* Checks --cachesettings, and returns them in their standard spelling. */
int cli_normal_settings(struct cli *cli, const char **settings);
/* Fails unless --type writecache and a cachevol or its devices were given. */
int cli_check_new_cache(struct cli *cli);
bool cli_type_is_writecache(struct cli *cli);
/* Tells whether the command line has an option or a field that stock lvm lacks. */
bool cli_has_own_option(struct cli *cli);
/* Joins every --select as lvm does. Returns NULL if there is none. */
const char *cli_selection(struct cli *cli);
