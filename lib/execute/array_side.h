/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The facts and the step for a volume that is a side of an md array. */
#pragma once

#include "execute/job.h"

void lvwc_gather_holding_array(struct lvwc_job *job);
int lvwc_gather_md_superblock(struct lvwc_job *job);

/* Does nothing to an origin that is no side. `path` is the one that the volume goes by. */
int lvwc_mark_stale_side(struct lvwc_job *job, struct lvwc_volume *origin, const char *path);
int lvwc_apply_mark_stale_side(struct lvwc_job *job, const struct lvwc_step *step);
