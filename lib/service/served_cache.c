/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "service/served_cache.h"

#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/log.h"
#include "dm/flush_pass.h"
#include "dm/query.h"
#include "dm/samples.h"
#include "dm/sorted_pass.h"
#include "format/contents/read_timing.h"
#include "format/metadata/lock.h"
#include "plan/drain/pass_rules.h"
#include "service/deep_queue.h"
#include "service/obstacles.h"
#include "service/sorter.h"
#include "system/device/sysfs.h"

/* Reading the backlog in vain takes at most one part in this many of the time. */
#define REST_FACTOR 200
#define LEAST_REST_MS 3000
#define MEASURED_PLACES 8192
#define MOST_WRITEBACK_SHARE 0.75
#define LEAST_SLOWNESS 0.25
#define SHORTEST_TELLING_PASS_MS 1000
/* A pass on a disk that was busy with something else must not rule out passes for good. */
#define FORGET_PACE_MS 600000
#define TIDY_AGAIN_MS 600000

/* Says why, unless that kind of reason was also the last one. Gives 0. */
#define HOLD_BACK(ctx, served, format, ...)                                                        \
	(is_new_reason(ctx, served, format)                                                        \
		 ? (lvwc_notice(ctx, "%s: holding back, because " format, (served)->volume,        \
				##__VA_ARGS__),                                                    \
		    0)                                                                             \
		 : 0)

static bool is_new_reason(struct lvwc_ctx *ctx, struct lvwc_served_cache *served,
			  const char *format)
{
	const char *kind = strcmp(format, "%s") == 0 ? lvwc_ctx_error(ctx) : format;
	bool is_new = strcmp(served->held_back, kind) != 0;

	lvwc_format(served->held_back, sizeof(served->held_back), "%s", kind);
	return is_new;
}

static uint64_t written_sectors(dev_t origin)
{
	return lvwc_io_counters_of(origin).write_sectors;
}

static void learn(struct lvwc_served_cache *served, double slowness)
{
	served->slowness = LVWC_MAX(slowness, LEAST_SLOWNESS);
	served->learnt_ms = lvwc_now_ms();
}

static struct lvwc_pass_facts facts_of(struct lvwc_served_cache *served,
				       const struct lvwc_cache_status *cache, uint64_t max_pass_ms)
{
	const struct lvwc_cache_facts *facts = &cache->facts;
	const struct lvwc_activity *recent = &cache->recent;
	uint64_t total = facts->status.total_blocks * facts->settings.block_size;
	uint64_t high = 0;
	double rate = 0;

	if (!recent->ms || recent->volume.reads || recent->volume.writes ||
	    cache->totals.volume.in_flight)
		served->busy_ms = lvwc_now_ms();
	if (!served->learnt_ms || lvwc_now_ms() - served->learnt_ms > FORGET_PACE_MS)
		served->slowness = 0;
	lvwc_setting_effective(&facts->settings, LVWC_SETTING_HIGH_WATERMARK, facts->mode, &high);
	lvwc_activity_rate(recent, LVWC_RATE_WRITE_BYTES, &rate);
	return (struct lvwc_pass_facts){
		.total_bytes = total,
		.used_bytes = lvwc_used_blocks(&facts->status) * facts->settings.block_size,
		.high_bytes = total / 100 * high,
		.has_max_age = facts->settings.given[LVWC_SETTING_MAX_AGE],
		.write_rate = (uint64_t)rate,
		.idle_ms = lvwc_now_ms() - served->busy_ms,
		.max_pass_ms = max_pass_ms,
		.slowness = served->slowness,
	};
}

static int read_backlog(struct lvwc_ctx *ctx, struct lvwc_served_cache *served,
			const struct lvwc_instance *instance)
{
	uint64_t start = lvwc_now_ms();
	int rc = lvwc_sample_backlog(ctx, served->volume, instance, &served->backlog);

	served->rest_until_ms =
		lvwc_now_ms() + LVWC_MAX(LEAST_REST_MS, REST_FACTOR * (lvwc_now_ms() - start));
	return rc;
}

/* Reads in a pass's order stand in for its writes. The kernel's writeback takes a share meanwhile.
 */
static int measure_pace(struct lvwc_ctx *ctx, struct lvwc_served_cache *served,
			const struct lvwc_io_counters *recent)
{
	const struct lvwc_reads reads = { 4096, LVWC_DEEPEST_READ_QUEUE, MEASURED_PLACES };
	const uint64_t sectors = written_sectors(served->origin);
	const uint64_t start = lvwc_now_ms();
	double share = 0;
	double ms;

	LVWC_TRY(lvwc_sample_reads(ctx, served->origin, reads, &ms));
	if (recent->write_sectors)
		share = (double)((written_sectors(served->origin) - sectors) * recent->busy_ms) /
			(double)(recent->write_sectors * (lvwc_now_ms() - start + 1));
	ms *= 1 - LVWC_MIN(share, MOST_WRITEBACK_SHARE);
	learn(served, ms / LVWC_TIMED_READS / LVWC_SEEK_MS);
	served->rest_until_ms = 0;
	return 0;
}

static int start_pass(struct lvwc_ctx *ctx, struct lvwc_served_cache *served,
		      const struct lvwc_dm_device *device, const struct lvwc_pass_facts *facts,
		      int lock)
{
	uint64_t expected = lvwc_pass_expected_ms(facts, &served->backlog);
	uint64_t longest = lvwc_pass_longest_ms(facts, &served->backlog);
	struct lvwc_text size = lvwc_format_size(served->backlog.bytes);
	int result;

	if (expected > facts->max_pass_ms)
		return HOLD_BACK(ctx, served,
				 "a pass over its %s would take about %s, which is more than "
				 "--max-pass allows",
				 size.text, lvwc_format_duration(expected).text);
	if (longest > facts->max_pass_ms)
		return HOLD_BACK(ctx, served,
				 "a pass over its %s would take about %s, but the kernel may go on "
				 "with what is written meanwhile, for more than --max-pass allows",
				 size.text, lvwc_format_duration(expected).text);
	served->started_ms = lvwc_now_ms();
	served->started_sectors = written_sectors(served->origin);
	result = lvwc_sorted_pass_start(ctx, device, lock);
	if (result < 0)
		return result;
	lvwc_log(ctx, served->held_back[0] ? LVWC_LOG_NOTICE : LVWC_LOG_VERBOSE,
		 "%s: starting a pass over %s, for about %s", served->volume, size.text,
		 lvwc_format_duration(expected).text);
	served->result = result;
	served->held_back[0] = '\0';
	served->rest_until_ms = 0;
	return 0;
}

/* The reading is older than the lock, so everything that matters is looked at again under it. */
static int try_pass(struct lvwc_ctx *ctx, struct lvwc_served_cache *served,
		    const struct lvwc_cache_status *cache, const struct lvwc_pass_facts *facts)
{
	LVWC_AUTO(lvwc_fd_release) int lock = lvwc_lock_vg_for_handing_on(ctx, served->name.vg);
	struct lvwc_instance instance;
	struct lvwc_dm_device device;
	int rc = lock < 0 ? lock : lvwc_vg_may_need_extending(ctx, served->name.vg);

	if (rc != 0)
		return rc < 0 ? rc
			      : HOLD_BACK(ctx, served,
					  "dmeventd may need the lock of volume group %s to extend "
					  "a snapshot or a pool",
					  served->name.vg);
	LVWC_TRY(lvwc_dm_find_name(ctx, cache->device, &device));
	rc = device.live_table ? lvwc_dm_instance(ctx, &device, &instance) : 0;
	if (rc <= 0)
		return rc;
	LVWC_TRY(lvwc_check_may_sort(ctx, &device, &instance, served->has_failed));
	if (lvwc_flush_pass_is_running(&device))
		return HOLD_BACK(ctx, served, "another pass is running");
	served->origin = instance.line.origin;
	LVWC_TRY(read_backlog(ctx, served, &instance));
	if (!lvwc_pass_would_help(facts, &served->backlog))
		return 0;
	if (facts->slowness > 0)
		return start_pass(ctx, served, &device, facts, lock);
	/* A read of a failing disk can take very long. The next reading goes on from here. */
	lvwc_fd_release(&lock);
	return measure_pace(ctx, served, &cache->recent.origin);
}

void lvwc_served_cache_end_sorter(struct lvwc_ctx *ctx, struct lvwc_served_cache *served,
				  bool waits)
{
	int status = -1; /* The first process of a container may have reaped it already. */

	if (!served->sorter ||
	    TEMP_FAILURE_RETRY(waitpid(served->sorter, &status, waits ? 0 : WNOHANG)) == 0)
		return;
	served->sorter = 0;
	served->tidy_at_ms = status == 0         ? UINT64_MAX
			     : WIFEXITED(status) ? lvwc_now_ms() + TIDY_AGAIN_MS
						 : 0;
	lvwc_queues_recover(ctx);
}

static int start_sorter(struct lvwc_ctx *ctx, struct lvwc_served_cache *served,
			const struct lvwc_cache_status *cache)
{
	const bool waits = lvwc_writers_wait(&cache->recent, &cache->facts.status);
	const bool may_be_untidy = lvwc_now_ms() >= served->tidy_at_ms &&
				   cache->facts.settings.given[LVWC_SETTING_NOFUA];
	pid_t sorter;

	if (served->sorter || served->has_failed || cache->facts.mode != LVWC_MODE_PMEM ||
	    !(waits || may_be_untidy))
		return 0;
	sorter = lvwc_sorter_start(ctx, cache, !waits);
	served->sorter = LVWC_MAX(sorter, 0);
	return LVWC_MIN(sorter, 0);
}

void lvwc_served_cache_consider(struct lvwc_ctx *ctx, struct lvwc_served_cache *served,
				const struct lvwc_cache_status *cache, uint64_t max_pass_ms)
{
	struct lvwc_pass_facts facts = facts_of(served, cache, max_pass_ms);
	int rc;

	served->has_failed |= cache->facts.status.error != 0;
	lvwc_served_cache_end_sorter(ctx, served, false);
	rc = start_sorter(ctx, served, cache);
	/* A deep queue sorts nearly as well as a pass, and has neither of its hazards. */
	if (rc == 0 && served->result < 0 && lvwc_now_ms() >= served->rest_until_ms &&
	    lvwc_pass_is_due(&facts) && !lvwc_queues_are_deep(cache->origin_device))
		rc = try_pass(ctx, served, cache, &facts);
	/* A command that has the lock, or waits for it, goes first. */
	if (rc < 0 && rc != -EAGAIN)
		(void)HOLD_BACK(ctx, served, "%s", lvwc_ctx_error(ctx));
}

void lvwc_served_cache_end_pass(struct lvwc_ctx *ctx, struct lvwc_served_cache *served)
{
	uint64_t sectors = written_sectors(served->origin);
	uint64_t bytes = (sectors - LVWC_MIN(sectors, served->started_sectors)) * LVWC_SECTOR;
	uint64_t took = lvwc_now_ms() - served->started_ms;
	double modelled = (double)lvwc_backlog_ms(&served->backlog) * (double)bytes /
			  (double)served->backlog.bytes;
	int rc;

	if (read(served->result, &rc, sizeof(rc)) != sizeof(rc))
		rc = -ECHILD;
	lvwc_fd_release(&served->result);
	served->has_failed |= rc == -EIO;
	if (rc < 0) {
		lvwc_warn(ctx,
			  "%s: the pass failed (%s); \"lvwc status %s\" shows the cache's state",
			  served->volume, strerror(-rc), served->volume);
		served->rest_until_ms = lvwc_now_ms() + LEAST_REST_MS;
		return;
	}
	lvwc_verbose(ctx, "%s: the pass wrote %s in %s", served->volume,
		     lvwc_format_size(bytes).text, lvwc_format_duration(took).text);
	if (modelled >= SHORTEST_TELLING_PASS_MS)
		learn(served, (double)took / modelled);
}
