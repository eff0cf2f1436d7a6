/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "format/contents/queued_io.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

aio_context_t lvwc_queue_open(void)
{
	aio_context_t queue = 0;

	return syscall(SYS_io_setup, (long)LVWC_DEEPEST_QUEUE, &queue) < 0 ? 0 : queue;
}

void lvwc_queue_release(aio_context_t *queue)
{
	if (*queue)
		syscall(SYS_io_destroy, *queue);
	*queue = 0;
}

static int64_t submit_and_wait(aio_context_t queue, struct iocb **requests, long count)
{
	const long submitted = syscall(SYS_io_submit, queue, count, requests);
	int64_t bytes = 0;

	if (submitted != count)
		return submitted < 0 ? -errno : -EIO;
	while (count-- > 0) {
		struct io_event event;

		if (TEMP_FAILURE_RETRY(syscall(SYS_io_getevents, queue, 1L, 1L, &event, NULL)) != 1)
			return -EIO;
		if (event.res < 0)
			return event.res;
		bytes += event.res;
	}
	return bytes;
}

int64_t lvwc_queue_run(aio_context_t *queue, struct lvwc_volume *volume, bool writing,
		       const struct lvwc_piece *pieces, size_t count)
{
	struct iocb requests[LVWC_DEEPEST_QUEUE];
	struct iocb *pointers[LVWC_DEEPEST_QUEUE];
	int64_t bytes;

	for (size_t i = 0; i < count; i++) {
		struct lvwc_stretch at;
		int fd;

		if (pieces[i].offset >= lvwc_volume_bytes(volume) ||
		    !lvwc_volume_locate(volume, pieces[i].offset, &fd, &at))
			return -ENXIO;
		requests[i] = (struct iocb){
			.aio_lio_opcode = writing ? IOCB_CMD_PWRITE : IOCB_CMD_PREAD,
			.aio_fildes = (uint32_t)fd,
			.aio_buf = (uintptr_t)pieces[i].data,
			.aio_nbytes = LVWC_MIN(pieces[i].size, at.size),
			.aio_offset = (int64_t)at.offset,
		};
		pointers[i] = &requests[i];
	}
	bytes = submit_and_wait(*queue, pointers, (long)count);
	if (bytes < 0)
		lvwc_queue_release(queue);
	return bytes;
}
