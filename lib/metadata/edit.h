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

/* Drops the LV and those beneath it. Only for image files and leftovers: lvm frees real extents. */
void lvwc_lv_drop(struct lvwc_lv *lv);

#endif
