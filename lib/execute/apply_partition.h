/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The steps of a release. No lock spans them, so each checks again what it relies on. */
#pragma once

#include "execute/job.h"

/* Opens the partition's volume group, and refuses one that may not be changed. */
int lvwc_open_surveyed_vg(struct lvwc_ctx *ctx, const struct lvwc_surveyed *at, bool writes,
			  struct lvwc_vg **vg);

/* Runs a whole detach, which is a dry run if the job is, and lists its steps as the job's. */
int lvwc_apply_discard_cache(struct lvwc_job *job, const struct lvwc_step *step);
int lvwc_apply_remove_cachevol(struct lvwc_job *job, const struct lvwc_step *step);
int lvwc_apply_check_pv(struct lvwc_job *job, const struct lvwc_step *step);
int lvwc_apply_drop_pv(struct lvwc_job *job, const struct lvwc_step *step);
