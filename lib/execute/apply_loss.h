/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The steps that keep account of what only a cache has. */
#pragma once

#include "execute/job.h"

int lvwc_apply_write_back(struct lvwc_job *job, const struct lvwc_step *step);
int lvwc_apply_record_loss(struct lvwc_job *job, const struct lvwc_step *step);
/* Fills in the operation's list of files. */
int lvwc_apply_list_ranges(struct lvwc_job *job, const struct lvwc_step *step);
/* Notes that the running volume's origin has all that was written before that time. */
void lvwc_job_note_flushed(struct lvwc_job *job, int64_t time);
