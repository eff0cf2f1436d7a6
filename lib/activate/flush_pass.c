/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "activate/flush_pass.h"

#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <linux/dm-ioctl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>
#include <unistd.h>

#include "activate/control.h"
#include "activate/run_flags.h"
#include "core/files.h"

/* A pass locks the byte at its device's minor number for reading, and a change for writing. */
#define LOCK_FILE LVWC_RUN_DIR "/passes"

enum {
	RESULT_FD = 3,
	LOCK_FD
};

static struct flock byte_of(const struct lvwc_dm_device *device, short type)
{
	return (struct flock){ .l_type = type, .l_start = minor(device->number), .l_len = 1 };
}

static int take_lock(struct lvwc_ctx *ctx, const struct lvwc_dm_device *device, short type)
{
	struct flock byte = byte_of(device, type);
	int fd;
	int rc;

	mkdir(LVWC_RUN_DIR, 0755);
	fd = open(LOCK_FILE, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
	if (fd >= 0 && fcntl(fd, F_OFD_SETLK, &byte) == 0)
		return fd;
	rc = lvwc_fail_errno(ctx, "cannot lock " LOCK_FILE);
	lvwc_fd_release(&fd);
	return rc;
}

int lvwc_flush_pass_exclude(struct lvwc_ctx *ctx, const struct lvwc_dm_device *device)
{
	return take_lock(ctx, device, F_WRLCK);
}

/* Not even SIGKILL ends the pass, so the process that waits in it holds nothing of the caller's. */
static void send_flush_and_exit(struct lvwc_ctx *ctx, const struct lvwc_dm_device *device,
				int result_fd, int lock_fd)
{
	const long open_max = sysconf(_SC_OPEN_MAX);
	int rc;

	dm_lib_release();
	setsid();
	lock_fd = fcntl(lock_fd, F_DUPFD, LOCK_FD);
	if (fork() != 0 || dup2(result_fd, RESULT_FD) < 0 || dup2(lock_fd, LOCK_FD) < 0)
		_exit(0);
	if (syscall(SYS_close_range, LOCK_FD + 1, UINT_MAX, 0) < 0)
		for (int fd = LOCK_FD + 1; fd < open_max; fd++)
			close(fd);
	for (int fd = 0; fd < RESULT_FD; fd++)
		close(fd);
	rc = lvwc_dm_message(ctx, device, "flush");
	close(LOCK_FD);
	_exit(write(RESULT_FD, &rc, sizeof(rc)) < 0);
}

int lvwc_flush_pass_start(struct lvwc_ctx *ctx, const struct lvwc_dm_device *device)
{
	LVWC_AUTO(lvwc_fd_release) int lock = take_lock(ctx, device, F_RDLCK);
	int ends[2];
	pid_t child;

	if (lock < 0)
		return lock;
	if (pipe2(ends, O_CLOEXEC) < 0)
		return lvwc_fail_errno(ctx, "cannot flush %s", device->name);
	child = fork();
	if (child == 0)
		send_flush_and_exit(ctx, device, ends[1], lock);
	close(ends[1]);
	/* Had the fork failed, the pipe reads as empty, which counts as a failed pass. */
	if (child > 0)
		TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
	return ends[0];
}

/* `path` is a thread's "syscall" file: the call that it sleeps in, and the arguments. */
static bool is_sending_message_to(const char *path, const struct lvwc_dm_device *device)
{
	LVWC_AUTO(lvwc_fd_release) int memory = -1;
	unsigned long long call[4];
	struct dm_ioctl request;
	char text[PATH_MAX];
	char *rest = text;

	lvwc_read_text(path, text, sizeof(text));
	for (size_t i = 0; i < LVWC_COUNT(call); i++)
		call[i] = strtoull(rest, &rest, 0);
	if (call[0] != SYS_ioctl || (uint32_t)call[2] != (uint32_t)DM_TARGET_MSG)
		return false;
	lvwc_format(text, sizeof(text), "%.*s/mem", (int)(strrchr(path, '/') - path), path);
	memory = open(text, O_RDONLY | O_CLOEXEC);
	if (pread(memory, &request, sizeof(request), (off_t)call[3]) != sizeof(request))
		return true;
	if (request.uuid[0])
		return strncmp(request.uuid, device->uuid, sizeof(request.uuid)) == 0;
	if (request.name[0])
		return strncmp(request.name, device->name, sizeof(request.name)) == 0;
	return request.dev == device->number;
}

/* The kernel does not show a pass, but the sender of no other message sleeps in its ioctl. */
static bool has_sleeping_sender(const struct lvwc_dm_device *device)
{
	bool found = false;
	glob_t threads;

	if (glob("/proc/[0-9]*/task/[0-9]*/syscall", GLOB_NOSORT, NULL, &threads) != 0)
		return false;
	for (size_t i = 0; !found && i < threads.gl_pathc; i++)
		found = is_sending_message_to(threads.gl_pathv[i], device);
	globfree(&threads);
	return found;
}

bool lvwc_flush_pass_is_running(const struct lvwc_dm_device *device)
{
	LVWC_AUTO(lvwc_fd_release) int fd = open(LOCK_FILE, O_RDONLY | O_CLOEXEC);
	struct flock byte = byte_of(device, F_WRLCK);

	return (fcntl(fd, F_OFD_GETLK, &byte) == 0 && byte.l_type == F_RDLCK) ||
	       has_sleeping_sender(device);
}
