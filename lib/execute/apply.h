/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Takes one step. Gives 0, a negative errno, or LVWC_LOOK_AGAIN when the snapshot no longer holds.
 */
#pragma once

#include "execute/job.h"

int lvwc_apply(struct lvwc_job *job, const struct lvwc_step *step);
/* The released word for an action, as in JSON. */
const char *lvwc_action_word(enum lvwc_action action);
