/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The snapshot of an operation on a device, which has no volume and holds no lock. Types only. */
#pragma once

#include "format/gpt/standing.h"

/* A PV that lies on the device, a partition of it, or the device itself. */
struct lvwc_device_part {
	struct lvwc_found_partition found; /* Only one of our partitions has an entry. */
	bool is_freed;                     /* This operation has removed its PV. */
	bool is_deleted;                   /* Only a dry run sets this. */

	bool is_pv;              /* The rest of this group holds only then. */
	char vg[LVWC_NAME_SIZE]; /* "" for a PV of no volume group */
	bool is_outdated;        /* It has left that VG, but still has its metadata. */
	bool is_all_of_vg;       /* The VG has no PV on another device. */
	bool is_under_cache;     /* A cache that LVM did not make runs on one of its LVs. */
	uint64_t cache_extents;
	uint64_t other_extents;
	char dax_remedies[2048]; /* the commands that pvmove needs first, each on a new line */

	struct lvwc_contents contents;         /* This group is for one that is no PV. */
	char holder[2048];                     /* words that follow its path, or "" */
	char hidden_pv[LVWC_DEVICE_LIST_SIZE]; /* likewise */
	bool has_only_our_table;

	struct lvwc_device_part *next;
};

/* A cache and an origin that no metadata describes. */
struct lvwc_pair_facts {
	const char *cache;
	const char *origin;
	int64_t dirty_blocks;
	int64_t lost_blocks;     /* Their entries cannot be read, or cannot be right. */
	int64_t blocks_past_end; /* Those of them that a larger origin would take. */
};

struct lvwc_device_facts {
	/* For a release. */
	dev_t number;
	bool is_partition;
	struct lvwc_surveyed *survey; /* of its disk */

	/* For the end of an evacuation. */
	struct lvwc_device_part *parts;
	bool has_other_cache; /* One that LVM did not make is on it. */
	const char *
		*stale_vgs; /* those on the new device that have older copies of their metadata */
	size_t stale_count;

	/* For a rescue. */
	struct lvwc_pair_facts pair;
};
