/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Copying the dirty blocks of an inactive volume to its origin, without the kernel target. */
#pragma once

#include "plan/round.h"

int lvwc_plan_rescue(struct lvwc_round *round);
/* Does the same for a cache and an origin that no metadata describes. */
int lvwc_plan_rescue_devices(struct lvwc_round *round);
