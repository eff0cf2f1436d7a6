/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Edits to a VG's tree. Nothing reaches a disk before lvwc_vg_commit(). */
#ifndef LVWC_METADATA_EDIT_H
#define LVWC_METADATA_EDIT_H

#include "metadata/vg.h"

/* Sets a key of a section in place, or adds it at the end. */
int lvwc_node_set_int(struct lvwc_vg *vg, struct dm_config_node *node, const char *key,
		      int64_t value);
int lvwc_node_set_string(struct lvwc_vg *vg, struct dm_config_node *node, const char *key,
			 const char *value);
void lvwc_node_unset(struct dm_config_node *node, const char *key);
/* Puts the word in the list `key` ("tags", "status", "flags"), or takes it out. */
int lvwc_node_set_listed(struct lvwc_vg *vg, struct dm_config_node *node, const char *key,
			 const char *word, bool listed);

/* Adds an empty section at the end. NULL, with a message, when memory runs out. */
struct dm_config_node *lvwc_node_add_section(struct lvwc_vg *vg, struct dm_config_node *node,
					     const char *key);

/* Adds a hidden LV without segments, made now and here. Give it some, then relink. */
int lvwc_vg_add_lv(struct lvwc_vg *vg, const char *name, const char *id, struct lvwc_lv **out);
/* Renames it, also in the segments that name it. The caller has checked that the name is free. */
int lvwc_lv_rename(struct lvwc_lv *lv, const char *name);
/* Takes away the segments of `to`, and gives it those of `from`, which is left with none. */
int lvwc_lv_take_segments(struct lvwc_lv *to, struct lvwc_lv *from);
/* Checks the tree, and makes the accessors follow it after segments have changed. */
int lvwc_vg_relink(struct lvwc_vg *vg);

/* Drops the LV and the hidden ones beneath. For image files and leftovers: lvm frees extents. */
void lvwc_lv_drop(struct lvwc_lv *lv);

#endif
