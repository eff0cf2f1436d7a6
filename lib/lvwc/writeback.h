/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writing caches back in the order of their origins. See lvwc-writeback(8). */
#ifndef LVWC_PUBLIC_WRITEBACK_H
#define LVWC_PUBLIC_WRITEBACK_H

#include <lvwc/context.h>

/* Zero what you do not need. */
struct lvwc_writeback_options {
	size_t struct_size; /* sizeof(struct lvwc_writeback_options) */

	const char *const
		*volumes;     /* VGs and volumes, ending with NULL; none for all that rotate */
	uint64_t max_pass_ms; /* 0 for a minute */
};

/*
 * Sorts writeback until lvwc_ctx_interrupt(), and then gives 0. A pass that is under way goes on in
 * processes of its own. A child process keeps each deep queue, and calls the log function there.
 * `options` may be NULL.
 */
LVWC_EXPORT int lvwc_writeback(struct lvwc_ctx *ctx, const struct lvwc_writeback_options *options);

#endif
