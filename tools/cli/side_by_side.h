/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes one change to many caches. Those before different disks get a process each. */
#pragma once

#include "cli/change.h"

struct cli_caches {
	struct cli *cli;
	struct cli_lane *lanes; /* one for each disk; NULL without a cache */
};

/* Adds the caches that one argument stands for, with cli_add_cache(). */
typedef int (*cli_find_fn)(struct cli_caches *caches, const char *argument);
void cli_add_cache(struct cli_caches *caches, const char *volume, dev_t disk);

int cli_change_caches(const struct cli_caches *caches, lvwc_change_fn change,
		      const struct lvwc_change_options *options);
/* One argument that names one volume is changed as by cli_run_change(). */
int cli_change_side_by_side(struct cli *cli, cli_find_fn find, lvwc_change_fn change,
			    const struct lvwc_change_options *options);
