/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Asking device-mapper about devices. None of this takes a lock or does I/O on a device. */
#pragma once

#include "format/segment/legs.h"
#include "format/segment/status_line.h"

/* Call this first. It gives 1 with device-mapper, 0 without it, and -EACCES for all but root. */
int lvwc_dm_available(struct lvwc_ctx *ctx);

/* A device that is not there is no error: `exists` is false. */
int lvwc_dm_find_uuid(struct lvwc_ctx *ctx, const char *uuid, struct lvwc_dm_device *out);
int lvwc_dm_find_name(struct lvwc_ctx *ctx, const char *name, struct lvwc_dm_device *out);
int lvwc_dm_find_number(struct lvwc_ctx *ctx, dev_t number, struct lvwc_dm_device *out);

/* Calls `visit` for each device, and stops with the first result that is not 0. */
int lvwc_dm_walk(struct lvwc_ctx *ctx, int (*visit)(const char *name, dev_t number, void *data),
		 void *data);

/* Gives 1 when the device's live table is a writecache, and 0 when it is not or is gone. */
int lvwc_dm_instance(struct lvwc_ctx *ctx, const struct lvwc_dm_device *device,
		     struct lvwc_instance *out);

/* Names the device that a failed instance had its error on, or each that it may be. */
void lvwc_instance_failed_device(const struct lvwc_instance *instance,
				 char list[LVWC_DEVICE_LIST_SIZE]);

/* A leg that has neither failed nor is in sync is being rebuilt. */
struct lvwc_dm_legs {
	unsigned count;
	uint64_t failed;
	uint64_t in_sync;
	uint64_t sectors_to_sync;
	dev_t images[LVWC_MAX_MIRROR_LEGS]; /* 0 for one that was left out of the table */
};

/* Reads the legs of a RAID set. Any other device has none. */
int lvwc_dm_legs(struct lvwc_ctx *ctx, dev_t number, struct lvwc_dm_legs *out);

/* Loads the module if need be. Gives -ENOPKG when the kernel lacks dm-writecache. */
int lvwc_dm_target_version(struct lvwc_ctx *ctx, struct lvwc_target_version *out);

/* Whether the instance has stopped caching, by its table or by a message of ours. */
bool lvwc_instance_is_draining(struct lvwc_ctx *ctx, const struct lvwc_instance *instance);
int lvwc_instance_flag_draining(struct lvwc_ctx *ctx, const struct lvwc_instance *instance);
/* Whether it is draining, or has watermarks that let it keep nothing. */
bool lvwc_instance_is_emptying(struct lvwc_ctx *ctx, const struct lvwc_instance *instance);

/*
 * The device that holds the LV's own table: its -real layer under snapshots, a thin pool's
 * -tdata, or else the one that users open. On image files there is none.
 */
int lvwc_find_volume_device(const struct lvwc_lv *lv, struct lvwc_dm_device *out);
/* Finds the device that the LV has as a cachevol, or else the one with its own table. */
int lvwc_find_lv_device(const struct lvwc_lv *lv, struct lvwc_dm_device *out);
