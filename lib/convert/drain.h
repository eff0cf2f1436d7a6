/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Emptying a running cache while I/O goes on, and what a suspend would cost. */
#pragma once

#include "convert/job.h"

/*
 * Plans until the running cache holds so little that a suspend may write the rest. If `lasting`,
 * the metadata says so meanwhile, and the drain goes on after a reboot.
 */
int lvwc_plan_drain(struct lvwc_job *job, bool lasting);

/* Warns of a long pause for writing these blocks and loading the index, or refuses it. */
int lvwc_check_pause(struct lvwc_job *job, uint64_t blocks);
/* What a suspend of a caching instance waits for: writeback in flight, and what joins it. */
uint64_t lvwc_blocks_to_suspend(const struct lvwc_instance *instance);
/* In milliseconds; UINT64_MAX when the origin is completing no writes. */
uint64_t lvwc_estimate_pause(struct lvwc_job *job, uint64_t blocks);

/* Writeback that is still in flight after an error may never end, nor a suspend that waits for it.
 */
bool lvwc_is_failing(const struct lvwc_instance *instance);
/* When --timeout runs out, counted from the first call; 0 for never. */
uint64_t lvwc_deadline(struct lvwc_job *job);
/* Adds to the error what state the volume is in, and the ways on from there. */
void lvwc_explain_stopped_drain(struct lvwc_job *job);

/* A falling amount, and how fast it has been falling lately. */
struct lvwc_meter {
	struct lvwc_progress progress;
	uint64_t mark_ms;
	uint64_t mark_bytes;
};

void lvwc_meter_show(struct lvwc_ctx *ctx, struct lvwc_meter *meter, uint64_t left_bytes);
void lvwc_meter_finish(struct lvwc_ctx *ctx, struct lvwc_meter *meter);
