/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A device-mapper table in memory. */
#ifndef LVWC_ACTIVATE_TABLE_H
#define LVWC_ACTIVATE_TABLE_H

#include "activate/dm.h"
#include "metadata/vg.h"

/* Starts zeroed. */
struct lvwc_dm_table {
	size_t count;
	struct lvwc_dm_target {
		uint64_t start;
		uint64_t sectors;
		char type[32];
		char *arguments;
	} * targets;
};

enum lvwc_table_kind {
	LVWC_TABLE_LIVE,
	LVWC_TABLE_INACTIVE,
	LVWC_TABLE_STATUS
};

int lvwc_dm_table_add(struct lvwc_ctx *ctx, struct lvwc_dm_table *table, uint64_t sectors,
		      const char *type, const char *arguments);
/* A copy of what the kernel has. */
int lvwc_dm_table_read(struct lvwc_ctx *ctx, const struct lvwc_dm_device *device,
		       enum lvwc_table_kind kind, struct lvwc_dm_table *out);
/* What the metadata gives for a plain LV. */
int lvwc_dm_table_of_lv(const struct lvwc_lv *lv, struct lvwc_dm_table *out);
void lvwc_dm_table_release(struct lvwc_dm_table *table);

uint64_t lvwc_dm_table_sectors(const struct lvwc_dm_table *table);
bool lvwc_dm_table_is_writecache(const struct lvwc_dm_table *table);
/* A table that hands every sector to the same sector of one device. */
int lvwc_dm_table_pass_through(struct lvwc_ctx *ctx, dev_t device, uint64_t sectors,
			       struct lvwc_dm_table *out);
bool lvwc_dm_table_passes_through(const struct lvwc_dm_table *table, dev_t device);
/* Whether it keeps state on its devices, as RAID does: two copies must then never run at once. */
bool lvwc_dm_table_has_state(const struct lvwc_dm_table *table);

#endif
