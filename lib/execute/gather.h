/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Adds a wanted fact to the snapshot. Gives LVWC_LOOK_AGAIN if it had to unlock the VG. */
#pragma once

#include "execute/job.h"

int lvwc_gather(struct lvwc_job *job, const struct lvwc_wanted_fact *wanted);
