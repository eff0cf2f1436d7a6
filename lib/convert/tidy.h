/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Planning away what killed or failed commands left, and what we set up only for a while. */
#pragma once

#include "convert/job.h"

/* Tags that let a second run finish with an LV. The cached volume's UUID follows the "=". */
#define LVWC_TAG_NEW "lvwc_new="       /* a cachevol that we made and have not attached yet */
#define LVWC_TAG_REMOVE "lvwc_remove=" /* one that we detached and have not removed yet */
#define LVWC_TAG_UNFINISHED "lvwc_unfinished" /* a new volume that has no cache yet */

/* The first step of every job: a suspended holder, a loaded table, devices of no LV. */
int lvwc_plan_tidy(struct lvwc_job *job);
/* The last: a volume that was inactive is so again, unless someone has opened it. */
int lvwc_plan_leave_inactive(struct lvwc_job *job);
/* Removes the volume's device, and its layers'. */
void lvwc_plan_unmap_all(struct lvwc_job *job);
/* After a failure: takes back what the job made and did not get to use. */
int lvwc_plan_undo(struct lvwc_job *job);

struct lvwc_tag {
	char text[64];
};

struct lvwc_tag lvwc_tag_for(const struct lvwc_job *job, const char *prefix);
/* The visible LV that has this volume's tag, or NULL. */
struct lvwc_lv *lvwc_find_tagged(const struct lvwc_job *job, const char *prefix);
/* The cachevol that this run or a killed one made for the volume, unless it is in other use. */
struct lvwc_lv *lvwc_claim_made(struct lvwc_job *job);
/* Takes off every tag of ours. */
int lvwc_untag(struct lvwc_lv *lv);
/* For a commit's edit. On image files, where there is no lvm, the LV goes at once. */
int lvwc_mark_for_removal(struct lvwc_job *job, struct lvwc_lv *lv);
int lvwc_add_lvremove(struct lvwc_job *job, const char *name);
/* Removes the cachevol that an earlier round or run marked for that. */
int lvwc_plan_remove_marked(struct lvwc_job *job);
