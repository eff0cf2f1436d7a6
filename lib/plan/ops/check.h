/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reading a cache without changing it: to check it, or for the ranges that only it has or had. */
#pragma once

#include "plan/round.h"

int lvwc_plan_check(struct lvwc_round *round);
int lvwc_plan_files(struct lvwc_round *round);
int lvwc_plan_lost_files(struct lvwc_round *round);
/* Refuses a cache that is changing or out of reach. `instead` is the command for an active one. */
int lvwc_check_cache_at_rest(struct lvwc_round *round, const char *instead);
