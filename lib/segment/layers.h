/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The three LVs of a cached volume, and the edits that make and unmake them. */
#ifndef LVWC_SEGMENT_LAYERS_H
#define LVWC_SEGMENT_LAYERS_H

#include "metadata/vg.h"
#include "segment/settings.h"

#define LVWC_ORIGIN_SUFFIX "_wcorig"
#define LVWC_CACHEVOL_SUFFIX "_cvol"

/* Roomy enough that a name over the limit stays too long, and matches no other. */
struct lvwc_layer_name {
	char text[2 * LVWC_NAME_SIZE];
};

/* What a volume's origin, and a cachevol, are called while a cache is attached. */
struct lvwc_layer_name lvwc_origin_name(const char *volume);
struct lvwc_layer_name lvwc_cachevol_name(const char *cachevol);

bool lvwc_lv_is_cached(const struct lvwc_lv *lv);
struct lvwc_lv *lvwc_cached_origin(const struct lvwc_lv *lv);
struct lvwc_lv *lvwc_cached_cachevol(const struct lvwc_lv *lv);
/* The LV that has or would get the cache: a thin pool's data LV, or else the LV itself. */
struct lvwc_lv *lvwc_lv_cache_bearer(struct lvwc_lv *lv);

/* Refuses when a name that attaching needs, sub-LVs' included, is taken or too long. */
int lvwc_layers_check_names(const struct lvwc_lv *lv, const struct lvwc_lv *cachevol);
/* The same for a volume, and a cachevol, that need not exist yet. */
int lvwc_layers_check_origin_name(const struct lvwc_vg *vg, const char *volume);
int lvwc_layers_check_cachevol_name(const struct lvwc_vg *vg, const char *cachevol);
/* `profile` becomes the LV's metadata profile unless it is NULL. LV pointers stay valid. */
int lvwc_layers_attach(struct lvwc_lv *lv, struct lvwc_lv *cachevol, const char *origin_id,
		       const struct lvwc_settings *settings, const char *profile);
/* Gives the LV its origin's segments back, and frees the cachevol as below. */
int lvwc_layers_detach(struct lvwc_lv *lv);
/* Puts another cachevol under a cached LV, and frees the old one as below. */
int lvwc_layers_swap_cachevol(struct lvwc_lv *lv, struct lvwc_lv *cachevol);
/* Makes a cachevol that no segment names a visible LV, under its old name or else lvolN. */
int lvwc_layers_free_cachevol(struct lvwc_lv *cachevol);
/* The name that it would get. */
void lvwc_layers_freed_name(const struct lvwc_lv *cachevol, char name[LVWC_NAME_SIZE]);

#endif
