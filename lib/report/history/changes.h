/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds what happened to a VG's caches, by comparing each version of its metadata with the next. */
#pragma once

#include "format/metadata/vg.h"
#include "format/segment/settings.h"

/* A cache, in one version of the metadata. */
struct lvwc_cache_version {
	const char *cachevol;
	const char *cachevol_id;
	uint64_t bytes;
	const char **devices; /* the paths that its PVs had then, ending with NULL */
	bool is_interim;
	struct lvwc_settings settings;
};

struct lvwc_cache_change {
	struct lvwc_event event;
	const char *lv_id;
	const struct lvwc_cache_version *before; /* NULL without a cache, as is the next */
	const struct lvwc_cache_version *after;
	struct lvwc_cache_change *next;
};

/* Lists the changes, oldest first. They live in `pool`, and outlast the VG, which this unlocks. */
int lvwc_find_cache_changes(struct dm_pool *pool, struct lvwc_vg *vg,
			    struct lvwc_cache_change **first);
