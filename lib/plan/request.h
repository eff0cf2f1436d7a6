/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the caller asked for, parsed. */
#pragma once

#include "format/metadata/names.h"
#include "format/segment/settings.h"
#include "system/device/partition.h"

struct lvwc_request {
	const char *operation; /* such as "attach" */
	struct lvwc_change_options options;
	struct lvwc_volume_name volume;
	struct lvwc_volume_name cachevol; /* options.cachevol, if there is one */
	struct lvwc_settings_change change;
	bool change_given;
	/* A replace by size alone stands for --partition with this disk, if the cache has one. */
	char implied_disk[LVWC_NODE_SIZE];
	const char *implied_devices[2];
	struct lvwc_settings initial_settings; /* for a new cache: the change, or else lvm.conf's */
};
