/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "core/bounded.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/files.h"

/* Whoever reads the caller's output must not wait for this process. */
static void cut_off(uint64_t ms)
{
	const int nothing = open("/dev/null", O_RDWR);
	sigset_t none;

	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		dup2(nothing, fd);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	signal(SIGALRM, SIG_DFL);
	alarm((unsigned)(ms / 1000 + 1));
}

void lvwc_run_bounded(void (*ask)(void *data, void *answer), void *data, void *answer, size_t size,
		      uint64_t deadline_ms)
{
	const uint64_t now_ms = lvwc_now_ms();
	int ends[2];
	pid_t child;

	if (now_ms >= deadline_ms || pipe2(ends, O_CLOEXEC) < 0)
		return;
	child = fork();
	/* A process that waits for a disk cannot be killed, so it is left to init to reap. */
	if (child == 0 && fork() == 0) {
		cut_off(deadline_ms - now_ms);
		ask(data, answer);
		_exit(write(ends[1], answer, size) < 0);
	}
	if (child == 0)
		_exit(0);
	lvwc_fd_release(&ends[1]);
	if (child > 0)
		TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
	if (poll(&(struct pollfd){ ends[0], POLLIN, 0 }, 1, (int)(deadline_ms - now_ms)) > 0)
		TEMP_FAILURE_RETRY(read(ends[0], answer, size));
	lvwc_fd_release(&ends[0]);
}
