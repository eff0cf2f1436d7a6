/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The inside of an open volume group, shared by the files of this folder. */
#ifndef LVWC_METADATA_STORE_H
#define LVWC_METADATA_STORE_H

#include "metadata/lock.h"
#include "metadata/member.h"
#include "metadata/vg.h"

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
	bool plain;
	bool dropped;
	unsigned height; /* levels from here down, and LVs that a walk visits; 0 until measured */
	unsigned weight;
	struct lvwc_ref *refs;
	struct lvwc_ref *users;
};

/* A device of the VG. */
struct lvwc_holding {
	struct lvwc_member member;
	const struct lvwc_pv *pv;
	struct lvwc_disk writer; /* open from the first commit on: each close wakes udev */
};

struct lvwc_vg_store {
	struct dm_config_tree *tree;
	struct dm_hash_table *pvs_by_key;
	struct dm_hash_table *lvs_by_name;
	struct dm_hash_table *lvs_by_id;
	const char *source; /* where the text came from */
	char *text;         /* as committed */

	struct lvwc_lock *lock;
	bool committable;    /* locked exclusively, and no commit has failed */
	bool tolerant;       /* may go on without a PV */
	bool found_writable; /* so a commit is likely to follow */
	bool archived;
	const char *host_system_id;
	const char *duplicate[2]; /* two paths with one PV */
	struct lvwc_holding *holdings;
	size_t holding_count;
};

/* -EBADMSG, with a message that says where the metadata is from. */
void lvwc_vg_set_damaged(const struct lvwc_vg *vg, const char *format, ...) LVWC_PRINTF(2, 3);
#define lvwc_vg_damaged(vg, ...) (lvwc_vg_set_damaged(vg, __VA_ARGS__), -EBADMSG)
/* A number that `node` must have under `key`, within a range. */
int lvwc_vg_need_number(const struct lvwc_vg *vg, const struct dm_config_node *node,
			const char *key, uint64_t least, uint64_t most, uint64_t *value);
/* Indexes an LV's section and adds it at *end, the end of vg->lvs. */
int lvwc_vg_index_lv(struct lvwc_vg *vg, struct dm_config_node *node, struct lvwc_lv **end);

/* Checks an LV's segments, and fills in its facts and the users of what they name. */
int lvwc_lv_read_segments(struct lvwc_lv *lv);
/* Whether LVM has this word for the status of a VG or LV, or as a suffix of a segment type. */
bool lvwc_status_is_known(const char *word, size_t length);

/* Saves the committed text as the next archive file, once; or as the backup file. */
int lvwc_vg_archive(struct lvwc_vg *vg, const char *description);
void lvwc_vg_back_up(struct lvwc_vg *vg, const char *description);
/* Fails if lvwc_vg_archive() would, as far as that shows without leaving a file. */
int lvwc_vg_check_archive(struct lvwc_vg *vg);

#endif
