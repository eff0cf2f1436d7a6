/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Lets the I/O scheduler of an origin's disks sort its writeback, by making their queues deep.
 * What they had is recorded under /run first, so that any process can put it back.
 */
#pragma once

#include <sys/types.h>

#include "core/context.h"

#define LVWC_MOST_QUEUES 64
#define LVWC_QUEUE_SETTINGS 5

struct lvwc_queues {
	dev_t origin;
	size_t count;
	struct lvwc_queue {
		dev_t disk;
		uint64_t usual[LVWC_QUEUE_SETTINGS]; /* 0 for a setting that it lacks */
	} disks[LVWC_MOST_QUEUES];
};

/* Finds the origin's disks. */
void lvwc_queues_find(dev_t origin, struct lvwc_queues *out);
/* A running total, of all who use the disks. */
uint64_t lvwc_queues_reads(const struct lvwc_queues *queues);
/* Gives -EBUSY, with a message that names it, if anything but the origin uses one of them. */
int lvwc_queues_check_unshared(struct lvwc_ctx *ctx, const struct lvwc_queues *queues);
/* Notes their settings, and fails unless those are the kernel's defaults for a rotating disk. */
int lvwc_queues_check_untuned(struct lvwc_ctx *ctx, struct lvwc_queues *queues);

/* Takes queues that have passed that check. Gives the descriptor of their record, which it locks.
 */
int lvwc_queues_deepen(struct lvwc_ctx *ctx, const struct lvwc_queues *queues);
/* Lets only so many writes into each deep queue. */
void lvwc_queues_limit(const struct lvwc_queues *queues, uint64_t writes);
/* Takes as long as the disks need for what is queued. It closes the record. */
void lvwc_queues_put_back(struct lvwc_ctx *ctx, const struct lvwc_queues *queues, int *record);

bool lvwc_queues_are_deep(dev_t origin);
/* Puts back all that a killed process has left deep. */
void lvwc_queues_recover(struct lvwc_ctx *ctx);
