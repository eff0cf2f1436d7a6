/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * For --test: makes the snapshot show what a step would leave, without taking it. The planner then
 * goes on from there, as it would from a new snapshot, so a dry run needs no planner of its own.
 */
#pragma once

#include "execute/job.h"

int lvwc_foresee(struct lvwc_snapshot *snapshot, const struct lvwc_step *step);

/* In a series of dry runs, these show each one what those before it would have taken. */
int lvwc_foresee_earlier_use(struct lvwc_snapshot *snapshot, const struct lvwc_foreseen_use *use);
void lvwc_note_foreseen_use(struct lvwc_foreseen_use *use, const struct lvwc_snapshot *snapshot,
			    const struct lvwc_request *request, const struct lvwc_step *step);
