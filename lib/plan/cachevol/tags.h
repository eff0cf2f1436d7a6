/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The LVs that we make and remove through lvm, and the tags that let a second run find them. */
#pragma once

#include "format/segment/transit_tags.h"
#include "plan/round.h"

/* The visible LV that has this volume's tag, or NULL. */
struct lvwc_lv *lvwc_find_tagged(const struct lvwc_snapshot *snapshot, const char *prefix);
/* Sets `lv` to the cachevol that this run or a killed one made, unless there is none to use. */
int lvwc_claim_new_cachevol(struct lvwc_round *round, struct lvwc_lv **lv);
/* Removes the cachevol that an earlier round or run tagged for that. */
int lvwc_plan_remove_tagged(struct lvwc_round *round, struct lvwc_lv *lv);
int lvwc_plan_lvremove(struct lvwc_round *round, struct lvwc_lv *lv);
