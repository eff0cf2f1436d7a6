/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns the facts about a volume and its measured load into advice. */
#pragma once

#include "advise/subject.h"

/* Adds one slice, which is a difference of two readings. `status` is NULL without a cache. */
void lvwc_load_add_slice(struct lvwc_load *load, const struct lvwc_activity *before,
			 const struct lvwc_activity *after, const struct lvwc_status_line *status);
/* Fills in the figures and the advice from the subject and the load. */
void lvwc_advice_decide(struct lvwc_advice *advice);
