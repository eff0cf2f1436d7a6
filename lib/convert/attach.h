/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The parts of an attach that create and replace share. */
#pragma once

#include "convert/job.h"
#include "device/findings.h"

int lvwc_plan_attach(struct lvwc_job *job);
/* The settings that a new cache starts with. */
int lvwc_initial_settings(struct lvwc_job *job, struct lvwc_settings *settings);
void lvwc_warn_of_portability(struct lvwc_job *job, const struct lvwc_settings *settings);
void lvwc_warn_of_signatures(struct lvwc_job *job, const struct lvwc_cachevol *cachevol,
			     const struct lvwc_contents *contents);
/* Wipes, erases and, with a kernel, maps a checked cachevol as stack->cachevol. */
int lvwc_plan_prepare_cachevol(struct lvwc_job *job, const struct lvwc_cachevol *cachevol,
			       const struct lvwc_contents *contents,
			       const struct lvwc_stack *stack);
/* Proves that the kernel takes the table, on a device of its own that never runs. */
struct lvwc_step *lvwc_add_trial(struct lvwc_job *job, const struct lvwc_cachevol *cachevol,
				 const struct lvwc_stack *stack);
/* That, if there is a kernel, and unmaps the cachevol again. */
void lvwc_plan_trial(struct lvwc_job *job, const struct lvwc_cachevol *cachevol,
		     const struct lvwc_stack *stack);
/* Says what the job leads to. */
void lvwc_expect_cached(struct lvwc_job *job, const struct lvwc_cachevol *cachevol,
			const struct lvwc_settings *settings);
/* For a volume that has the right cachevol: applies the job's settings, and finishes up. */
int lvwc_plan_keep_cachevol(struct lvwc_job *job);
