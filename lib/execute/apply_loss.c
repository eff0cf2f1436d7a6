/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "execute/apply_loss.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

#include "core/log.h"
#include "execute/array_side.h"
#include "format/cache/entry_table.h"
#include "format/cache/layout.h"
#include "format/cache/write_back.h"
#include "format/segment/empty_proof.h"
#include "format/segment/layers.h"
#include "report/files/files.h"
#include "system/device/media.h"
#include "system/device/stack.h"
#include "system/lvm/config.h"

static struct lvwc_tally new_tally(const struct lvwc_job *job)
{
	return (struct lvwc_tally){ .time = time(NULL),
				    .complete_time = lvwc_last_complete(job->snapshot.lv) };
}

static void doubt_unplaced(struct lvwc_tally *tally, uint64_t blocks)
{
	if (blocks)
		lvwc_format(tally->doubt, sizeof(tally->doubt),
			    "%" PRIu64 " entries of the cache are damaged or unreadable", blocks);
}

/* The running cache need not be the one of the metadata. */
static int open_running(struct lvwc_job *job, struct lvwc_image *image)
{
	LVWC_AUTO(lvwc_volume_release) struct lvwc_volume *volume = NULL;
	const struct lvwc_snapshot *now = &job->snapshot;
	const struct lvwc_table_line *line = &now->instance.line;

	if (lvwc_stack_is_suspended(now->device->number))
		return lvwc_fail(job->ctx, -EBUSY, "%s is suspended", now->device->name);
	/* In pmem mode, a flush would touch the memory that is gone, and crash the kernel. */
	if (now->cache_outage.is_dead)
		return lvwc_fail(job->ctx, -ENODEV, "its cache cannot be read: %s",
				 now->cache_outage.words);
	/* In ssd mode, the entries reach the device only with a flush. */
	if (!now->instance.status.error && !now->origin_outage.is_dead) {
		LVWC_TRY(lvwc_job_open_device(job, now->device, false, &volume));
		LVWC_TRY(lvwc_volume_sync(volume));
	}
	*image = lvwc_job_image(job, &line->settings);
	image->block_size = line->settings.block_size;
	image->origin_bytes = now->instance.sectors * LVWC_SECTOR;
	image->cached = now->cached ? now->lv : NULL;
	return lvwc_job_open_device(job, lvwc_device_by_number(now, line->cache), false,
				    &image->cache);
}

static int read_ranges(struct lvwc_job *job, struct lvwc_tally *tally)
{
	LVWC_AUTO(lvwc_image_release) struct lvwc_image image = { 0 };
	LVWC_AUTO(lvwc_entry_list_release) struct lvwc_entry_list dirty = { 0 };
	struct lvwc_entry_table table = { .ctx = job->ctx, .image = &image };
	const struct lvwc_snapshot *now = &job->snapshot;
	const struct lvwc_status_line *status = &now->instance.status;

	if (now->running && !status->error && lvwc_used_blocks(status) == 0)
		return 0;
	LVWC_TRY(now->running ? open_running(job, &image) : lvwc_job_open_cache(job, &image));
	LVWC_TRY(lvwc_superblock_need(job->ctx, &image, &table.superblock));
	if (table.superblock.is_blank)
		return lvwc_fail(job->ctx, -ENODATA,
				 "the cache is blank: it was erased, or has never been active");
	if (table.superblock.state != LVWC_IMAGE_FORMATTED)
		return 0;
	/* A running cache goes on committing while it is read, so each entry in use counts. */
	if (now->running)
		table.superblock.sequence = LVWC_SEQUENCE_FREE;
	LVWC_TRY(lvwc_entry_table_list_dirty(&table, &dirty));
	/* For the same reason, a block that has just moved may be seen twice, like damage. */
	doubt_unplaced(tally, table.counts.unreadable + (now->running ? 0 : table.counts.damaged));
	for (size_t i = 0; i < dirty.count; i++)
		LVWC_TRY(lvwc_ranges_add(job->ctx, &tally->ranges,
					 dirty.items[i].block * table.superblock.block_size,
					 table.superblock.block_size));
	return 0;
}

/* A cache that cannot be read leaves a doubt, unless it is known to be empty. */
static int tally_cache(struct lvwc_job *job, struct lvwc_tally *tally)
{
	const int rc = read_ranges(job, tally);

	if (rc == -ENOMEM || rc == -EINTR || rc == -EACCES)
		return rc;
	if (rc < 0)
		lvwc_format(tally->doubt, sizeof(tally->doubt), "%s", job->ctx->error);
	if (lvwc_proof_holds(job->snapshot.lv))
		tally->doubt[0] = '\0';
	return 0;
}

static int record(struct lvwc_job *job, const struct lvwc_tally *tally)
{
	const struct lvwc_snapshot *now = &job->snapshot;
	struct lvwc_ctx *ctx = job->ctx;
	char complete[128];
	struct lvwc_path path;
	int rc;

	if (!tally->ranges.count && !tally->doubt[0])
		return 0;
	rc = lvwc_record_write(now->lv, tally, &path);
	if (rc < 0 && tally->ranges.count && lvwc_config_bool(ctx, "backup/archive", true))
		return lvwc_fail(ctx, rc,
				 "%s, which is to say what %s loses, so its cache is kept. Add "
				 "--config 'backup/archive_dir=\"FOLDER\"' for another place, or "
				 "--config backup/archive=0 to go on without that record",
				 ctx->error, now->volume);
	lvwc_describe_complete(tally->complete_time, complete, sizeof(complete));
	/* Of a blank cache, the planner has warned. */
	if (tally->doubt[0] && !now->facts.dirty.blank)
		lvwc_warn(ctx, "any part of %s may lack writes, as %s. %s", now->volume,
			  tally->doubt, complete);
	if (rc < 0)
		lvwc_warn(ctx, "%s, so the loss is not recorded", ctx->error);
	else if (lvwc_is_in_memory(path.text))
		lvwc_warn(ctx, "the loss is recorded in %s, which a reboot erases: keep a copy",
			  path.text);
	if (rc == 0 && tally->ranges.count)
		lvwc_notice(ctx,
			    "%s loses %s. Once it is mounted, \"lvwc files --lost %s\" names the "
			    "files to restore",
			    now->volume, lvwc_format_size(lvwc_ranges_bytes(&tally->ranges)).text,
			    now->volume);
	return 0;
}

int lvwc_apply_record_loss(struct lvwc_job *job, const struct lvwc_step *step)
{
	LVWC_AUTO(lvwc_tally_release) struct lvwc_tally tally = new_tally(job);

	(void)step;
	LVWC_TRY(tally_cache(job, &tally));
	return record(job, &tally);
}

/* A thin volume or a snapshot has no cache, but reads through that of its pool or its origin. */
static struct lvwc_lv *cache_bearer_beneath(const struct lvwc_lv *lv)
{
	const struct lvwc_lv *snapshot = lvwc_lv_user(lv, "snapshot", "cow_store");
	struct lvwc_lv *lower =
		snapshot ? lvwc_lv_link(snapshot, "origin") : lvwc_lv_link(lv, "thin_pool");

	return lower ? lvwc_lv_cache_bearer(lower) : NULL;
}

static int add_loss_beneath(const struct lvwc_tally *lower, const char *path, void *data)
{
	const struct lvwc_job *job = data;
	struct lvwc_tally tally = { .time = lower->time, .complete_time = lower->complete_time };

	lvwc_format(tally.doubt, sizeof(tally.doubt), "it lies on %s, which lost cached writes",
		    lvwc_full_name(lvwc_lv_as_named(cache_bearer_beneath(job->snapshot.lv))));
	return lvwc_files_add(&tally, path, job->operation->files);
}

int lvwc_apply_list_ranges(struct lvwc_job *job, const struct lvwc_step *step)
{
	LVWC_AUTO(lvwc_tally_release) struct lvwc_tally tally = new_tally(job);
	const struct lvwc_snapshot *now = &job->snapshot;
	struct lvwc_files *files = job->operation->files;

	(void)step;
	memcpy(files->volume, now->volume, sizeof(files->volume));
	if (now->active && !now->cache_outage.is_dead && !now->origin_outage.is_dead)
		files->device = now->device->number;
	if (!files->is_lost) {
		LVWC_TRY(tally_cache(job, &tally));
		return lvwc_files_add(&tally, NULL, files);
	}
	LVWC_TRY(lvwc_records_read(now->lv, lvwc_files_add, files));
	if (cache_bearer_beneath(now->lv))
		LVWC_TRY(lvwc_records_read(cache_bearer_beneath(now->lv), add_loss_beneath, job));
	if (files->account_count == 0)
		lvwc_notice(job->ctx,
			    "%s has no record of a loss on %s. One on another host, or by stock "
			    "LVM, would not be there",
			    lvwc_records_folder(job->ctx).text, now->volume);
	return 0;
}

static int fail_unreadable(struct lvwc_job *job, uint64_t blocks)
{
	const char *volume = job->snapshot.volume;

	if (job->operation->pair)
		return lvwc_fail(job->ctx, -EIO,
				 "%" PRIu64
				 " blocks could not be read from %s, which is kept as it "
				 "is; the others were written. To give them up, add "
				 "--discard-cached-writes",
				 blocks, job->operation->pair->image.name);
	return lvwc_fail(job->ctx, -EIO,
			 "%" PRIu64
			 " blocks of %s could not be read from its cache, which is kept as "
			 "it is. To give them up, run \"lvwc rescue --discard-cached-writes %s\"",
			 blocks, volume, volume);
}

/* A cache that no metadata describes comes open, and has no place for records. */
int lvwc_apply_write_back(struct lvwc_job *job, const struct lvwc_step *step)
{
	LVWC_AUTO(lvwc_pair_release) struct lvwc_pair own = { 0 };
	LVWC_AUTO(lvwc_tally_release) struct lvwc_tally tally = { 0 };
	struct lvwc_write_back_result result = { 0 };
	const struct lvwc_snapshot *now = &job->snapshot;
	const struct lvwc_pair *pair = now->lv ? &own : job->operation->pair;

	if (now->lv) {
		tally = new_tally(job);
		result.lost = &tally.ranges;
		LVWC_TRY(lvwc_job_open_cache(job, &own.image));
		LVWC_TRY(lvwc_job_open_lv(job, now->origin, true, &own.origin));
	}
	LVWC_TRY(lvwc_image_write_back(job->ctx, &pair->image, pair->origin, lvwc_job_deadline(job),
				       &result));
	if (now->lv)
		lvwc_notice(job->ctx, "%s: wrote %" PRIu64 " blocks (%s) to the origin",
			    now->volume, result.written_blocks,
			    lvwc_format_size(result.written_blocks * own.image.block_size).text);
	if (result.lost_blocks == 0) {
		if (now->lv)
			lvwc_note_complete(job->ctx, lvwc_record_key(now->lv).text, 0, tally.time);
		return 0;
	}
	if (!step->discards_unreadable)
		return fail_unreadable(job, result.lost_blocks);
	doubt_unplaced(&tally, result.unplaced_blocks);
	if (now->lv)
		LVWC_TRY(record(job, &tally));
	lvwc_warn(job->ctx, "%" PRIu64 " blocks of %s are lost: check its filesystem",
		  result.lost_blocks, now->volume);
	if (now->role == LVWC_ROLE_POOL_DATA)
		return 0;
	return lvwc_mark_stale_side(job, pair->origin,
				    now->lv ? lvwc_path("/dev/%s", now->volume).text
					    : lvwc_volume_label(pair->origin));
}

void lvwc_job_note_flushed(struct lvwc_job *job, int64_t time)
{
	const struct lvwc_dm_device *device = job->snapshot.device;
	struct lvwc_record_key key;

	/* A flush has no metadata, but the device's UUID begins with the same two. */
	lvwc_format(key.text, sizeof(key.text), "%s", device->uuid + strlen("LVM-"));
	lvwc_note_complete(job->ctx, key.text, device->number, time);
}
