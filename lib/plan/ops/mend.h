/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The part of a replace that mends a mirrored cachevol. In a VG that lacks a PV, lvm allocates only
 * for a repair, so a lost leg is rebuilt in place, and the rest of the replace comes after that.
 */
#pragma once

#include "plan/round.h"

/* Plans nothing for a cachevol that is whole, or that can simply be made anew. */
int lvwc_plan_mending(struct lvwc_round *round);
