/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a survey finds out about one of our partitions. It does no I/O. */
#pragma once

#include "system/device/partition.h"

/* Tells apart the states of a PV's label and metadata. All is zero for a device that is no PV. */
struct lvwc_label_mark {
	char pv_id[LVWC_ID_SIZE];
	uint32_t crc;
};

struct lvwc_surveyed {
	struct lvwc_found_partition partition;
	enum lvwc_standing {
		LVWC_STANDING_UNKNOWN,
		LVWC_STANDING_IN_USE,
		LVWC_STANDING_UNUSED,
		LVWC_STANDING_STRANDED, /* It is of use only if a lost volume returns. */
	} standing;
	char why[512];                     /* words that follow its path */
	char volume[2 * LVWC_NAME_SIZE];   /* whose cache is on it, or "" */
	char cachevol_id[LVWC_ID_SIZE];    /* of the LV on it, attached or not; or "" */
	char cachevol[2 * LVWC_NAME_SIZE]; /* the name that this LV has when detached */
	uint64_t cache_bytes; /* of that cache, if all of it is here and can be resized; else 0 */
	uint64_t extent_bytes;
	bool owner_exists;
	struct lvwc_label_mark label;

	char vg[LVWC_NAME_SIZE]; /* of which it is a PV, or "". The rest of this group is of that.
				  */
	char pv_id[LVWC_ID_SIZE];
	size_t present_pvs;
	bool lacks_pv;
	int vg_error; /* Only a release asks whether the VG may be changed. */
	const char *vg_refusal;

	struct lvwc_surveyed *next;
};

/* The command that gives back one that is not in use. */
struct lvwc_words lvwc_release_command(const struct lvwc_surveyed *surveyed);
