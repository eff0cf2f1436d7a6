/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Waiting for the kernel to rebuild a leg of the cachevol, with no lock held. */
#pragma once

#include "execute/job.h"

int lvwc_wait_for_legs(struct lvwc_job *job, const struct lvwc_step *step);
