/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Proves that the devices of a failed instance take writes again, before a new one hides the error.
 */
#pragma once

#include "execute/job.h"

int lvwc_prove_repair(struct lvwc_job *job, const struct lvwc_step *step);
