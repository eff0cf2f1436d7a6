/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Device-mapper, as far as looking goes. None of this takes a lock or does I/O on a device. */
#ifndef LVWC_ACTIVATE_DM_H
#define LVWC_ACTIVATE_DM_H

#include "core/context.h"
#include "segment/table_line.h"

#define LVWC_UUID_SIZE 129

struct lvwc_dm_device {
	bool exists;
	bool suspended;
	bool live_table;
	bool inactive_table;
	bool read_only;
	int open_count;
	dev_t number;
	char name[LVWC_NAME_SIZE];
	char uuid[LVWC_UUID_SIZE];
};

/* The kernel's counters, in the order of its status line. */
enum lvwc_counter {
	LVWC_COUNTER_READS,
	LVWC_COUNTER_READ_HITS,
	LVWC_COUNTER_WRITES,
	LVWC_COUNTER_WRITE_HITS_UNCOMMITTED,
	LVWC_COUNTER_WRITE_HITS_COMMITTED,
	LVWC_COUNTER_WRITES_AROUND,
	LVWC_COUNTER_WRITES_ALLOCATED,
	LVWC_COUNTER_WRITES_BLOCKED,
	LVWC_COUNTER_FLUSHES,
	LVWC_COUNTER_DISCARDS,
	LVWC_COUNTER_COUNT,
};

struct lvwc_status_line {
	int64_t error; /* 0 when healthy */
	uint64_t total_blocks;
	uint64_t free_blocks;
	uint64_t writeback_blocks;
	size_t counter_count; /* how many of these the kernel gave: none before Linux 5.15 */
	uint64_t counters[LVWC_COUNTER_COUNT];
};

/* A loaded writecache. */
struct lvwc_instance {
	uint64_t sectors;
	struct lvwc_table_line line;
	struct lvwc_status_line status;
};

/* Call before the rest. 1 when device-mapper is there, 0 when it is not, -EACCES without root. */
int lvwc_dm_available(struct lvwc_ctx *ctx);

/* A device that is not there is no error: `exists` is false. */
int lvwc_dm_find_uuid(struct lvwc_ctx *ctx, const char *uuid, struct lvwc_dm_device *out);
int lvwc_dm_find_name(struct lvwc_ctx *ctx, const char *name, struct lvwc_dm_device *out);
int lvwc_dm_find_number(struct lvwc_ctx *ctx, dev_t number, struct lvwc_dm_device *out);

/* Visits every device's name until a visit gives other than 0, and gives that. */
int lvwc_dm_walk(struct lvwc_ctx *ctx, int (*visit)(const char *name, dev_t number, void *data),
		 void *data);

/* 1 when the device's live table is a writecache, 0 when it is not or the device is gone. */
int lvwc_dm_instance(struct lvwc_ctx *ctx, const struct lvwc_dm_device *device,
		     struct lvwc_instance *out);

/* Of a RAID set; 0 for any other device, and for one that is gone. */
int lvwc_dm_failed_legs(struct lvwc_ctx *ctx, dev_t number, unsigned *count);

/* Loads the module if need be. -ENOPKG, naming dm-writecache, when the kernel lacks it. */
int lvwc_dm_target_version(struct lvwc_ctx *ctx, struct lvwc_target_version *out);

int lvwc_status_line_parse(struct lvwc_ctx *ctx, const char *line, struct lvwc_status_line *out);
uint64_t lvwc_used_blocks(const struct lvwc_status_line *status);

/* Whether the instance has stopped caching, by its table or by a message of ours. */
bool lvwc_instance_is_draining(struct lvwc_ctx *ctx, const struct lvwc_instance *instance);
int lvwc_instance_note_draining(struct lvwc_ctx *ctx, const struct lvwc_instance *instance);
/* Whether its watermarks make it write back every block at once. */
bool lvwc_instance_keeps_nothing(const struct lvwc_instance *instance);

#endif
