/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs an operation that changes a cache, and prints its plan. */
#pragma once

#include "cli/options.h"

typedef int (*cli_change_fn)(struct lvwc_ctx *ctx, const char *volume,
			     const struct lvwc_change_options *options, struct lvwc_plan **plan);

/* Prints the outcome and, under --test, what it costs, the steps and the table. */
void cli_print_plan(struct cli *cli, const struct lvwc_plan *plan);
/* Prints the JSON of a command that made several plans. */
void cli_print_plans(struct cli *cli, const struct cli_words *plans, bool changed);
/* Prints the plan as the options ask, if there is one, and frees it. */
void cli_show_plan(struct cli *cli, struct lvwc_plan *plan);
/* Changes one volume. A command's run function can return the result as it is. */
int cli_run_change(struct cli *cli, cli_change_fn change, const char *volume,
		   const struct lvwc_change_options *options);
/* Changes the volume in the first argument, with the options as they were given. */
int cli_change_argument(struct cli *cli, cli_change_fn change);
/* Tells whether any volume that the arguments and --select stand for has a writecache. */
bool cli_names_writecache(struct cli *cli);
