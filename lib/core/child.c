/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "core/child.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/files.h"

#define STREAMS 2
#define INTERRUPT_POLL_MS 200

static const char **plain_environment(void)
{
	size_t count = 0;
	const char **copy;

	while (environ && environ[count])
		count++;
	copy = calloc(count + 3, sizeof(*copy));
	if (!copy)
		return NULL;
	copy[0] = "LC_ALL=C";
	copy[1] = "LVM_SUPPRESS_FD_WARNINGS=1";
	for (size_t i = 0, used = 2; i < count; i++)
		if (!lvwc_starts_with(environ[i], "LC_ALL="))
			copy[used++] = environ[i];
	return copy;
}

/* Gives an errno, as posix_spawn does. */
static int spawn(const char *path, const char *const *argv, const int *writers, pid_t *pid)
{
	LVWC_AUTO(lvwc_free_release) const char **environment = plain_environment();
	posix_spawn_file_actions_t files;
	posix_spawnattr_t attributes;
	sigset_t signals;
	int cause;

	if (!environment)
		return ENOMEM;
	posix_spawnattr_init(&attributes);
	sigemptyset(&signals);
	posix_spawnattr_setsigmask(&attributes, &signals);
	sigaddset(&signals, SIGPIPE);
	sigaddset(&signals, SIGINT);
	posix_spawnattr_setsigdefault(&attributes, &signals);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

	posix_spawn_file_actions_init(&files);
	cause = posix_spawn_file_actions_adddup2(&files, writers[0], STDOUT_FILENO);
	if (!cause)
		cause = posix_spawn_file_actions_adddup2(&files, writers[1], STDERR_FILENO);
	if (!cause)
		cause = posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null",
							 O_RDONLY, 0);
#if defined(__GLIBC__) && (__GLIBC__ > 2 || __GLIBC_MINOR__ >= 34)
	if (!cause)
		cause = posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
#endif
	if (!cause)
		cause = posix_spawn(pid, path, &files, &attributes, (char *const *)argv,
				    (char *const *)environment);
	posix_spawn_file_actions_destroy(&files);
	posix_spawnattr_destroy(&attributes);
	return cause;
}

struct process {
	pid_t pid;
	int readers[STREAMS];
};

/* Gives an errno. */
static int finish(struct process *process, int *status)
{
	for (size_t i = 0; i < STREAMS; i++)
		lvwc_fd_release(&process->readers[i]);
	if (process->pid < 0)
		return 0;
	return TEMP_FAILURE_RETRY(waitpid(process->pid, status, 0)) < 0 ? errno : 0;
}

static void collect(struct lvwc_ctx *ctx, const struct process *process, FILE *const *texts)
{
	struct pollfd streams[STREAMS] = { { process->readers[0], POLLIN, 0 },
					   { process->readers[1], POLLIN, 0 } };
	/* A command started after an interrupt is cleaning up, and must run to its end. */
	bool told = ctx->interrupted;
	char chunk[16384];

	while (streams[0].fd >= 0 || streams[1].fd >= 0) {
		int ready = poll(streams, STREAMS, INTERRUPT_POLL_MS);

		if (ctx->interrupted && !told)
			told = kill(process->pid, SIGINT) == 0;
		for (size_t i = 0; ready > 0 && i < STREAMS; i++) {
			ssize_t got;

			if (!streams[i].revents)
				continue;
			got = TEMP_FAILURE_RETRY(read(streams[i].fd, chunk, sizeof(chunk)));
			if (got > 0)
				fwrite(chunk, 1, (size_t)got, texts[i]);
			else
				streams[i].fd = -1;
		}
	}
}

/* Gives an errno. */
static int start(const char *path, const char *const *argv, struct process *process)
{
	int writers[STREAMS] = { -1, -1 };
	int cause = 0;

	for (size_t i = 0; i < STREAMS && !cause; i++) {
		int ends[2] = { -1, -1 };

		cause = pipe2(ends, O_CLOEXEC) < 0 ? errno : 0;
		process->readers[i] = ends[0];
		writers[i] = ends[1];
	}
	if (!cause)
		cause = spawn(path, argv, writers, &process->pid);
	for (size_t i = 0; i < STREAMS; i++)
		lvwc_fd_release(&writers[i]);
	return cause;
}

static int run(struct lvwc_ctx *ctx, const char *path, const char *const *argv, FILE *const *texts,
	       struct lvwc_child *child)
{
	struct process process = { -1, { -1, -1 } };
	int cause = start(path, argv, &process);
	int late_cause;

	if (!cause)
		collect(ctx, &process, texts);
	late_cause = finish(&process, &child->status);
	if (!cause)
		cause = late_cause;
	return cause ? lvwc_fail(ctx, -ENOEXEC, "cannot run %s: %s", path, strerror(cause)) : 0;
}

int lvwc_child_run(struct lvwc_ctx *ctx, const char *path, const char *const *argv,
		   struct lvwc_child *child)
{
	size_t sizes[STREAMS];
	FILE *texts[STREAMS];
	int rc;

	*child = (struct lvwc_child){ 0 };
	texts[0] = open_memstream(&child->output, &sizes[0]);
	texts[1] = open_memstream(&child->errors, &sizes[1]);
	rc = texts[0] && texts[1] ? run(ctx, path, argv, texts, child) : lvwc_fail_memory(ctx);
	for (size_t i = 0; i < STREAMS; i++) {
		bool failed = texts[i] && ferror(texts[i]);

		if (texts[i] && (fclose(texts[i]) != 0 || failed) && rc == 0)
			rc = lvwc_fail_memory(ctx);
	}
	return rc;
}
