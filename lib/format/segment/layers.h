/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The three LVs of a cached volume, and their names. */
#pragma once

#include "format/metadata/vg.h"

#define LVWC_ORIGIN_SUFFIX "_wcorig"
#define LVWC_CACHEVOL_SUFFIX "_cvol"

/* What a volume's origin, and a cachevol, are called while a cache is attached. */
/* A name over the limit is not cut to it, so it stays too long, and matches no other. */
struct lvwc_words lvwc_origin_name(const char *volume);
struct lvwc_words lvwc_cachevol_name(const char *cachevol);
/* Gives the name without the suffix of an attached cachevol, if it ends with that. */
struct lvwc_words lvwc_cachevol_stem(const char *name);

bool lvwc_lv_is_cached(const struct lvwc_lv *lv);
struct lvwc_lv *lvwc_cached_origin(const struct lvwc_lv *lv);
struct lvwc_lv *lvwc_cached_cachevol(const struct lvwc_lv *lv);
/* The LV that has or would get the cache: a thin pool's data LV, or else the LV itself. */
struct lvwc_lv *lvwc_lv_cache_bearer(struct lvwc_lv *lv);

/* Refuses when a name that attaching needs, sub-LVs' included, is taken or too long. */
int lvwc_layers_check_names(const struct lvwc_lv *lv, const struct lvwc_lv *cachevol);
/* Checks one such name, for a volume or cachevol that need not exist yet. */
int lvwc_layers_check_name(const struct lvwc_vg *vg, const char *stem, const char *suffix);
/* Gives "_rimage_0" for "data_rimage_0" and the stem "data", or NULL for another stem. */
const char *lvwc_sub_lv_suffix(const struct lvwc_lv *lv, const char *stem);
