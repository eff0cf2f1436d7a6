/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Gives back the partitions that no cache uses, whether or not their volume and its VG exist. */
#pragma once

#include "plan/round.h"

int lvwc_plan_release_partitions(struct lvwc_round *round);
