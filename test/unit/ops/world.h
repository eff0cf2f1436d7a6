/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Stands in for the executor's look and gather: it makes a snapshot from a set of traits. */
#pragma once

#include "fixture.h"
#include "format/metadata/store.h"

enum {
	DISK0,
	DISK1,
	PMEM,
	SSD,
	PV_COUNT,
	BLANK = PV_COUNT,
	DEVICE_COUNT,
};

struct world {
	bool has[TRAIT_COUNT];
	struct lvwc_snapshot now;

	struct lvwc_device devices[DEVICE_COUNT];
	struct lvwc_open_pv metadata_area;
	struct lvwc_named_device named[2];
	struct lvwc_mirror_state mirror;
	struct lvwc_found_partition partition;
	struct lvwc_found_partition new_partition;
	struct lvwc_cache_medium media[PV_COUNT];

	char text[16384];
	unsigned lv_count;
	unsigned used_extents[PV_COUNT];
	unsigned mapped_count;
};

#define DIRTY_BLOCKS 2000

void world_look(struct world *world, struct lvwc_ctx *ctx);
void world_gather(struct world *world, const struct lvwc_request *request,
		  const struct lvwc_wanted_fact *wanted);
const struct lvwc_device *world_device(const struct world *world, const char *path);
