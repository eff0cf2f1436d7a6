/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A cachevol that lvm is to make for us, from --cachedevice and --cachesize. */
#pragma once

#include "convert/job.h"

#define LVWC_MAX_CACHE_DEVICES 16

struct lvwc_order {
	struct lvwc_source {
		const struct lvwc_device *device;
		const struct lvwc_pv *pv; /* NULL: it has to join the VG first */
		uint64_t free_extents;
		uint64_t reusable_extents; /* those of the present cachevol */
		uint64_t all_extents;
	} sources[LVWC_MAX_CACHE_DEVICES];
	size_t count;
	uint64_t extents; /* 0: the devices, whole */
	unsigned stripes;
	const char *tags[LVWC_MAX_CACHE_DEVICES + 3]; /* beside the one for a new cachevol */
};

/* Checks that the options name a cachevol in exactly one way. */
int lvwc_check_cache_options(struct lvwc_ctx *ctx, const struct lvwc_change_options *options,
			     bool size_alone_will_do);
/* From the options. Without --cachedevice, the devices are those added before. */
int lvwc_order_read(struct lvwc_job *job, struct lvwc_order *order);
int lvwc_order_add_pv(struct lvwc_job *job, struct lvwc_order *order, const struct lvwc_pv *pv);
bool lvwc_order_matches(const struct lvwc_order *order, const struct lvwc_lv *lv);
/* Fixes the size, and says what the cachevol would be. */
int lvwc_order_settle(struct lvwc_job *job, struct lvwc_order *order, struct lvwc_cachevol *out);
/* `reusing`: once the present cachevol is gone. */
bool lvwc_order_fits(const struct lvwc_order *order, bool reusing);
int lvwc_order_fail_no_room(struct lvwc_job *job, const struct lvwc_order *order);
/* Plans the runs of lvm, which end the round. */
int lvwc_plan_order(struct lvwc_job *job, const struct lvwc_order *order,
		    const struct lvwc_cachevol *cachevol);

/* A device that is not in the VG, if it may join. */
int lvwc_outside_device(struct lvwc_job *job, const char *path, struct lvwc_source *out);
int lvwc_plan_join(struct lvwc_job *job, const struct lvwc_device *device);
