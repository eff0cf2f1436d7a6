/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a cache holds according to its own device, and what that forbids. */
#pragma once

#include "plan/round.h"

/* Refuses a cachevol whose superblock or entries cannot be read. */
int lvwc_count_dirty(struct lvwc_round *round, uint64_t *blocks);
/* A failed instance still knows its blocks. One that took its place would have to read them. */
int lvwc_check_failed_cache_is_readable(struct lvwc_round *round);
/* The volume runs without its cache, so any block in that would be older than the origin's. */
int lvwc_check_bypassed_cache_is_empty(struct lvwc_round *round);
/* Maps a mirrored cachevol that is not mapped, so that it can be written as well as read. */
int lvwc_plan_reach_cachevol(struct lvwc_round *round);
/* Maps an origin that is a RAID set, so that it can be read and written. */
int lvwc_plan_reach_origin(struct lvwc_round *round);
/* Refuses an inactive volume that another host may run, or whose cachevol is open. */
int lvwc_check_cache_unused(struct lvwc_round *round);
