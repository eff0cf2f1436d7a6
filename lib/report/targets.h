/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The arguments of a report: tags, VGs and volumes. */
#ifndef LVWC_REPORT_TARGETS_H
#define LVWC_REPORT_TARGETS_H

#include <libdevmapper.h>

#include "metadata/names.h"

struct lvwc_target {
	const char *tag;              /* or NULL */
	struct lvwc_volume_name name; /* no LV for a whole VG */
};

struct lvwc_targets {
	struct lvwc_target *items;
	size_t count;
	const char *tag; /* one of those among them, or NULL */
};

/* `texts` ends with NULL, or is NULL. Does no I/O. */
int lvwc_targets_parse(struct lvwc_ctx *ctx, struct dm_pool *pool, const char *const *texts,
		       struct lvwc_targets *out);

#endif
