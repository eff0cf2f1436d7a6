/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "core/text.h"

#include <stdarg.h>
#include <stdlib.h>

char *lvwc_pool_printf(struct dm_pool *pool, const char *format, ...)
{
	LVWC_AUTO(lvwc_free_release) char *text = NULL;
	va_list args;

	va_start(args, format);
	if (vasprintf(&text, format, args) < 0)
		text = NULL;
	va_end(args);
	return text ? dm_pool_strdup(pool, text) : NULL;
}

void lvwc_pool_release(struct dm_pool **pool)
{
	if (*pool)
		dm_pool_destroy(*pool);
}

void lvwc_hash_release(struct dm_hash_table **table)
{
	if (*table)
		dm_hash_destroy(*table);
}

int lvwc_stream_open(struct lvwc_ctx *ctx, struct lvwc_stream *stream)
{
	stream->file = open_memstream(&stream->text, &stream->size);
	return stream->file ? 0 : lvwc_fail_memory(ctx);
}

int lvwc_stream_take(struct lvwc_ctx *ctx, struct lvwc_stream *stream, char **text)
{
	bool failed = ferror(stream->file);

	failed |= fclose(stream->file) != 0;
	stream->file = NULL;
	if (failed)
		return lvwc_fail_memory(ctx);
	*text = stream->text;
	stream->text = NULL;
	return 0;
}

void lvwc_stream_release(struct lvwc_stream *stream)
{
	if (stream->file)
		fclose(stream->file);
	free(stream->text);
}
