/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Adds a fact that a planner wants to the snapshot. Gives LVWC_LOOK_AGAIN if that let go of the
 * lock. */
#pragma once

#include "execute/job.h"

int lvwc_gather(struct lvwc_job *job, const struct lvwc_wanted_fact *wanted);
