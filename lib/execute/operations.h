/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The public operations: each names its planner, and hands it to the executor. */
#pragma once

#include "execute/job.h"

/* Makes a dry run of lvwc_replace() that counts, and adds to, what earlier ones would take. */
int lvwc_foresee_replace(struct lvwc_ctx *ctx, const char *volume,
			 const struct lvwc_change_options *options,
			 struct lvwc_foreseen_use *foreseen, struct lvwc_plan **plan);
