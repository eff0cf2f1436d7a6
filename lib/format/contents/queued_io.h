/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Gives a disk several requests at once, so that it need not turn or answer for each in turn. */
#pragma once

#include <linux/aio_abi.h>

#include "format/contents/volume_io.h"

#define LVWC_DEEPEST_QUEUE 32

struct lvwc_piece {
	uint64_t offset;
	uint64_t size;
	char *data;
};

/* Gives 0, which is no queue, with errno set. */
aio_context_t lvwc_queue_open(void);
/* It waits for what is under way, so it must go before the buffers do. Fits LVWC_AUTO. */
void lvwc_queue_release(aio_context_t *queue);

/*
 * Gives the bytes that were transferred or a negative errno, with nothing left under way, and sets
 * no message. A piece is cut short where it leaves its device. A failure may release the queue.
 */
int64_t lvwc_queue_run(aio_context_t *queue, struct lvwc_volume *volume, bool writing,
		       const struct lvwc_piece *pieces, size_t count);
