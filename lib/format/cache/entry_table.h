/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The entry table: which slot holds the newest copy of which origin block. */
#pragma once

#include "format/cache/entry_list.h"
#include "format/cache/superblock.h"

/* Each slot counts under exactly one of these. */
struct lvwc_entry_counts {
	uint64_t dirty;
	uint64_t free;
	uint64_t superseded;
	uint64_t uncommitted;
	uint64_t cut_off; /* past the end of an origin that has shrunk */
	uint64_t damaged;
	uint64_t unreadable;
};

/* The caller sets the first four members, zeroes the rest, and reads the superblock into it. */
struct lvwc_entry_table {
	struct lvwc_ctx *ctx;
	const struct lvwc_image *image;
	/* Is told of damage, which is no failure. The hundredth call says that there is more. */
	void (*on_damage)(void *data, const char *text);
	void *data;

	struct lvwc_superblock superblock; /* It must be a formatted one. */
	struct lvwc_entry_counts counts;
	unsigned damage_reports;
	uint64_t largest_origin_sectors; /* 0 until an entry past the end makes us ask */
};

/* Fills in the counts. Needs little memory, and one pass unless blocks may have two copies. */
int lvwc_entry_table_count(struct lvwc_entry_table *table);
/* Fills in the counts, and lists the dirty blocks in the origin's order. */
int lvwc_entry_table_list_dirty(struct lvwc_entry_table *table, struct lvwc_entry_list *dirty);
/* Does the same, but of millions of blocks lists only those in evenly spread stretches. */
int lvwc_entry_table_list_sample(struct lvwc_entry_table *table, struct lvwc_entry_list *dirty);
/* Gives 1 with the first slot that is free, and 0 if none is. */
int lvwc_entry_table_find_free(const struct lvwc_entry_table *table, uint64_t *slot);
