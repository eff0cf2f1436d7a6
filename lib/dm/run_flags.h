/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the kernel does not remember for us, kept under /run so that it ends with the kernel. */
#pragma once

#include "core/context.h"
#include "core/files.h"
#include "system/device/device.h"

enum lvwc_run_flag {
	LVWC_RUN_FLAG_DRAINING,  /* on an origin: its cache was sent "cleaner" */
	LVWC_RUN_FLAG_TEMPORARY, /* on a volume: it is active only because we needed it */
	LVWC_RUN_FLAG_PASSES,    /* on a volume: its condition is the number of sorted passes */
};

/* A flag holds while its device exists and `condition`, a description of it, is still the same. */
int lvwc_run_flag_set(struct lvwc_ctx *ctx, enum lvwc_run_flag flag,
		      const struct lvwc_dm_device *device, const char *condition);
bool lvwc_run_flag_holds(enum lvwc_run_flag flag, const struct lvwc_dm_device *device,
			 const char *condition);
/* The condition as a number, or 0. */
uint64_t lvwc_run_flag_number(enum lvwc_run_flag flag, const struct lvwc_dm_device *device);
void lvwc_run_flag_clear(enum lvwc_run_flag flag, const char *uuid);
