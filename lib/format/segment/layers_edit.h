/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The edits to a VG's tree that attach, detach and swap a cache. */
#pragma once

#include "format/metadata/vg.h"
#include "format/segment/settings.h"

/* `profile` becomes the LV's metadata profile unless it is NULL. LV pointers stay valid. */
int lvwc_layers_attach(struct lvwc_lv *lv, struct lvwc_lv *cachevol, const char *origin_id,
		       const struct lvwc_settings *settings, const char *profile);
/* Gives the LV its origin's segments back, and frees the cachevol as below. */
int lvwc_layers_detach(struct lvwc_lv *lv);
/* Puts another cachevol under a cached LV, and frees the old one as below. */
int lvwc_layers_swap_cachevol(struct lvwc_lv *lv, struct lvwc_lv *cachevol);
/* Gives the legs of an attached cachevol its present name, without which lvm cannot replace the
 * first. */
int lvwc_layers_name_legs(struct lvwc_lv *cachevol);
/* Makes a cachevol that no segment names a visible LV, under its old name or else lvolN. */
int lvwc_layers_free_cachevol(struct lvwc_lv *cachevol);
