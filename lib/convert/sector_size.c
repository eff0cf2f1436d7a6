/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A cache's block size becomes the volume's sector size, on which its contents may depend. */
#include "cache_format/layout.h"
#include "contents/signatures.h"
#include "convert/checks.h"
#include "device/sysfs.h"

#define LARGE_BLOCK 4096U

unsigned lvwc_sector_size_now(const struct lvwc_state *state)
{
	uint64_t size;

	if (state->active &&
	    lvwc_sysfs_u64(state->holder.number, "queue/logical_block_size", &size) == 0)
		return (unsigned)size;
	return state->cached ? state->settings.block_size : lvwc_lv_sector_size(state->lv);
}

int lvwc_probe_volume(struct lvwc_job *job, struct lvwc_contents *contents)
{
	LVWC_AUTO(lvwc_volume_release) struct lvwc_volume *volume = NULL;
	const struct lvwc_state *state = &job->state;
	const struct lvwc_lv *lv = state->cached ? state->origin : state->lv;
	int rc;

	/* A pool's data is the chunks of many volumes, in no order. */
	if (state->role == LVWC_ROLE_POOL_DATA || state->holder.suspended ||
	    (state->running && state->origin_device.suspended) ||
	    (!state->active && !lvwc_lv_is_linear_or_striped(lv)))
		return 0;
	if (state->active) {
		rc = lvwc_dm_open(job->ctx, &state->holder, false);
		rc = rc < 0 ? rc : lvwc_volume_open_fd(job->ctx, job->volume, rc, &volume);
	} else {
		rc = lvwc_volume_open_lv(lv, false, &volume);
	}
	if (rc == 0)
		rc = lvwc_probe_contents(job->ctx, volume, lvwc_sector_size_now(state), contents);
	return rc < 0 ? rc : 1;
}

static int check_requested(struct lvwc_job *job, const struct lvwc_contents *contents,
			   uint32_t size)
{
	const struct lvwc_state *state = &job->state;
	unsigned now = lvwc_sector_size_now(state);

	if (size < now)
		return lvwc_fail(
			job->ctx, -EOPNOTSUPP,
			"block_size=%u is smaller than the %u-byte sectors of the disks under "
			"%s; leave block_size out",
			size, now, job->volume);
	if (lvwc_lv_sectors(state->lv) * LVWC_SECTOR % size)
		return lvwc_fail(
			job->ctx, -EOPNOTSUPP,
			"the size of %s is not a multiple of block_size=%u, so its end would "
			"be out of reach; extend it, or leave block_size out",
			job->volume, size);
	if (size == now)
		return 0;
	if (contents && contents->block_size && contents->block_size < size)
		return lvwc_fail(job->ctx, -EOPNOTSUPP,
				 "%s holds %s, which uses sectors of %u bytes and would break with "
				 "block_size=%u; leave block_size out",
				 job->volume, contents->signatures, contents->block_size, size);
	if (!contents && state->role != LVWC_ROLE_POOL_DATA && !job->preview && !job->options.force)
		return lvwc_fail(
			job->ctx, -EOPNOTSUPP,
			"cannot see whether what %s holds works with block_size=%u; activate "
			"it first, leave block_size out, or add --force",
			job->volume, size);
	if (!contents || (!contents->blank && !contents->block_size) || state->holder.open_count)
		lvwc_remark(job, LVWC_LOG_WARNING,
			    "the sectors of %s grow from %u to %u bytes: any smaller I/O will fail",
			    job->volume, now, size);
	return 0;
}

/* Why the volume must keep small sectors, or NULL. `could`: its contents would allow more. */
static const char *keeps_sectors_because(struct lvwc_job *job, const struct lvwc_contents *contents,
					 bool *could)
{
	const struct lvwc_state *state = &job->state;

	if (state->role == LVWC_ROLE_POOL_DATA)
		return "it is a thin pool";
	if (lvwc_lv_sectors(state->lv) * LVWC_SECTOR % LARGE_BLOCK)
		return "its size is not a multiple of 4096";
	if (contents && contents->block_size && contents->block_size < LARGE_BLOCK)
		return contents->partition_table[0] ? "its partition table counts in them"
						    : "what it holds uses them";
	*could = true;
	if (!contents || (!contents->blank && !contents->block_size))
		return "what it holds may use them";
	if (state->role == LVWC_ROLE_REAL)
		return "its snapshots may use them";
	if (lvwc_dm_is_in_use(job->ctx, &state->holder))
		return "it is open, and a program may be using them";
	return NULL;
}

static struct lvwc_text index_size(const struct lvwc_cachevol *cachevol, uint32_t block_size)
{
	uint64_t blocks = lvwc_image_block_count(cachevol->sectors * LVWC_SECTOR, block_size);

	return lvwc_format_size(lvwc_index_bytes(blocks, cachevol->mode));
}

static void announce_growth(struct lvwc_job *job, const struct lvwc_cachevol *cachevol,
			    uint32_t size, const char *reason)
{
	unsigned now = lvwc_sector_size_now(&job->state);

	if (size != now && !job->made_origin && (cachevol->lv || job->options.test))
		lvwc_remark(job, LVWC_LOG_NOTICE,
			    "the sector size of %s changes from %u to %u bytes, because %s. The "
			    "cache takes %s of RAM",
			    job->volume, now, size, reason, index_size(cachevol, size).text);
}

int lvwc_choose_block_size(struct lvwc_job *job, const struct lvwc_cachevol *cachevol,
			   const struct lvwc_contents *contents, struct lvwc_settings *settings)
{
	char saving[128] = "";
	unsigned now = lvwc_sector_size_now(&job->state);
	const char *reason;
	bool could = false;

	if (settings->block_size) {
		int rc = check_requested(job, contents, settings->block_size);

		if (rc == 0)
			announce_growth(job, cachevol, settings->block_size,
					"block_size asks for that");
		return rc;
	}
	reason = now < LARGE_BLOCK ? keeps_sectors_because(job, contents, &could) : NULL;
	settings->block_size = reason ? now : LARGE_BLOCK;
	if (!reason)
		announce_growth(job, cachevol, LARGE_BLOCK, "nothing on it needs smaller ones");
	if (!reason || !(cachevol->lv || job->options.test))
		return 0;
	if (could)
		lvwc_format(saving, sizeof(saving),
			    "; if all its I/O is in multiples of 4 KiB, block_size=4096 needs %s",
			    index_size(cachevol, LARGE_BLOCK).text);
	lvwc_remark(job, LVWC_LOG_NOTICE,
		    "%s keeps its %u-byte sectors, because %s. The cache takes %s of RAM%s",
		    job->volume, now, reason, index_size(cachevol, now).text, saving);
	return 0;
}

int lvwc_check_detached_sector_size(struct lvwc_job *job)
{
	const struct lvwc_state *state = &job->state;
	struct lvwc_contents contents = { 0 };
	unsigned after;

	/* Once the cache is draining on our account, this has been settled. */
	if (!state->cached || job->stopped_caching || (state->active && !state->running))
		return 0;
	after = lvwc_lv_sector_size(state->origin);
	/* What cannot be read now is no reason to keep a cache. */
	if (state->settings.block_size <= after || state->instance.status.error ||
	    lvwc_probe_volume(job, &contents) != 1 || !contents.partition_table[0])
		return 0;
	if (job->options.force) {
		lvwc_remark(job, LVWC_LOG_WARNING,
			    "the %s partition table on %s counts in sectors of %u bytes; reach it "
			    "with \"losetup -P -b %u\"",
			    contents.partition_table, job->volume, state->settings.block_size,
			    state->settings.block_size);
		return 0;
	}
	return lvwc_fail(
		job->ctx, -EOPNOTSUPP,
		"%s holds a %s partition table that counts in the cache's %u-byte sectors, "
		"and would have sectors of %u bytes without it. \"lvwc replace\" moves a "
		"cache and keeps them; --force detaches anyway, losing no data",
		job->volume, contents.partition_table, state->settings.block_size, after);
}
