/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "service/deep_queue.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/log.h"
#include "dm/flush_pass.h"
#include "dm/query.h"
#include "dm/run_flags.h"
#include "system/device/stack.h"
#include "system/device/sysfs.h"

#define RECORDS LVWC_RUN_DIR "/queue-"
#define DEEPEST 2048 /* that the kernel allows */
/* Reads and flushes find room at once in what writes leave of the queue. */
#define MOST_WRITES (DEEPEST - 64)
#define FEWEST_WRITES 64
#define LONGEST_DRAIN_MS 15000
#define TRIAL_MS 1500
#define POLL_MS 20

enum setting {
	THROTTLING,
	REQUESTS,
	WRITES,
	NEWER_WRITES,
	BATCH,
};

/*
 * They are written in this order. A long batch keeps the scheduler on its way across the disk,
 * although the writes are overdue. A long write_expire would do that too, but must never be used:
 * when it is lowered again, mq-deadline stops the disk for as long as the difference.
 */
static const struct {
	const char *name;
	uint64_t deep;
} settings[LVWC_QUEUE_SETTINGS] = {
	[THROTTLING] = { "queue/wbt_lat_usec", 0 },
	[REQUESTS] = { "queue/nr_requests", DEEPEST },
	[WRITES] = { "queue/iosched/async_depth", FEWEST_WRITES },
	[NEWER_WRITES] = { "queue/async_depth", FEWEST_WRITES },
	[BATCH] = { "queue/iosched/fifo_batch", 256 },
};

static void add_disk(struct lvwc_queues *queues, dev_t disk)
{
	for (size_t i = 0; i < queues->count; i++)
		if (queues->disks[i].disk == disk)
			return;
	if (queues->count < LVWC_MOST_QUEUES)
		queues->disks[queues->count++].disk = disk;
}

void lvwc_queues_find(dev_t origin, struct lvwc_queues *out)
{
	*out = (struct lvwc_queues){ .origin = origin };
	/* A partition is followed by its disk. */
	lvwc_foreach_device(at, LVWC_STACK_OF, origin)
		if (lvwc_stack_find_disk(at.device, 0, false) == at.device)
			add_disk(out, at.device);
}

uint64_t lvwc_queues_reads(const struct lvwc_queues *queues)
{
	uint64_t reads = 0;

	for (size_t i = 0; i < queues->count; i++)
		reads += lvwc_io_counters_of(queues->disks[i].disk).reads;
	return reads;
}

/* Only a mapping tells whether it is open. */
static bool is_in_use(struct lvwc_ctx *ctx, dev_t device)
{
	struct lvwc_dm_device mapping;

	if (lvwc_sysfs_string(device, "dm/name").text[0])
		return lvwc_dm_find_number(ctx, device, &mapping) < 0 || mapping.open_count;
	return lvwc_io_counters_of(device).writes || lvwc_stack_has_holder(device);
}

int lvwc_queues_check_unshared(struct lvwc_ctx *ctx, const struct lvwc_queues *queues)
{
	static const enum lvwc_relation users[] = { LVWC_PARTITIONS_OF, LVWC_HOLDERS_OF };

	lvwc_foreach_device(lower, LVWC_STACK_OF, queues->origin)
		for (size_t i = 0; lower.device != queues->origin && i < LVWC_COUNT(users); i++)
			lvwc_foreach_device(user, users[i], lower.device)
				if (!lvwc_stack_lies_on(queues->origin, user.device) &&
				    is_in_use(ctx, user.device))
					return lvwc_fail(ctx, -EBUSY, "%s uses %s too",
							 lvwc_stack_name(user.device).text,
							 lvwc_stack_name(lower.device).text);
	return 0;
}

static int check_untuned(struct lvwc_ctx *ctx, struct lvwc_queue *queue)
{
	const dev_t disk = queue->disk;
	const struct {
		const char *name;
		uint64_t value;
	} defaults[] = {
		{ "queue/rotational", 1 },
		{ "queue/iostats", 1 },
		{ settings[THROTTLING].name, 75000 },
		{ settings[REQUESTS].name,
		  2 * LVWC_MIN(lvwc_sysfs_number(disk, "mq/0/nr_tags"), 128) },
		{ settings[BATCH].name, 16 },
		{ "queue/iosched/read_expire", 500 },
		{ "queue/iosched/write_expire", 5000 },
		{ "queue/iosched/writes_starved", 2 },
	};
	uint64_t value;

	for (size_t i = 0; i < LVWC_QUEUE_SETTINGS; i++)
		queue->usual[i] = lvwc_sysfs_number(disk, settings[i].name);
	if (!strstr(lvwc_sysfs_string(disk, "queue/scheduler").text, "[mq-deadline]") ||
	    !(queue->usual[WRITES] || queue->usual[NEWER_WRITES]))
		return lvwc_fail(ctx, -EOPNOTSUPP,
				 "the scheduler of %s is not mq-deadline, of Linux 5.14 or later",
				 lvwc_stack_name(disk).text);
	for (size_t i = 0; i < LVWC_COUNT(defaults); i++)
		if (lvwc_sysfs_u64(disk, defaults[i].name, &value) == 0 &&
		    value != defaults[i].value)
			return lvwc_fail(ctx, -EPERM,
					 "%s has %s=%" PRIu64 " in place of %" PRIu64
					 ", and is left as it is",
					 lvwc_stack_name(disk).text, defaults[i].name, value,
					 defaults[i].value);
	return 0;
}

int lvwc_queues_check_untuned(struct lvwc_ctx *ctx, struct lvwc_queues *queues)
{
	for (size_t i = 0; i < queues->count; i++)
		LVWC_TRY(check_untuned(ctx, &queues->disks[i]));
	return 0;
}

/* Gives false with errno set. A setting that the disk lacks is passed over. */
static bool set(const struct lvwc_queue *queue, size_t setting, uint64_t value)
{
	LVWC_AUTO(lvwc_fd_release) int fd = -1;

	if (!queue->usual[setting])
		return true;
	fd = open(lvwc_sysfs_path(queue->disk, settings[setting].name).text, O_WRONLY | O_CLOEXEC);
	return fd >= 0 && dprintf(fd, "%" PRIu64 "\n", value) > 0;
}

static struct lvwc_path record_of(dev_t origin)
{
	return lvwc_path(RECORDS "%u:%u", major(origin), minor(origin));
}

int lvwc_queues_deepen(struct lvwc_ctx *ctx, const struct lvwc_queues *queues)
{
	const struct lvwc_path path = record_of(queues->origin);
	int record;
	int rc = 0;

	/* The record gets its name when it is locked and whole. */
	mkdir(LVWC_RUN_DIR, 0755);
	record = open(LVWC_RUN_DIR, O_WRONLY | O_TMPFILE | O_CLOEXEC, 0600);
	if (record < 0 || flock(record, LOCK_EX) < 0 ||
	    write(record, queues, sizeof(*queues)) != sizeof(*queues) ||
	    linkat(AT_FDCWD, lvwc_path("/proc/self/fd/%d", record).text, AT_FDCWD, path.text,
		   AT_SYMLINK_FOLLOW) < 0) {
		rc = lvwc_fail_errno(ctx, "cannot write %s", path.text);
		lvwc_fd_release(&record);
		return rc;
	}
	for (size_t i = 0; i < queues->count; i++)
		for (size_t setting = 0; rc == 0 && setting < LVWC_QUEUE_SETTINGS; setting++)
			if (!set(&queues->disks[i], setting, settings[setting].deep))
				rc = lvwc_fail_errno(ctx, "cannot set %s of %s",
						     settings[setting].name,
						     lvwc_stack_name(queues->disks[i].disk).text);
	if (rc < 0)
		lvwc_queues_put_back(ctx, queues, &record);
	return rc < 0 ? rc : record;
}

/* Whether nobody has given the setting a value of their own since. */
static bool is_ours(const struct lvwc_queue *queue, size_t setting)
{
	uint64_t value;

	/* The kernel derives the limit of writes from the number of requests. */
	if (setting == WRITES || setting == NEWER_WRITES)
		setting = REQUESTS;
	return lvwc_sysfs_u64(queue->disk, settings[setting].name, &value) == 0 &&
	       (value == settings[setting].deep || value == queue->usual[setting]);
}

/* Newer kernels may hold all I/O until the queue is empty, so small changes are not made. */
static bool is_far_from(const struct lvwc_queue *queue, size_t setting, uint64_t wanted)
{
	const uint64_t value = lvwc_sysfs_number(queue->disk, settings[setting].name);

	return setting == WRITES ? wanted != value
				 : wanted > value + value / 4 || wanted < value / 2;
}

void lvwc_queues_limit(const struct lvwc_queues *queues, uint64_t writes)
{
	writes = LVWC_MIN(LVWC_MAX(writes, FEWEST_WRITES), MOST_WRITES);
	for (size_t i = 0; i < queues->count; i++)
		for (size_t setting = WRITES; setting <= NEWER_WRITES; setting++)
			if (is_ours(&queues->disks[i], setting) &&
			    is_far_from(&queues->disks[i], setting, writes))
				set(&queues->disks[i], setting, writes);
}

static void put_back(struct lvwc_ctx *ctx, const struct lvwc_queue *queue, size_t setting)
{
	if (is_ours(queue, setting) && !set(queue, setting, queue->usual[setting]))
		lvwc_warn(ctx, "cannot set %s of %s back to %" PRIu64 ": %s",
			  settings[setting].name, lvwc_stack_name(queue->disk).text,
			  queue->usual[setting], strerror(errno));
}

static void run_down(struct lvwc_ctx *ctx, const struct lvwc_queues *queues)
{
	const uint64_t start = lvwc_now_ms();
	const uint64_t first = lvwc_io_counters_of(queues->origin).in_flight;
	uint64_t queued;

	lvwc_queues_limit(queues, FEWEST_WRITES);
	for (size_t i = 0; i < queues->count; i++)
		put_back(ctx, &queues->disks[i], BATCH);
	/* Some kernels ignore the limit, and their queue never gets shorter. */
	while ((queued = lvwc_io_counters_of(queues->origin).in_flight) >
		       LVWC_ORDINARY_BLOCKS / 2 * queues->count &&
	       lvwc_now_ms() - start <
		       (queued + FEWEST_WRITES < first ? LONGEST_DRAIN_MS : TRIAL_MS))
		lvwc_sleep_ms(POLL_MS);
}

void lvwc_queues_put_back(struct lvwc_ctx *ctx, const struct lvwc_queues *queues, int *record)
{
	/* The other settings hold all I/O until the queue is empty. */
	run_down(ctx, queues);
	for (size_t i = 0; i < queues->count; i++)
		for (size_t setting = 0; setting < BATCH; setting++)
			put_back(ctx, &queues->disks[i], setting);
	unlink(record_of(queues->origin).text);
	lvwc_fd_release(record);
}

bool lvwc_queues_are_deep(dev_t origin)
{
	return access(record_of(origin).text, F_OK) == 0;
}

void lvwc_queues_recover(struct lvwc_ctx *ctx)
{
	LVWC_AUTO(globfree) glob_t found = lvwc_glob(RECORDS "*");

	for (size_t i = 0; i < found.gl_pathc; i++) {
		LVWC_AUTO(lvwc_fd_release)
		int record = open(found.gl_pathv[i], O_RDONLY | O_CLOEXEC);
		struct lvwc_queues queues;
		struct stat file;

		if (flock(record, LOCK_EX | LOCK_NB) < 0 || fstat(record, &file) < 0 ||
		    file.st_nlink == 0 || read(record, &queues, sizeof(queues)) != sizeof(queues) ||
		    queues.count > LVWC_MOST_QUEUES)
			continue;
		lvwc_notice(ctx, "putting back the queue of %s, which a killed service left deep",
			    lvwc_stack_name(queues.disks[0].disk).text);
		lvwc_queues_put_back(ctx, &queues, &record);
	}
}
