/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Building text: in a memory pool, or in a stream that ends as one allocation. */
#pragma once

#include <libdevmapper.h>
#include <stdio.h>

#include "core/context.h"

/* Returns NULL when memory runs out. */
char *lvwc_pool_printf(struct dm_pool *pool, const char *format, ...) LVWC_PRINTF(2, 3);

/* These take NULL too, and fit LVWC_AUTO. */
void lvwc_pool_release(struct dm_pool **pool);
void lvwc_hash_release(struct dm_hash_table **table);

struct lvwc_stream {
	FILE *file;
	char *text;
	size_t size;
};

int lvwc_stream_open(struct lvwc_ctx *ctx, struct lvwc_stream *stream);
/* Hands over what was written, which the caller frees. */
int lvwc_stream_take(struct lvwc_ctx *ctx, struct lvwc_stream *stream, char **text);
void lvwc_stream_release(struct lvwc_stream *stream);
