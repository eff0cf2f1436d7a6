/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Waiting for the kernel's writeback, with no lock held and with progress shown. */
#pragma once

#include "core/context.h"
#include "system/device/device.h"

struct lvwc_wait {
	struct lvwc_ctx *ctx;
	const char *volume;
	const struct lvwc_dm_device *device;
	uint64_t timeout_ms;  /* for messages */
	uint64_t deadline_ms; /* 0 for none */
	const char *vg;
	bool sorted;   /* The drain begins with a sorted pass. */
	bool may_sort; /* The command has --sorted, so a slow drain mentions it. */
	bool may_stop_caching;

	/* A drain that stops shrinking ends early, and leaves the rest to a suspend. */
	uint64_t settled_blocks;
	uint64_t origin_rate;     /* bytes a second; 0 unless it was measured */
	bool has_stopped_caching; /* A flush in ssd mode may have to, and leaves it so. */
};

/* Waits until the cache is empty, stops shrinking or is replaced. Failed writeback is -EIO. */
int lvwc_wait_for_drain(struct lvwc_wait *wait, uint64_t sectors);
/* Waits for a flush pass or failing writeback to end. A stuck one gives -ENOTRECOVERABLE. */
int lvwc_wait_for_quiet(const struct lvwc_wait *wait);
/* Starts a flush pass, and waits until all that the cache held is durable on the origin. */
int lvwc_wait_for_flush(struct lvwc_wait *wait);
