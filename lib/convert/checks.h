/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What is checked before a cache is attached, replaced or detached. Nothing here writes. */
#pragma once

#include "convert/job.h"
#include "device/findings.h"

/* Refuses a volume without a writecache; -EMEDIUMTYPE when it has another kind of cache. */
int lvwc_check_cached(struct lvwc_job *job);
int lvwc_check_no_other_cache(struct lvwc_job *job);
/* Whether the volume is of a kind that can take a cache. */
int lvwc_check_origin(struct lvwc_job *job);
/* Whether the device's live table can go to another device as it is. */
int lvwc_check_table_movable(struct lvwc_job *job, const struct lvwc_dm_device *device);

/* The LV named as --cachevol, if it may become one. */
int lvwc_find_cachevol(struct lvwc_job *job, struct lvwc_cachevol *out);
/* Whether --cachevol names the one that the volume has. */
bool lvwc_names_current_cachevol(struct lvwc_job *job);
/* Known bad blocks, and alignment for DAX. */
int lvwc_check_cachevol_extents(struct lvwc_job *job, const struct lvwc_lv *lv);
/* That, and what it holds. One that is not plain is activated for that, which ends the round. */
int lvwc_check_cachevol_contents(struct lvwc_job *job, const struct lvwc_cachevol *cachevol,
				 const struct lvwc_settings *settings,
				 struct lvwc_contents *contents);
/* The devices under it, the kernel and the RAM, against settings with their block size. */
int lvwc_check_cache_media(struct lvwc_job *job, const struct lvwc_cachevol *cachevol,
			   const struct lvwc_settings *settings);

/* Fills in settings->block_size, or checks the one asked for. NULL contents are unknown. */
int lvwc_choose_block_size(struct lvwc_job *job, const struct lvwc_cachevol *cachevol,
			   const struct lvwc_contents *contents, struct lvwc_settings *settings);
/* The logical sector size that the volume has now. */
unsigned lvwc_sector_size_now(const struct lvwc_state *state);
/* Through its device if it is active, else its PVs. 1 when it was read, 0 if it cannot be. */
int lvwc_probe_volume(struct lvwc_job *job, struct lvwc_contents *contents);
/* Refuses a detach that would hide a partition table by making the sectors smaller. */
int lvwc_check_detached_sector_size(struct lvwc_job *job);
/* The stored settings with the job's changes, of which none may reshape the cache. */
int lvwc_merge_settings(struct lvwc_job *job, struct lvwc_settings *wanted);
/* Against the mode and, if there is one, the kernel. */
int lvwc_check_settings(struct lvwc_job *job, const struct lvwc_settings *settings,
			enum lvwc_mode mode, bool needs_target);
