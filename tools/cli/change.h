/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs an operation that changes a cache, and prints its plan. */
#pragma once

#include "cli/options.h"

/* What a command that makes several plans has done so far. */
struct cli_outcome {
	struct cli *cli;
	struct cli_words plans; /* as JSON */
	bool changed;
};

/* This is an lvwc_report_fn. It prints a plan and its failure, or keeps the plan for --json. */
void cli_report(void *data, struct lvwc_plan *plan, int result);
/* With --json, prints the plans that were kept. */
void cli_print_outcome(const struct cli_outcome *outcome);
/* Prints the plan as the options ask, if there is one, and frees it. */
void cli_show_plan(struct cli *cli, struct lvwc_plan *plan);
/* Changes one volume. A command's run function can return the result as it is. */
int cli_run_change(struct cli *cli, lvwc_change_fn change, const char *volume,
		   const struct lvwc_change_options *options);
/* Changes the volume in the first argument, with the options as they were given. */
int cli_change_argument(struct cli *cli, lvwc_change_fn change);
/* Tells whether any volume that the arguments and --select stand for has a writecache. */
bool cli_names_writecache(struct cli *cli);
