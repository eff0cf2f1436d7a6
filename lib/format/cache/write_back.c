/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "format/cache/write_back.h"

#include <inttypes.h>

#include "core/clock.h"
#include "core/log.h"
#include "format/cache/entry_table.h"
#include "format/contents/queued_io.h"
#include "system/device/direct_io.h"

#define REQUEST_BYTES LVWC_MIB
/* A queue takes longer to set up and take down than it saves on fewer blocks. */
#define LEAST_QUEUED_BLOCKS 256

struct copy {
	struct lvwc_ctx *ctx;
	const struct lvwc_image *image;
	const struct lvwc_superblock *superblock;
	struct lvwc_volume *origin;
	uint64_t deadline_ms;
	struct lvwc_write_back_result *result;
	aio_context_t queue; /* or 0 */
	char *buffer;
	size_t buffered; /* bytes, which these pieces are yet to write */
	struct lvwc_piece pieces[LVWC_DEEPEST_QUEUE];
	size_t piece_count;

	struct lvwc_work work;

	uint64_t lost_first; /* a stretch of origin blocks that is yet to be reported */
	uint64_t lost_count;
	char lost_why[256];
};

static void warn_of_damage(void *ctx, const char *text)
{
	lvwc_warn(ctx, "%s", text);
}

static void report_lost(struct copy *copy)
{
	uint64_t block_size = copy->superblock->block_size;

	if (copy->lost_count > 0)
		lvwc_warn(
			copy->ctx,
			"%s: the %" PRIu64 " bytes for origin offset %" PRIu64
			" are unreadable in the cache (%s); the origin keeps its older data there",
			copy->image->name, copy->lost_count * block_size,
			copy->lost_first * block_size, copy->lost_why);
	copy->lost_count = 0;
}

static void note_lost(struct copy *copy, uint64_t block)
{
	if (block != copy->lost_first + copy->lost_count)
		report_lost(copy);
	if (copy->lost_count++ == 0) {
		copy->lost_first = block;
		lvwc_format(copy->lost_why, sizeof(copy->lost_why), "%s",
			    lvwc_ctx_error(copy->ctx));
	}
	copy->result->lost_blocks++;
}

static int check_may_go_on(struct copy *copy)
{
	if (copy->deadline_ms && lvwc_now_ms() >= copy->deadline_ms)
		return lvwc_fail(
			copy->ctx, -ETIMEDOUT, "time ran out with %s of %s left to write back",
			lvwc_format_size(copy->work.progress.left_bytes).text, copy->image->name);
	return lvwc_check_interrupt(copy->ctx);
}

/* Puts after what is buffered the entries' blocks, reading neighbouring slots at once. */
static int gather(struct copy *copy, const struct lvwc_entry *entries, size_t count)
{
	uint64_t block_size = copy->superblock->block_size;
	size_t end;

	for (size_t i = 0; i < count; i = end) {
		for (end = i + 1; end < count; end++)
			if (entries[end].slot != entries[i].slot + (end - i))
				break;
		LVWC_TRY(lvwc_volume_read(
			copy->image->cache,
			copy->superblock->data_offset + entries[i].slot * block_size,
			copy->buffer + copy->buffered + i * block_size, (end - i) * block_size));
	}
	return 0;
}

static void advance(struct copy *copy, uint64_t bytes)
{
	copy->work.progress.left_bytes -= bytes;
	lvwc_report_work(copy->ctx, &copy->work, false);
}

/* Unless the queue writes every byte, the pieces are written again singly, which names a fault. */
static int write_buffered(struct copy *copy)
{
	const bool is_written = copy->queue && copy->piece_count > 1 &&
				lvwc_queue_run(&copy->queue, copy->origin, true, copy->pieces,
					       copy->piece_count) == (int64_t)copy->buffered;

	for (const struct lvwc_piece *at = copy->pieces; at < copy->pieces + copy->piece_count;
	     at++) {
		int rc = is_written
				 ? 0
				 : lvwc_volume_write(copy->origin, at->offset, at->data, at->size);

		if (rc < 0)
			return lvwc_fail(copy->ctx, rc,
					 "the origin of %s failed at offset %" PRIu64 ": %s",
					 copy->image->name, at->offset, lvwc_ctx_error(copy->ctx));
		copy->result->written_blocks += at->size / copy->superblock->block_size;
		advance(copy, at->size);
	}
	copy->piece_count = copy->buffered = 0;
	return 0;
}

/* The entries are for consecutive origin blocks. */
static int copy_request(struct copy *copy, const struct lvwc_entry *entries, size_t count)
{
	uint64_t block_size = copy->superblock->block_size;
	int rc;

	if (!copy->queue || copy->piece_count == LVWC_DEEPEST_QUEUE ||
	    copy->buffered + count * block_size > REQUEST_BYTES)
		LVWC_TRY(write_buffered(copy));
	LVWC_TRY(check_may_go_on(copy));
	rc = gather(copy, entries, count);
	if (rc == -ENOMEM)
		return rc;
	if (rc < 0 && count > 1) {
		/* Halving finds the bad blocks, and leaves the others in large requests. */
		LVWC_TRY(copy_request(copy, entries, count / 2));
		return copy_request(copy, entries + count / 2, count - count / 2);
	}

	if (rc < 0) {
		note_lost(copy, entries->block);
		if (copy->result->lost)
			LVWC_TRY(lvwc_ranges_add(copy->ctx, copy->result->lost,
						 entries->block * block_size, block_size));
		advance(copy, block_size);
		return 0;
	}
	copy->pieces[copy->piece_count++] =
		(struct lvwc_piece){ entries->block * block_size, count * block_size,
				     copy->buffer + copy->buffered };
	copy->buffered += count * block_size;
	return 0;
}

static int copy_all(struct copy *copy, const struct lvwc_entry_list *dirty)
{
	LVWC_AUTO(lvwc_free_release) char *buffer = lvwc_aligned_buffer(REQUEST_BYTES);
	const struct lvwc_entry *entries = dirty->items;
	size_t most = REQUEST_BYTES / copy->superblock->block_size;
	size_t end;
	int rc = 0;

	if (!buffer)
		return lvwc_fail_memory(copy->ctx);
	copy->buffer = buffer;
	copy->queue = dirty->count >= LEAST_QUEUED_BLOCKS ? lvwc_queue_open() : 0;
	copy->work.progress = (struct lvwc_progress){
		.volume = copy->image->name,
		.activity = "writing back",
		.total_bytes = (uint64_t)dirty->count * copy->superblock->block_size,
		.left_bytes = (uint64_t)dirty->count * copy->superblock->block_size,
	};
	lvwc_report_work(copy->ctx, &copy->work, false);

	for (size_t i = 0; rc == 0 && i < dirty->count; i = end) {
		/* Requests end on multiples of their size, which spares RAID a partial stripe. */
		for (end = i + 1; end < dirty->count && entries[end].block % most != 0; end++)
			if (entries[end].block != entries[end - 1].block + 1)
				break;
		rc = copy_request(copy, entries + i, end - i);
	}
	if (rc == 0)
		rc = write_buffered(copy);
	lvwc_queue_release(&copy->queue);
	if (rc == 0)
		rc = lvwc_volume_sync(copy->origin);
	lvwc_report_work(copy->ctx, &copy->work, true);
	report_lost(copy);
	return rc;
}

int lvwc_image_write_back(struct lvwc_ctx *ctx, const struct lvwc_image *image,
			  struct lvwc_volume *origin, uint64_t deadline_ms,
			  struct lvwc_write_back_result *result)
{
	LVWC_AUTO(lvwc_entry_list_release) struct lvwc_entry_list dirty = { 0 };
	struct lvwc_image paired = *image;
	struct lvwc_entry_table table = {
		.ctx = ctx, .image = &paired, .on_damage = warn_of_damage, .data = ctx
	};
	struct copy copy = {
		.ctx = ctx,
		.image = &paired,
		.superblock = &table.superblock,
		.origin = origin,
		.deadline_ms = deadline_ms,
		.result = result,
	};

	*result = (struct lvwc_write_back_result){ .lost = result->lost };
	LVWC_TRY(lvwc_superblock_need(ctx, image, &table.superblock));
	if (!paired.origin_bytes)
		paired.origin_bytes = lvwc_volume_bytes(origin);
	if (table.superblock.state == LVWC_IMAGE_FORMATTED)
		LVWC_TRY(lvwc_entry_table_list_dirty(&table, &dirty));
	result->lost_blocks = result->unplaced_blocks =
		table.counts.damaged + table.counts.unreadable;
	if (table.counts.cut_off)
		lvwc_notice(ctx,
			    "%s: dropping %" PRIu64 " cached blocks past its end, left by lvreduce",
			    image->name, table.counts.cut_off);

	/* Sync even with nothing to copy: writes that went around the cache may not be durable. */
	return dirty.count > 0 ? copy_all(&copy, &dirty) : lvwc_volume_sync(origin);
}
