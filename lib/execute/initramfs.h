/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The facts about booting, and the step that rebuilds the initramfs. */
#pragma once

#include "execute/job.h"

/* The volume's device, or 0. One that a dry run only foresees has the major number 0. */
dev_t lvwc_real_device(const struct lvwc_snapshot *now);
/* Lets go of the lock if there are images to examine. */
int lvwc_gather_initramfs(struct lvwc_job *job, const struct lvwc_cachevol *cachevol);
int lvwc_rebuild_initramfs(struct lvwc_job *job, const struct lvwc_step *step);
