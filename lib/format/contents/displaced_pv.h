/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A PV that does not begin where its device does. An fsdax namespace that loses its info block
 * comes back raw, with all that it held some way in.
 */
#pragma once

#include "core/context.h"
#include "format/metadata/label.h"
#include "system/device/direct_io.h"

struct lvwc_label_hunt {
	struct lvwc_disk *disk;
	uint64_t at;
	struct lvwc_label label;
	bool has_data; /* Some place that was tried is not all zeros, or cannot be read. */
};

/* Whether a PV begins at this byte. */
bool lvwc_hunt_at(struct lvwc_label_hunt *hunt, uint64_t at);
/* Goes on to the next PV that begins before `end`, where a namespace or a partition could. */
bool lvwc_hunt_next(struct lvwc_label_hunt *hunt, uint64_t end);

/* The command that makes a device or a file of the PV that was just found. */
struct lvwc_words lvwc_hunt_command(const struct lvwc_label_hunt *hunt, const char *path);

/* Fails with -ENOTEMPTY for an unused raw namespace that has a PV of some VG in it. */
int lvwc_check_no_displaced_pv(struct lvwc_ctx *ctx, dev_t device, const char *path);
