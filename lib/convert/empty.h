/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Getting a cache empty, active or not, and knowing when it is out of reach. */
#pragma once

#include "convert/job.h"

/* Plans until the cache is empty on its device or, if it runs, ready for the switch's proof. */
int lvwc_plan_empty(struct lvwc_job *job, bool lasting);
/* Whether --force lets us deactivate a volume whose writeback failed, and copy its blocks. */
bool lvwc_can_copy_ourselves(struct lvwc_job *job);
/* Plans copying an inactive cache's blocks to the origin, and then erasing it. */
int lvwc_plan_write_back(struct lvwc_job *job, uint64_t blocks);
/* For an inactive volume, whose cache is about to be changed. */
int lvwc_check_cachevol_closed(struct lvwc_job *job);
/* Plans what it takes to read the cachevol of an inactive volume. Sets job->preview if anything. */
int lvwc_plan_reach_cachevol(struct lvwc_job *job);
/* Refuses a cachevol whose superblock is neither a cache's nor blank. */
int lvwc_count_dirty(struct lvwc_job *job, uint64_t *blocks);
/* A failed instance still knows its blocks. One that took its place would have to read them. */
int lvwc_check_failed_cache_is_readable(struct lvwc_job *job);
/* The volume runs without its cache, so any block in that would be older than the origin's. */
int lvwc_check_bypassed_cache_is_empty(struct lvwc_job *job);

/* Refuses, naming the PV and the way out, unless a whole copy of the cache is visible. */
int lvwc_check_cache_present(struct lvwc_job *job);
/* Refuses when an absent PV of the cache is only out of sight. Else says whether it is lost. */
int lvwc_is_cache_lost(struct lvwc_job *job, bool *lost);

/* Refuses when part of a lost cache can still be read, and may hold blocks. */
int lvwc_check_nothing_to_rescue(struct lvwc_job *job);
