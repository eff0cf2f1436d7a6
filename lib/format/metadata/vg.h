/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A volume group: its newest metadata as a tree, read under its lock and checked so far that the
 * accessors here cannot fail on it. All pointers belong to the VG and end with it.
 */
#pragma once

#include <libdevmapper.h>

#include "core/context.h"
#include "system/device/device.h"

struct lvwc_vg_store; /* the lock, the metadata areas and the indexes */
struct lvwc_lv_facts;

struct lvwc_pv {
	struct dm_config_node *node;
	char id[LVWC_ID_SIZE];
	const char *name;                 /* for messages: its path, or its UUID and last path */
	const struct lvwc_device *device; /* NULL when no visible device has it */
	bool missing;                     /* no device, or flagged MISSING */
	bool perhaps_there;               /* It has no device, but a commit must not flag it. */
	uint64_t pe_start;                /* sectors */
	uint64_t pe_count;
};

struct lvwc_lv {
	struct lvwc_vg *vg;
	struct dm_config_node *node;
	const char *name;
	char id[LVWC_ID_SIZE];
	struct lvwc_lv *next;
	struct lvwc_lv_facts *facts; /* what the accessors answer from */
};

struct lvwc_vg {
	struct lvwc_ctx *ctx;
	struct dm_pool *pool;
	struct dm_config_node *node;
	const char *name;
	char id[LVWC_ID_SIZE];
	uint64_t seqno;
	uint64_t extent_sectors;
	bool on_images;
	bool has_older_copies; /* some area lacks the newest text, which a commit would give it */
	struct lvwc_pv *pvs;
	size_t pv_count;
	struct lvwc_lv *lvs;
	struct lvwc_vg_store *store;
};

/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares `lv` */
#define lvwc_vg_foreach_lv(lv, group) for (struct lvwc_lv *lv = (group)->lvs; lv; lv = lv->next)

struct lvwc_lv *lvwc_vg_find_lv(const struct lvwc_vg *vg, const char *name);
struct lvwc_lv *lvwc_vg_find_lv_by_id(const struct lvwc_vg *vg, const char *id);
/* Finds an LV by name, or fails with -ENOENT and a message that suggests a similar name. */
int lvwc_vg_need_lv(struct lvwc_vg *vg, const char *name, struct lvwc_lv **out);
uint64_t lvwc_pv_free_extents(const struct lvwc_vg *vg, const struct lvwc_pv *pv);

/* A key of a section; NULL or false when it is absent or of another type. `node` may be NULL. */
struct dm_config_node *lvwc_node_get(const struct dm_config_node *node, const char *key);
const char *lvwc_node_string(const struct dm_config_node *node, const char *key);
bool lvwc_node_u64(const struct dm_config_node *node, const char *key, uint64_t *value);
bool lvwc_value_is_word(const struct dm_config_value *value, const char *word);
/* Whether the list `key` ("tags", "status", "flags") of a VG, PV or LV node has the word. */
bool lvwc_node_lists(const struct dm_config_node *node, const char *key, const char *word);

/* Looks in both its status and its flags. WRITE_LOCKED counts as "WRITE". */
bool lvwc_lv_has_flag(const struct lvwc_lv *lv, const char *flag);
uint64_t lvwc_lv_sectors(const struct lvwc_lv *lv);
struct dm_config_node *lvwc_lv_first_segment(const struct lvwc_lv *lv);
unsigned lvwc_lv_stripe_count(const struct lvwc_lv *lv); /* of its first segment */
const char *lvwc_lv_type(const struct lvwc_lv *lv);      /* of its first segment, without "+FLAG" */
/* The LV that its first segment names under `key`, or NULL. */
struct lvwc_lv *lvwc_lv_link(const struct lvwc_lv *lv, const char *key);
/* The first LV whose segment of type `type` names this one under `key`, or NULL. */
struct lvwc_lv *lvwc_lv_user(const struct lvwc_lv *lv, const char *type, const char *key);

#define LVWC_MAX_HEIGHT 32 /* of a stack of LVs; metadata with a higher one is refused */

/* A loop over an LV and each one beneath it. Start it with only `lv` set. */
struct lvwc_descent {
	const struct lvwc_lv *lv; /* NULL after the last */
	size_t depth;
	const struct lvwc_ref *way[LVWC_MAX_HEIGHT];
};

void lvwc_descend(struct lvwc_descent *at);

/* Whether `wanted` is the LV, or one beneath it. */
bool lvwc_lv_contains(const struct lvwc_lv *lv, const struct lvwc_lv *wanted);
/* Whether the LV, or one beneath it, has extents on the PV. */
bool lvwc_lv_uses_pv(const struct lvwc_lv *lv, const struct lvwc_pv *pv);
/* The first PV that it uses which has no device or is flagged MISSING, or NULL. */
const struct lvwc_pv *lvwc_lv_unseen_or_flagged_pv(const struct lvwc_lv *lv);

struct lvwc_stripe {
	const struct lvwc_pv *pv;
	uint64_t offset; /* in sectors from the start of the device */
};

/* A linear or striped segment of an LV, in sectors. */
struct lvwc_segment {
	uint64_t start;
	uint64_t length;
	uint64_t chunk; /* 0 when linear */
	size_t stripe_count;
	struct lvwc_stripe *stripes;
};

/* Whether all its segments are linear or striped, directly on PVs. */
bool lvwc_lv_is_linear_or_striped(const struct lvwc_lv *lv);
/* The segments of a linear or striped LV, in order. */
int lvwc_lv_segments(const struct lvwc_lv *lv, const struct lvwc_segment **segments, size_t *count);

/* Bytes that lie side by side on a PV. */
struct lvwc_stretch {
	const struct lvwc_pv *pv;
	uint64_t offset;
	uint64_t size;
};

/* Finds the stretch that begins at a byte of an LV. The offset must lie within the segments. */
struct lvwc_stretch lvwc_segments_locate(const struct lvwc_segment *segments, size_t count,
					 uint64_t offset);

/* Finds where a sector of a linear or striped LV lies. False for any other LV, or past its end. */
bool lvwc_lv_locate(const struct lvwc_lv *lv, uint64_t sector, struct lvwc_stretch *out);

/* Reads the number that `node` must have under `key`, and checks its range. */
int lvwc_vg_need_number(const struct lvwc_vg *vg, const struct dm_config_node *node,
			const char *key, uint64_t least, uint64_t most, uint64_t *value);
/* Fails with a message that the key is missing, or is not what `expected` describes. */
int lvwc_vg_bad_key(const struct lvwc_vg *vg, const struct dm_config_node *node, const char *key,
		    const char *expected);

/* The first PV of the LV that no visible device has, or NULL. */
const struct lvwc_pv *lvwc_lv_unseen_pv(const struct lvwc_lv *lv);

/* The largest logical sector among the LV's PVs. */
unsigned lvwc_lv_sector_size(const struct lvwc_lv *lv);

/* "vg/lv", which lasts as long as the VG. */
const char *lvwc_full_name(const struct lvwc_lv *lv);
/* How many extents the LV, and those beneath it, have on the PV. */
uint64_t lvwc_lv_extents_on(const struct lvwc_lv *lv, const struct lvwc_pv *pv);
/* The LV as users know it: the thin pool whose data it is, or else itself. */
const struct lvwc_lv *lvwc_lv_as_named(const struct lvwc_lv *lv);
/* The PV on the block device of that number, or NULL. */
const struct lvwc_pv *lvwc_vg_find_pv_on(const struct lvwc_vg *vg, dev_t number);
