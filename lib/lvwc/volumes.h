/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which volumes a list of names stands for, and which of them have a cache. */
#ifndef LVWC_PUBLIC_VOLUMES_H
#define LVWC_PUBLIC_VOLUMES_H

#include <lvwc/context.h>
#include <sys/types.h>

enum lvwc_cache_kind {
	LVWC_CACHE_NONE,
	LVWC_CACHE_WRITECACHE,
	LVWC_CACHE_OTHER, /* dm-cache, which is lvm's business */
};

/* Later versions may add members at the end. */
struct lvwc_listed_volume {
	const char *name; /* "vg/lv"; a thin pool goes by its own name */
	enum lvwc_cache_kind cache;
	bool named; /* asked for by name, and not just through its VG or a tag */
	dev_t disk; /* the first disk under the origin of its writecache; else 0 */
};

/*
 * Visits each volume once, until a visit gives other than 0, and gives that. `targets` are
 * volumes, volume groups, @tags and cache devices, ending with NULL; without any, every volume is
 * meant. A device stands for the volumes whose writecache is on it.
 * `selection`, unless NULL, narrows them as in lvwc-lvs(8). No lock is held during a visit,
 * so it may change the volume. Nothing is visited if a target does not exist.
 */
LVWC_EXPORT int lvwc_volumes_walk(struct lvwc_ctx *ctx, const char *const *targets,
				  const char *selection,
				  int (*visit)(const struct lvwc_listed_volume *volume, void *data),
				  void *data);

/*
 * Visits in the same way the volumes that a detach of `target` is about: a named one, or those of a
 * VG, a @tag or a cache device that have a writecache or what is left of one.
 */
LVWC_EXPORT int lvwc_caches_walk(struct lvwc_ctx *ctx, const char *target,
				 int (*visit)(const struct lvwc_listed_volume *volume, void *data),
				 void *data);
/* Whether the text is a VG, a @tag or a cache device, and so may stand for several volumes. */
LVWC_EXPORT bool lvwc_names_group(struct lvwc_ctx *ctx, const char *text);

/*
 * For volumes that are lvm's business: runs `lvm ARGS` with the context's options and no input.
 * `args` ends with NULL. What lvm prints becomes notices, warnings or the error.
 */
LVWC_EXPORT int lvwc_run_lvm(struct lvwc_ctx *ctx, const char *const *args);

#endif
