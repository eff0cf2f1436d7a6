/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A request to lvm to allocate a cachevol, from --cachedevice and --cachesize. */
#pragma once

#include "plan/round.h"

struct lvwc_allocation {
	const struct lvwc_vg *vg;
	struct lvwc_source {
		const struct lvwc_device *device;
		const struct lvwc_pv *pv;               /* NULL when it has to join the VG first */
		struct lvwc_found_partition *partition; /* with --partition, if it is no PV yet */
		uint64_t free_extents;
		uint64_t reusable_extents; /* those of the present cachevol */
		uint64_t all_extents;
	} sources[LVWC_MAX_CACHE_DEVICES];
	size_t count;
	unsigned uncut; /* a bit for each named device whose partition is no source until settled */
	uint64_t extents; /* 0 takes the devices whole */
	unsigned stripes;
	unsigned mirrors;                             /* With these, each source has a leg. */
	const char *tags[LVWC_MAX_CACHE_DEVICES + 4]; /* beside the one for a new cachevol */
	bool is_interim;

	/* These are for a replace from or to a mirror. */
	const struct lvwc_pv *staying[LVWC_MAX_CACHE_DEVICES]; /* for legs that are not named */
	size_t staying_count;
	unsigned former_mirrors;
	uint64_t former_extents; /* They apply if no size is given, and a leg stays. */
	bool size_may_give;      /* No size was given, so it may fall by an extent or two to fit. */
};

/* Checks that the options name a cachevol in exactly one way. */
int lvwc_check_cache_options(struct lvwc_round *round, bool size_alone_will_do);
/* Adds the devices, stripes, mirrors and size that the options give. */
int lvwc_allocation_read(struct lvwc_round *round, struct lvwc_allocation *allocation);
int lvwc_allocation_add_pv(struct lvwc_round *round, struct lvwc_allocation *allocation,
			   const struct lvwc_pv *pv);
bool lvwc_allocation_matches(const struct lvwc_allocation *allocation, const struct lvwc_lv *lv);
/* Fixes the size, and describes the cachevol that it would give. */
int lvwc_allocation_settle(struct lvwc_round *round, struct lvwc_allocation *allocation,
			   struct lvwc_cachevol *out);
/* With `reusing`, the extents of the present cachevol count as free. */
bool lvwc_allocation_fits(const struct lvwc_allocation *allocation, bool reusing);
int lvwc_allocation_check_fits(struct lvwc_round *round, const struct lvwc_allocation *allocation,
			       bool reusing);
/* Plans the next step that brings one of its devices into the VG, if there is any. */
int lvwc_plan_joining(struct lvwc_round *round, const struct lvwc_allocation *allocation,
		      const struct lvwc_cachevol *cachevol);
/* Plans the next vgextend or lvcreate that the cachevol needs, which ends the round. */
int lvwc_plan_allocation(struct lvwc_round *round, const struct lvwc_allocation *allocation,
			 const struct lvwc_cachevol *cachevol);
