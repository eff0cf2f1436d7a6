/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writing back what is cached, and going on caching. Its snapshot has no metadata. */
#pragma once

#include "plan/round.h"

int lvwc_plan_flush(struct lvwc_round *round);
/* Follows a flush that had to stop the caching. */
int lvwc_plan_cache_again(struct lvwc_round *round);
