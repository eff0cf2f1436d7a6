/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The inside of an open volume group, shared by the files of this folder. */
#pragma once

#include "format/metadata/lock.h"
#include "format/metadata/pv_read.h"

struct lvwc_lv;
struct lvwc_pv;

#define LVWC_SPARE_PVS 16 /* A dry run may add as many as there can be cache devices. */
#define LVWC_MAX_SECTORS (UINT64_C(1) << 54) /* so that bytes fit in 63 bits */

/* A segment's mention of an LV, or of extents on a PV. */
struct lvwc_ref {
	struct lvwc_lv *from;
	const char *type; /* of the segment; NULL when we do not know it */
	const char *key;
	struct dm_config_value *name;
	struct lvwc_lv *lv;
	bool beneath; /* it holds data of `from`, unlike the origin of a thin snapshot */
	bool repeat;  /* an earlier segment has it beneath too */
	const struct lvwc_pv *pv;
	uint64_t first_extent;
	uint64_t extent_count;
	struct lvwc_ref *next;      /* in the same LV */
	struct lvwc_ref *next_user; /* to the same LV, last first */
};

struct lvwc_lv_facts {
	const char *type;
	const char *unknown_type; /* of any of its segments */
	uint64_t extents;
	size_t segment_count;
	bool linear_or_striped;
	bool dropped;
	unsigned height; /* the levels from here down; 0 until measured */
	unsigned weight; /* the LVs that a walk from here visits */
	struct lvwc_ref *refs;
	struct lvwc_ref *users;
};

/* A device of the VG. */
struct lvwc_open_pv {
	struct lvwc_pv_on_disk on_disk;
	struct lvwc_disk writer; /* It stays open after a commit, because each close wakes udev. */
};

struct lvwc_vg_store {
	struct dm_config_tree *tree;
	struct dm_hash_table *pvs_by_key;
	struct dm_hash_table *pvs_by_id;
	struct dm_hash_table *lvs_by_name;
	struct dm_hash_table *lvs_by_id;
	size_t ref_count;   /* in all LVs, at the last relink */
	const char *source; /* where the text came from */
	char *text;         /* as committed */

	struct lvwc_lock *lock;
	bool committable; /* locked exclusively, and no commit has failed */
	bool archived;
	char host_system_id[LVWC_NAME_SIZE + 1];
	const char *duplicate[2]; /* two paths with one PV */
	struct lvwc_open_pv *open_pvs;
	size_t open_pv_count;
};

/* Fails with -EBADMSG and a message that says where the metadata is from. */
#define lvwc_vg_damaged(vg, format, ...)                                                           \
	lvwc_fail((vg)->ctx, -EBADMSG,                                                             \
		  "the metadata %s is damaged: " format "; vgcfgrestore can restore a backup",     \
		  (vg)->store->source, ##__VA_ARGS__)
