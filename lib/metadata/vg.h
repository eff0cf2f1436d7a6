/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A volume group: its newest metadata as a tree, read under its lock and checked so far that the
 * accessors here cannot fail on it. All pointers belong to the VG and end with it.
 */
#ifndef LVWC_METADATA_VG_H
#define LVWC_METADATA_VG_H

#include <libdevmapper.h>

#include "core/context.h"
#include "metadata/scan.h"

struct lvwc_vg_store; /* the lock, the metadata areas and the indexes */

struct lvwc_pv {
	struct dm_config_node *node;
	char id[LVWC_ID_SIZE];
	const char *name;                 /* for messages: its path, or its UUID and last path */
	const struct lvwc_device *device; /* NULL when no visible device has it */
	bool missing;                     /* no device, or flagged MISSING */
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

enum lvwc_vg_lock {
	LVWC_VG_SHARED,
	LVWC_VG_EXCLUSIVE
};

/* Scans if need be, locks, and reads. -ENOENT when there is no such VG. */
int lvwc_vg_open(struct lvwc_ctx *ctx, const char *name, enum lvwc_vg_lock lock,
		 struct lvwc_vg **out);
/* A VG from its text alone, with no lock and no devices. `source` names the text in errors. */
int lvwc_vg_from_text(struct lvwc_ctx *ctx, const char *text, const char *source,
		      struct lvwc_vg **out);
/* Lets go of the lock early. The tree can still be read, but no longer committed. */
void lvwc_vg_unlock(struct lvwc_vg *vg);
/* Unlocks, frees and sets *vg to NULL. Fits LVWC_AUTO. */
void lvwc_vg_release(struct lvwc_vg **vg);

/* Refuses a VG that this host must leave alone: shared, fenced, foreign, exported, duplicated. */
int lvwc_vg_check_usable(struct lvwc_vg *vg);
/* That, and one that is read-only, has no usable metadata area or, unless allowed, lacks a PV. */
int lvwc_vg_check_writable(struct lvwc_vg *vg, bool allow_missing_pvs);
/*
 * For just before the first step of a change. Refuses what read-only locking forbids and, if the
 * VG has passed lvwc_vg_check_writable(), an archive that could not be written. Changes nothing.
 */
int lvwc_vg_check_ready(struct lvwc_vg *vg, bool only_activating);
/*
 * Archives, writes the edited tree to every area that is present, and backs it up. A PV without a
 * device is marked MISSING. May be called again after further edits.
 */
int lvwc_vg_commit(struct lvwc_vg *vg, const char *description);
/* The same for a tree that was not edited. An absent PV misses nothing, and so is not marked. */
int lvwc_vg_rewrite(struct lvwc_vg *vg, const char *description);
/* Rewrites the backup file if a killed commit left it behind the metadata. */
void lvwc_vg_renew_backup(struct lvwc_vg *vg);

struct lvwc_lv *lvwc_vg_find_lv(const struct lvwc_vg *vg, const char *name);
struct lvwc_lv *lvwc_vg_find_lv_by_id(const struct lvwc_vg *vg, const char *id);
/* The same as lvwc_vg_find_lv(), or -ENOENT with a message that suggests a near name. */
int lvwc_vg_need_lv(struct lvwc_vg *vg, const char *name, struct lvwc_lv **out);
uint64_t lvwc_pv_free_extents(const struct lvwc_vg *vg, const struct lvwc_pv *pv);

/* A key of a section; NULL or false when it is absent or of another type. `node` may be NULL. */
struct dm_config_node *lvwc_node_get(const struct dm_config_node *node, const char *key);
const char *lvwc_node_string(const struct dm_config_node *node, const char *key);
bool lvwc_node_u64(const struct dm_config_node *node, const char *key, uint64_t *value);
/* Whether the list `key` ("tags", "status", "flags") of a VG, PV or LV node has the word. */
bool lvwc_node_lists(const struct dm_config_node *node, const char *key, const char *word);

/* In its status or its flags. "WRITE" also answers for WRITE_LOCKED. */
bool lvwc_lv_has_flag(const struct lvwc_lv *lv, const char *flag);
uint64_t lvwc_lv_sectors(const struct lvwc_lv *lv);
/* Its first segment; that segment's type without "+FLAG"; the LV it names under `key`, or NULL. */
struct dm_config_node *lvwc_lv_segment(const struct lvwc_lv *lv);
const char *lvwc_lv_type(const struct lvwc_lv *lv);
struct lvwc_lv *lvwc_lv_link(const struct lvwc_lv *lv, const char *key);
/* The first LV whose segment of type `type` names this one under `key`, or NULL. */
struct lvwc_lv *lvwc_lv_user(const struct lvwc_lv *lv, const char *type, const char *key);
/* Refuses an LV with a segment type that we do not know, or under pvmove, in it or beneath it. */
int lvwc_lv_check_changeable(const struct lvwc_lv *lv);

/* Visits the LV, then each one beneath it, until a visit gives other than 0, and gives that. */
int lvwc_lv_walk(const struct lvwc_lv *lv, int (*visit)(const struct lvwc_lv *lv, void *data),
		 void *data);
/* Whether the LV, or one beneath it, has extents on the PV. */
bool lvwc_lv_uses_pv(const struct lvwc_lv *lv, const struct lvwc_pv *pv);
/* The first missing PV that it uses, or NULL. */
const struct lvwc_pv *lvwc_lv_missing_pv(const struct lvwc_lv *lv);

/* A linear or striped stretch of an LV, in sectors. */
struct lvwc_run {
	uint64_t start;
	uint64_t length;
	uint64_t chunk; /* 0 when linear */
	size_t stripe_count;
	struct lvwc_stripe {
		const struct lvwc_pv *pv;
		uint64_t offset; /* from the start of the device */
	} * stripes;
};

/* Whether all its segments are linear or striped, directly on PVs. */
bool lvwc_lv_is_plain(const struct lvwc_lv *lv);
/* The runs of a plain LV, in order. */
int lvwc_lv_runs(const struct lvwc_lv *lv, const struct lvwc_run **runs, size_t *count);

#endif
