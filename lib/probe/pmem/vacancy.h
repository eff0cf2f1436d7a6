/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Room for a cache on a device that is in no volume group. */
#pragma once

#include "core/context.h"

struct lvwc_vacancy {
	uint64_t bytes;       /* that a cache could have */
	bool needs_partition; /* It is the largest gap in a GPT. */
	bool may_hold_data;   /* It has no signature, but is not known to be all zeros. */
};

/* Whether it is a whole piece of hardware, or a partition of one. */
bool lvwc_is_hardware(dev_t device);
/* Whether the kernel takes it for a fixed disk that does not rotate. */
bool lvwc_is_solid_state(dev_t device);
/* Gives false if there is none, or that cannot be told. `path` is the device's node. */
bool lvwc_find_vacancy(struct lvwc_ctx *ctx, dev_t device, const char *path,
		       struct lvwc_vacancy *out);
