/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Each resume reads the cache's entries. If that fails, the instance starts all the same, with its
 * error flag set, and serves the origin's stale data in place of the blocks that it has missed.
 */
#pragma once

#include "core/context.h"
#include "format/segment/status_line.h"

/* Reads the entries on the device `cache`. Gives -EUCLEAN if the kernel would fail to. */
int lvwc_entries_check_readable(struct lvwc_ctx *ctx, const char *volume, dev_t cache,
				const struct lvwc_settings *settings);
/* Gives -EUCLEAN if a running instance lacks blocks that its cache holds. */
int lvwc_entries_check_indexed(struct lvwc_ctx *ctx, const char *volume,
			       const struct lvwc_instance *instance);
