/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Watching a volume's real load, to say whether a cache helps it. See lvwc-advise(8). */
#ifndef LVWC_PUBLIC_ADVISE_H
#define LVWC_PUBLIC_ADVISE_H

#include <lvwc/context.h>

struct lvwc_advice;

/* Zero what you do not need. */
struct lvwc_advise_options {
	size_t struct_size;   /* sizeof(struct lvwc_advise_options) */
	uint64_t duration_ms; /* 0 for ten seconds */
};

enum lvwc_verdict {
	LVWC_VERDICT_UNKNOWN,
	LVWC_VERDICT_NO_CACHE,
	LVWC_VERDICT_CACHE,
};

/*
 * `volume` may also be the path of a mount point, a file or a device on it.
 * Changes nothing, and holds no lock while it watches. An interrupt ends the watch early, and the
 * advice is then on what was seen. `options` may be NULL.
 */
LVWC_EXPORT int lvwc_advise(struct lvwc_ctx *ctx, const char *volume,
			    const struct lvwc_advise_options *options, struct lvwc_advice **out);
LVWC_EXPORT void lvwc_advice_free(struct lvwc_advice *advice);

/* The advice owns every text. */
LVWC_EXPORT enum lvwc_verdict lvwc_advice_verdict(const struct lvwc_advice *advice);
LVWC_EXPORT const char *lvwc_advice_summary(const struct lvwc_advice *advice);
/* A statement with the figures behind it. NULL past the last. */
LVWC_EXPORT const char *lvwc_advice_reason(const struct lvwc_advice *advice, size_t index);
/* The command that acts on the advice, or NULL when there is nothing to do. */
LVWC_EXPORT const char *lvwc_advice_command(const struct lvwc_advice *advice);
/* NULL when memory runs out. */
LVWC_EXPORT const char *lvwc_advice_json(struct lvwc_advice *advice);

#endif
