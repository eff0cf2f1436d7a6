/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Takes a status reading of the arguments, some of which may have no running cache. */
#pragma once

#include "cli/cli.h"

/* The caches of LVM's and then the others. NULL past the last. */
const struct lvwc_cache_status *cli_any_cache(const struct lvwc_status *status, size_t index);

/* Gives 0 for a whole reading. For one of only some arguments, it names the rest and gives 5. */
int cli_read_status(struct cli *cli, const struct lvwc_status_options *options,
		    struct lvwc_status **out);
