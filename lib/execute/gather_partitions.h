/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The facts about our partitions, and about the room for a new one. */
#pragma once

#include "execute/job.h"

int lvwc_gather_partitions(struct lvwc_job *job);
int lvwc_gather_room(struct lvwc_job *job, const struct lvwc_wanted_fact *wanted);
