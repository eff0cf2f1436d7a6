/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A running cache that has lost a device beneath it: taking that back, or saying how to go on. */
#pragma once

#include "plan/round.h"

/* A linear or striped layer whose device runs on one that is lost, while all its PVs are there. */
struct lvwc_returned {
	const struct lvwc_lv *lv;
	const struct lvwc_pv *doubted; /* the first that may not be the device that was lost */
	const char *doubt;
	struct lvwc_returned *next;
};

/* Whether the LV, or one beneath it, is such a layer. */
bool lvwc_has_returned_part(const struct lvwc_snapshot *now, const struct lvwc_lv *lv);
/* Maps such layers anew. Refuses an operation that needs a side which is still out of reach. */
int lvwc_plan_returned_devices(struct lvwc_round *round);
/* Refuses, with the way out, if that side is out of reach as it is mapped now. */
int lvwc_check_in_reach(struct lvwc_round *round, enum lvwc_side side);
