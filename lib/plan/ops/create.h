/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A new cached volume: lvm makes the volume, and the rest is an attach. */
#pragma once

#include "plan/round.h"

int lvwc_plan_create(struct lvwc_round *round);
