/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The end of an evacuation: takes a device's unused PVs and partitions off it. */
#pragma once

#include "plan/round.h"

/* In a test, the caches that are still on the device count as moved. */
int lvwc_plan_free_device(struct lvwc_round *round);
