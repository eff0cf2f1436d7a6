/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "probe/kernel/trials.h"

#include <linux/aio_abi.h>
#include <linux/fs.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/files.h"
#include "dm/control.h"
#include "dm/query.h"
#include "system/device/direct_io.h"
#include "system/device/sysfs.h"

#define SECTORS 2048
#define BLOCK 4096
/* The cache neither writes back nor commits by itself. */
#define AT_REST "high_watermark 100 low_watermark 100 autocommit_time 3600000"

/* From the top down. */
enum layer {
	CACHE,
	SCRATCH,
	ZEROS,
	LAYER_COUNT
};

struct stack {
	struct lvwc_udev udev;
	struct lvwc_dm_device devices[LAYER_COUNT];
	int fds[LAYER_COUNT];
};

static struct lvwc_mapping mapping_of(enum layer layer)
{
	static const char *const names[LAYER_COUNT] = { "cache", "scratch", "zeros" };
	struct lvwc_mapping mapping = { .udev_flags = LVWC_UDEV_HIDDEN,
					.minor = -1,
					.read_ahead = DM_READ_AHEAD_AUTO };

	lvwc_format(mapping.name, sizeof(mapping.name), LVWC_PROBE_PREFIX "%s", names[layer]);
	lvwc_format(mapping.uuid, sizeof(mapping.uuid), "%s", mapping.name);
	return mapping;
}

/* It goes by the names, and so also removes what a killed probe has left. */
static void remove_layer(struct stack *stack, enum layer layer)
{
	struct lvwc_ctx *ctx = stack->udev.ctx;
	struct lvwc_dm_device device;

	lvwc_fd_release(&stack->fds[layer]);
	if (lvwc_dm_find_uuid(ctx, mapping_of(layer).uuid, &device) == 0 && device.exists)
		lvwc_dm_remove(&stack->udev, &device, LVWC_UDEV_HIDDEN);
}

static void stack_release(struct stack *stack)
{
	for (enum layer layer = 0; layer < LAYER_COUNT; layer++)
		remove_layer(stack, layer);
}

/* udev is neither given work nor waited for, because it may be waiting for us. */
static struct stack stack_new(struct lvwc_ctx *ctx)
{
	struct stack stack = { .udev = { .ctx = ctx,
					 .flags = DM_UDEV_DISABLE_DM_RULES_FLAG |
						  DM_UDEV_DISABLE_LIBRARY_FALLBACK },
			       .fds = { -1, -1, -1 } };

	dm_udev_set_sync_support(0);
	stack_release(&stack);
	return stack;
}

static int add_layer(struct stack *stack, enum layer layer, uint64_t sectors, const char *target,
		     const char *arguments)
{
	LVWC_AUTO(lvwc_dm_table_release) struct lvwc_dm_table table = { 0 };
	const struct lvwc_mapping mapping = mapping_of(layer);
	struct lvwc_dm_device *device = &stack->devices[layer];
	struct lvwc_ctx *ctx = stack->udev.ctx;

	LVWC_TRY(lvwc_dm_table_add(ctx, &table, sectors, target, arguments));
	LVWC_TRY(lvwc_dm_create(ctx, &mapping, device));
	LVWC_TRY(lvwc_dm_load(ctx, device, &table, false));
	LVWC_TRY(lvwc_dm_resume(&stack->udev, device, &mapping));
	stack->fds[layer] = lvwc_dm_open(ctx, device, true);
	return LVWC_MIN(stack->fds[layer], 0);
}

static int transfer(struct stack *stack, enum layer layer, bool writes, uint64_t offset,
		    char *buffer, size_t size)
{
	const int fd = stack->fds[layer];
	const ssize_t done = writes ? pwrite(fd, buffer, size, (off_t)offset)
				    : pread(fd, buffer, size, (off_t)offset);

	return done == (ssize_t)size
		       ? 0
		       : lvwc_fail_errno(stack->udev.ctx, "cannot %s %s",
					 writes ? "write to" : "read", stack->devices[layer].name);
}

/* The trial proves nothing unless the cache has taken just these blocks, and no flush. */
static int expect_cached(struct stack *stack, uint64_t blocks)
{
	struct lvwc_ctx *ctx = stack->udev.ctx;
	struct lvwc_instance now;

	if (lvwc_dm_instance(ctx, &stack->devices[CACHE], &now) != 1 || now.status.error ||
	    lvwc_used_blocks(&now.status) != blocks ||
	    (now.status.counter_count && now.status.counters[LVWC_COUNTER_FLUSHES]))
		return lvwc_fail(ctx, -EPROTO, "the probe's cache did not behave as expected");
	return 0;
}

/* Caches the first and the last of three blocks, and reads them at once and one by one. */
static int read_around_gap(struct stack *stack, size_t block)
{
	LVWC_AUTO(lvwc_free_release) char *written = lvwc_aligned_buffer(3 * block);
	LVWC_AUTO(lvwc_free_release) char *read = lvwc_aligned_buffer(3 * block);
	bool misreads;

	if (!written || !read)
		return lvwc_fail_memory(stack->udev.ctx);
	memset(written, 0, 3 * block);
	for (size_t i = 0; i < 3; i += 2)
		LVWC_TRY(transfer(stack, CACHE, true, i * block,
				  memset(written + i * block, 'a' + (int)i, block), block));
	LVWC_TRY(transfer(stack, CACHE, false, 0, memset(read, '?', 3 * block), 3 * block));
	misreads = memcmp(read, written, 3 * block) != 0;
	for (size_t i = 0; i < 3; i++)
		LVWC_TRY(transfer(stack, CACHE, false, i * block, read + i * block, block));
	LVWC_TRY(expect_cached(stack, 2));
	/* lvm writes these sectors back as it found them, along with a metadata area's header. */
	if (memcmp(read, written, 3 * block) != 0)
		return lvwc_fail(stack->udev.ctx, -EAGAIN, "another program disturbed the probe");
	return misreads;
}

static int run_on_scratch(struct stack *stack, uint64_t start, size_t block)
{
	LVWC_AUTO(lvwc_free_release) char *first = lvwc_aligned_buffer(block);
	const dev_t scratch = stack->devices[SCRATCH].number;

	if (!first)
		return lvwc_fail_memory(stack->udev.ctx);
	/* Older kernels do not refuse this, but crash. */
	if (!lvwc_device_is_dax(scratch))
		return lvwc_fail(stack->udev.ctx, -EOPNOTSUPP, "the probe's device has no DAX");
	LVWC_TRY(transfer(stack, SCRATCH, true, start, memset(first, 0, block), block));
	LVWC_TRY(add_layer(stack, CACHE, SECTORS, "writecache",
			   lvwc_words("p %s %s %zu 8 start_sector %" PRIu64 " " AT_REST,
				      lvwc_device_number_text(stack->devices[ZEROS].number).text,
				      lvwc_device_number_text(scratch).text, block, start / 512)
				   .text));
	/* Without its magic number, nobody takes this for a cache with someone's writes. */
	LVWC_TRY(transfer(stack, SCRATCH, false, start, first, block));
	LVWC_TRY(transfer(stack, SCRATCH, true, start, memset(first, 0, sizeof(uint32_t)), block));
	return read_around_gap(stack, block);
}

/* A failure's message must survive the removal of the devices. */
static int finish(struct stack *stack, int result)
{
	char error[LVWC_MESSAGE_SIZE];

	memcpy(error, stack->udev.ctx->error, sizeof(error));
	stack_release(stack);
	return lvwc_fail(stack->udev.ctx, result, "%s", error);
}

static int borrow_scratch(struct stack *stack, const struct lvwc_scratch *scratch)
{
	const size_t size = (size_t)LVWC_SCRATCH_BLOCKS * scratch->block_size;
	const uint64_t start = scratch->start % (uint64_t)getpagesize();
	LVWC_AUTO(lvwc_free_release) char *saved = lvwc_aligned_buffer(size);
	int result;

	if (!saved)
		return lvwc_fail_memory(stack->udev.ctx);
	LVWC_TRY(add_layer(stack, ZEROS, SECTORS, "zero", ""));
	/* This device ends where the scratch bytes do, so the kernel cannot reach past them. */
	LVWC_TRY(add_layer(stack, SCRATCH, (start + size) / LVWC_SECTOR, "linear",
			   lvwc_words("%s %" PRIu64, lvwc_device_number_text(scratch->device).text,
				      (scratch->start - start) / 512)
				   .text));
	LVWC_TRY(transfer(stack, SCRATCH, false, start, saved, size));
	result = run_on_scratch(stack, start, scratch->block_size);
	remove_layer(stack, CACHE);
	LVWC_TRY(transfer(stack, SCRATCH, true, start, saved, size));
	return result;
}

int lvwc_try_misread(struct lvwc_ctx *ctx, const struct lvwc_scratch *scratch)
{
	struct stack stack = stack_new(ctx);

	return finish(&stack, borrow_scratch(&stack, scratch));
}

/* Only an asynchronous write has forced unit access with no flush after it. */
static int write_with_fua(struct stack *stack)
{
	LVWC_AUTO(lvwc_free_release) char *block = lvwc_aligned_buffer(BLOCK);
	struct iocb request = { .aio_lio_opcode = IOCB_CMD_PWRITE,
				.aio_fildes = (uint32_t)stack->fds[CACHE],
				.aio_buf = (uintptr_t)block,
				.aio_nbytes = BLOCK,
				.aio_rw_flags = RWF_DSYNC };
	struct io_event done = { 0 };
	aio_context_t queue = 0;
	int rc = 0;

	if (!block)
		return lvwc_fail_memory(stack->udev.ctx);
	memset(block, 0, BLOCK);
	if (syscall(SYS_io_setup, 1, &queue) < 0 ||
	    syscall(SYS_io_submit, queue, 1, (struct iocb *[]){ &request }) != 1 ||
	    syscall(SYS_io_getevents, queue, 1, 1, &done, NULL) != 1 || done.res != BLOCK)
		rc = lvwc_fail_errno(stack->udev.ctx, "cannot make an asynchronous write");
	syscall(SYS_io_destroy, queue);
	return rc;
}

/* A commit shows as writes to the cache's device beyond the block itself. */
static int count_commit(struct stack *stack)
{
	struct lvwc_io_counters before = { 0 };
	struct lvwc_io_counters after = { 0 };
	uint64_t bytes;
	dev_t zeros;

	LVWC_TRY(add_layer(stack, ZEROS, SECTORS, "zero", ""));
	zeros = stack->devices[ZEROS].number;
	LVWC_TRY(add_layer(stack, CACHE, SECTORS, "writecache",
			   lvwc_words("s %s %s %d 6 " AT_REST, lvwc_device_number_text(zeros).text,
				      lvwc_device_number_text(zeros).text, BLOCK)
				   .text));
	lvwc_sysfs_io_counters(zeros, &before);
	LVWC_TRY(write_with_fua(stack));
	lvwc_sysfs_io_counters(zeros, &after);
	LVWC_TRY(expect_cached(stack, 1));
	bytes = (after.write_sectors - before.write_sectors) * LVWC_SECTOR;
	/* The formatting of the cache shows that the first reading worked. */
	if (!before.write_sectors || after.write_sectors < before.write_sectors || bytes < BLOCK)
		return lvwc_fail(stack->udev.ctx, -ENODATA, "the kernel does not count its writes");
	return bytes == BLOCK;
}

int lvwc_try_lost_write(struct lvwc_ctx *ctx)
{
	struct stack stack = stack_new(ctx);

	return finish(&stack, count_commit(&stack));
}
