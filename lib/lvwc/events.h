/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What happened to caches, as LVM's archive shows it. See lvwc-history(8). */
#ifndef LVWC_PUBLIC_EVENTS_H
#define LVWC_PUBLIC_EVENTS_H

#include <lvwc/context.h>

struct lvwc_events;

/* The list owns it and its texts. Later versions may add members at the end. */
struct lvwc_event {
	int64_t time;        /* in seconds since the epoch; -1 when the archive does not show it */
	const char *volume;  /* "vg/lv", as it was called then */
	const char *kind;    /* "attached", "tuned", "replaced", "detached" or "removed" */
	const char *text;    /* the cache, or what changed */
	const char *command; /* NULL when the archive does not show it */
};

/* `volumes` are VGs and volumes, ending with NULL; without any, every VG is meant. */
LVWC_EXPORT int lvwc_events_read(struct lvwc_ctx *ctx, const char *const *volumes,
				 struct lvwc_events **out);
LVWC_EXPORT void lvwc_events_free(struct lvwc_events *events);

/* The oldest comes first. NULL past the last. */
LVWC_EXPORT const struct lvwc_event *lvwc_events_get(const struct lvwc_events *events,
						     size_t index);
/* The list owns the text, which is NULL when memory runs out. */
LVWC_EXPORT const char *lvwc_events_json(struct lvwc_events *events);

#endif
