/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The tags by which a second run finds what an interrupted command has left. They are stored. */
#pragma once

#include "format/metadata/vg.h"
#include "format/segment/settings.h"

/* The UUID of the cached volume follows the "=". */
#define LVWC_TAG_NEW "lvwc_new="       /* a cachevol that is made and not yet attached */
#define LVWC_TAG_REMOVE "lvwc_remove=" /* one that is detached and not yet removed */

#define LVWC_TAG_UNFINISHED "lvwc_unfinished" /* a new volume that has no cache yet */
#define LVWC_TAG_INTERIM "lvwc_bridge"        /* a cachevol that stands in during a resize */
#define LVWC_TAG_RELEASE "lvwc_release=" /* a volume that is to give back the partition named */
#define LVWC_TAG_RESIZE "lvwc_resize="   /* one between two partitions; TIME:SETTINGS follows */
#define LVWC_TAG_ACCEPT "lvwc_accept="   /* a volume that caches despite a fault of the kernel */
#define LVWC_TAG_EMPTY "lvwc_empty="     /* an origin whose cache is empty; SEQNO:TIME follows */

/* An interim cachevol recalls the real one by these. */
#define LVWC_TAG_HOME "lvwc_home=" /* The UUID of a PV follows. */
#define LVWC_TAG_STRIPES "lvwc_stripes="
#define LVWC_TAG_MIRRORS "lvwc_mirrors="
#define LVWC_TAG_EXTENTS "lvwc_extents=" /* only on the way to or from a mirror */

struct lvwc_words lvwc_tag(const char *prefix, const char *id);
/* The first of the LV's tags that start with the prefix, after skipping so many; or NULL. */
const char *lvwc_lv_tag(const struct lvwc_lv *lv, const char *prefix, size_t skipped);
/* The visible LV that has the tag for this volume, or NULL. */
struct lvwc_lv *lvwc_lv_tagged_for(const struct lvwc_lv *volume, const char *prefix);
/* `cachevol` may be NULL. */
bool lvwc_is_interim(const struct lvwc_lv *cachevol);
/* The number in such a tag of an interim cachevol, or 0. */
uint64_t lvwc_interim_recalls(const struct lvwc_lv *cachevol, const char *prefix);
/* Whether the cachevol is on the PV or, if it is an interim one, the real one is to be. */
bool lvwc_cachevol_belongs_on(const struct lvwc_lv *cachevol, const struct lvwc_pv *pv);
/* Whether a detach or a replace has yet to remove the volume's old cachevol or its partition. */
bool lvwc_lv_has_leftovers(const struct lvwc_lv *volume);

struct lvwc_words lvwc_resize_tag(const struct lvwc_settings *settings, uint64_t began_ms);
int lvwc_read_resize_tag(const struct lvwc_lv *volume, struct lvwc_settings *out);
/* The time of day at which its cache left its partition, or 0. */
uint64_t lvwc_resize_began_ms(const struct lvwc_lv *volume);
/* Whether its cache has left its partition, to get a new one in that place. It may be NULL. */
bool lvwc_is_resizing(const struct lvwc_lv *volume);
