/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * For --test: makes the snapshot show what a step would leave, without taking it. The planner then
 * goes on from there, as it would from a new snapshot, so a dry run has no plans of its own.
 */
#pragma once

#include "plan/request.h"
#include "plan/snapshot.h"
#include "plan/step.h"

int lvwc_foresee(struct lvwc_snapshot *snapshot, const struct lvwc_request *request,
		 const struct lvwc_step *step);
