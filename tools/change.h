/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the commands that change a cache have in common. */
#ifndef LVWC_TOOLS_CHANGE_H
#define LVWC_TOOLS_CHANGE_H

#include "cli.h"

#define CLI_FOR_DM_CACHE "it is for dm-cache; use lvm for that"

typedef int (*cli_change_fn)(struct lvwc_ctx *ctx, const char *volume,
			     const struct lvwc_change_options *options, struct lvwc_plan **plan);

extern const struct cli_option cli_plan_options[];     /* --test, --json */
extern const struct cli_option cli_commit_options[];   /* --max-pause, --autobackup and the like */
extern const struct cli_option cli_cachevol_options[]; /* which cachevol, or where to make one */
extern const struct cli_option cli_settings_options[]; /* --cachesettings, --preset */
extern const struct cli_option cli_timeout_options[];
extern const struct cli_option cli_discard_options[];

/* Fills in whichever of those options were given. */
int cli_read_change_options(struct cli *cli, struct lvwc_change_options *options);
/* Refuses any option of the group, which does not go with `form`. */
int cli_refuse_group(struct cli *cli, const struct cli_option *group, const char *form);
/* Whether an option or a field was given that stock lvm lacks. */
bool cli_has_own_option(struct cli *cli);
/* Refuses unless --type writecache and a cachevol or its devices were given. */
int cli_check_new_cache(struct cli *cli);
bool cli_type_is_writecache(struct cli *cli);

/* For people: the outcome and, under --test, the steps and the table. */
void cli_print_plan(struct cli *cli, const struct lvwc_plan *plan);
/* Runs one operation on one volume and prints its plan. Gives what a command's run gives. */
int cli_run_change(struct cli *cli, cli_change_fn change, const char *volume,
		   const struct lvwc_change_options *options);
/* The same with the command's one argument and its options as given. */
int cli_run_plain_change(struct cli *cli, cli_change_fn change);

/* Every --select, joined as lvm joins them; or NULL. */
const char *cli_selection(struct cli *cli);
/* Whether any volume that the arguments and --select stand for has a writecache. */
bool cli_names_writecache(struct cli *cli);

#endif
