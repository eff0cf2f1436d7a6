/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Adds, renames and drops LVs. Nothing reaches a disk before lvwc_vg_commit(). */
#pragma once

#include "format/metadata/vg.h"

/* Adds a hidden LV without segments, made now and here. Give it some, then relink. */
int lvwc_vg_add_lv(struct lvwc_vg *vg, const char *name, const char *id, struct lvwc_lv **out);
/* Renames it, also in the segments that name it. The caller has checked that the name is free. */
int lvwc_lv_rename(struct lvwc_lv *lv, const char *name);
/* Takes away the segments of `to`, and gives it those of `from`, which is left with none. */
int lvwc_lv_take_segments(struct lvwc_lv *to, struct lvwc_lv *from);

/* Drops the LV and the hidden ones beneath it. This is for image files and leftovers only. */
void lvwc_lv_drop(struct lvwc_lv *lv);

/* Drops a PV that no segment names. Those that follow it in `vg->pvs` move up by one. */
int lvwc_vg_drop_pv(struct lvwc_vg *vg, const struct lvwc_pv *pv);

/* A fresh random UUID in LVM's alphabet, without dashes. */
int lvwc_id_generate(struct lvwc_ctx *ctx, char id[LVWC_ID_SIZE]);
