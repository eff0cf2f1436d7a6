/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How long the steps of a dry run would take, and how long they would hold I/O. */
#pragma once

#include "execute/job.h"

/* Adds a step to the result's estimates, before it is foreseen. What fails makes them unknown. */
void lvwc_estimate_step(struct lvwc_job *job, const struct lvwc_step *step);
