/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The tags, VGs and volumes that a command is given as arguments. */
#pragma once

#include "format/metadata/names.h"
#include "format/metadata/vg.h"

struct lvwc_targets {
	struct lvwc_target *items;
	size_t count;
	const char *tag; /* any one of their tags, or NULL */
};

struct lvwc_target {
	const char *tag;              /* or NULL */
	struct lvwc_volume_name name; /* the LV is "" for a whole VG */
	const char *text;
	dev_t device;                /* a cache device, or 0 */
	struct lvwc_targets members; /* of a tag, once lvwc_tag_members() has listed them */
};

/* How directly the targets ask for an LV. */
enum lvwc_match {
	LVWC_MATCH_NONE,
	LVWC_MATCH_INCLUDED, /* by a tag, or because there are no targets */
	LVWC_MATCH_VG,
	LVWC_MATCH_LV,
};

/* `texts` ends with NULL, or is NULL. A block device that is no LV may be taken for a cache's. */
int lvwc_targets_parse(struct lvwc_ctx *ctx, struct dm_pool *pool, const char *const *texts,
		       bool takes_devices, struct lvwc_targets *out);
/* Visits each VG that the targets name, and then each other one that they may stand for. */
int lvwc_targets_each_vg(struct lvwc_ctx *ctx, const struct lvwc_targets *targets,
			 int (*visit)(const char *name, void *data), void *data);
/* Tells whether a target names the VG or one of its volumes. */
bool lvwc_targets_name_vg(const struct lvwc_targets *targets, const char *vg);
/* Lists the cached volumes that have the tag, or whose VG has it. This locks each VG in turn. */
int lvwc_tag_members(struct lvwc_ctx *ctx, struct dm_pool *pool, const char *tag,
		     struct lvwc_targets *out);
/* Fails if the target names an LV of this VG that does not exist. */
int lvwc_target_check(const struct lvwc_target *target, struct lvwc_vg *vg);
/* Tells whether the target is this volume or its VG. */
bool lvwc_target_names(const struct lvwc_target *target, const char *vg, const char *lv);
enum lvwc_match lvwc_targets_match(const struct lvwc_targets *targets, const struct lvwc_lv *lv);
