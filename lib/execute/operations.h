/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The public operations: each names its planner, and hands it to the executor. */
#pragma once

#include "execute/job.h"

/* Copies the caller's options and loads lvm.conf, whose global/test makes a test of any change. */
int lvwc_read_options(struct lvwc_ctx *ctx, const struct lvwc_change_options *given,
		      struct lvwc_change_options *out);
/* Runs it on a volume or a device. Hands over the plan, even after a failure; `plan` may be NULL.
 */
int lvwc_perform(struct lvwc_ctx *ctx, const struct lvwc_operation *operation, const char *name,
		 const struct lvwc_change_options *options, struct lvwc_plan **plan);

/* Makes a dry run of lvwc_replace() that counts, and adds to, what earlier ones would take. */
int lvwc_foresee_replace(struct lvwc_ctx *ctx, const char *volume,
			 const struct lvwc_change_options *options,
			 struct lvwc_foreseen_use *foreseen, struct lvwc_plan **plan);
