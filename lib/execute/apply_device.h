/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Takes a step on a device-mapper device, with the results of lvwc_apply(). */
#pragma once

#include "execute/job.h"

int lvwc_apply_to_device(struct lvwc_job *job, const struct lvwc_step *step);
/* Earlier steps of the round have changed the kernel, so this asks it again. */
int lvwc_need_device(struct lvwc_job *job, const char *uuid, struct lvwc_dm_device *out);
