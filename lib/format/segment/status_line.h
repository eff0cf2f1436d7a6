/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The writecache target's status line, and a loaded cache as the kernel reports it. */
#pragma once

#include "format/segment/table_line.h"

/* About this many blocks are in flight during the kernel's ordinary writeback. */
#define LVWC_ORDINARY_BLOCKS 256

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

int lvwc_status_line_parse(struct lvwc_ctx *ctx, const char *line, struct lvwc_status_line *out);

uint64_t lvwc_used_blocks(const struct lvwc_status_line *status);

/* How far it is above its low watermark, at which writeback stops. */
uint64_t lvwc_blocks_above_low(const struct lvwc_instance *instance);

/* The blocks that were written over cached ones. */
uint64_t lvwc_write_hits(const uint64_t counters[LVWC_COUNTER_COUNT], enum lvwc_mode mode);
/* Whether its watermarks make it write back every block at once. */
bool lvwc_instance_keeps_nothing(const struct lvwc_instance *instance);
/* Writeback that is in flight after an error may never end, and would hang a suspend. */
bool lvwc_instance_is_failing(const struct lvwc_instance *instance);

/* What is safe once a flush pass is stuck. */
#define LVWC_STUCK_REMEDY                                                                          \
	"Nothing is lost and reads work, but only a reboot ends this. Do not refresh, resize, "    \
	"snapshot or deactivate the volume, which would hang reads too. Stop its users, repair "   \
	"the disk and reboot, with \"reboot -f\" if the shutdown hangs"

/* Explains the kernel's answer to the "flush" message, or its lack of one. */
int lvwc_fail_flush(struct lvwc_ctx *ctx, const char *volume, int code, bool pass_is_running,
		    const char *failed_device);
