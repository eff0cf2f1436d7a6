/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "service/lease.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#define LEASE_MS 30000

int lvwc_lease_begin(struct lvwc_ctx *ctx, struct lvwc_lease *lease)
{
	int ends[2];
	pid_t holder;
	char beat;

	if (pipe2(ends, O_CLOEXEC) < 0)
		return lvwc_fail_errno(ctx, "cannot start a process");
	if ((holder = fork()) == 0) {
		close(ends[1]);
		while (poll(&(struct pollfd){ .fd = ends[0], .events = POLLIN }, 1, LEASE_MS) > 0 &&
		       read(ends[0], &beat, 1) == 1)
			continue;
		_exit(0);
	}
	close(ends[0]);
	*lease = (struct lvwc_lease){ holder, ends[1] };
	return holder < 0 ? lvwc_fail_errno(ctx, "cannot start a process") : 0;
}

bool lvwc_lease_renew(const struct lvwc_lease *lease)
{
	return write(lease->pipe, "", 1) == 1;
}

void lvwc_lease_end(struct lvwc_lease *lease)
{
	if (lease->holder)
		close(lease->pipe);
	if (lease->holder > 0)
		waitpid(lease->holder, NULL, 0);
	lease->holder = 0;
}
