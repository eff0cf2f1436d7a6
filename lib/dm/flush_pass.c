/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "dm/flush_pass.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/files.h"
#include "dm/control.h"

/*
 * A pass locks the byte at its device's minor number for reading, and a change for writing. A pass
 * that has stalled also locks the byte that lies past those of all minor numbers by as much.
 */
#define LOCK_FILE LVWC_RUN_DIR "/passes"
#define STALL_BYTES (1 << 20)

enum {
	RESULT_FD = 3,
	LOCK_FD,
	VG_LOCK_FD,
	FD_COUNT
};

static struct flock byte_of(const struct lvwc_dm_device *device, short type)
{
	return (struct flock){ .l_type = type, .l_start = minor(device->number), .l_len = 1 };
}

static struct flock stall_byte_of(const struct lvwc_dm_device *device, short type)
{
	struct flock byte = byte_of(device, type);

	byte.l_start += STALL_BYTES;
	return byte;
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
static void keep_only(int fds[FD_COUNT])
{
	const long open_max = sysconf(_SC_OPEN_MAX);

	for (int i = 0; i < FD_COUNT; i++)
		fds[i] = fcntl(fds[i], F_DUPFD, FD_COUNT);
	for (int fd = 0; fd < FD_COUNT; fd++)
		if (fds[fd] < 0)
			close(fd);
		else if (dup2(fds[fd], fd) < 0)
			_exit(0);
	if (syscall(SYS_close_range, FD_COUNT, UINT_MAX, 0) < 0)
		for (int fd = FD_COUNT; fd < open_max; fd++)
			close(fd);
}

int lvwc_flush_pass_start_with(struct lvwc_ctx *ctx, const struct lvwc_dm_device *device,
			       lvwc_pass_fn run, int vg_lock)
{
	LVWC_AUTO(lvwc_fd_release) int lock = take_lock(ctx, device, F_RDLCK);
	int ends[2];
	pid_t child;
	int rc;

	if (lock < 0)
		return lock;
	if (pipe2(ends, O_CLOEXEC) < 0)
		return lvwc_fail_errno(ctx, "cannot flush %s", device->name);
	child = fork();
	if (child == 0) {
		dm_lib_release();
		setsid();
		if (fork() != 0)
			_exit(0);
		keep_only((int[FD_COUNT]){ -1, -1, -1, ends[1], lock, vg_lock });
		ctx->log = NULL;
		rc = run(ctx, device, vg_lock < 0 ? -1 : VG_LOCK_FD);
		close(LOCK_FD);
		if (vg_lock >= 0)
			close(VG_LOCK_FD);
		_exit(write(RESULT_FD, &rc, sizeof(rc)) < 0);
	}
	close(ends[1]);
	/* Had the fork failed, the pipe reads as empty, which counts as a failed pass. */
	if (child > 0)
		TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
	return ends[0];
}

static int send_flush(struct lvwc_ctx *ctx, const struct lvwc_dm_device *device, int vg_lock)
{
	(void)vg_lock;
	return lvwc_dm_message(ctx, device, "flush");
}

int lvwc_flush_pass_start(struct lvwc_ctx *ctx, const struct lvwc_dm_device *device)
{
	return lvwc_flush_pass_start_with(ctx, device, send_flush, -1);
}

void lvwc_flush_pass_set_stalled(const struct lvwc_dm_device *device)
{
	struct flock byte = stall_byte_of(device, F_RDLCK);

	fcntl(LOCK_FD, F_OFD_SETLK, &byte);
}

static bool is_read_locked(struct flock byte)
{
	LVWC_AUTO(lvwc_fd_release) int fd = open(LOCK_FILE, O_RDONLY | O_CLOEXEC);

	return fcntl(fd, F_OFD_GETLK, &byte) == 0 && byte.l_type == F_RDLCK;
}

bool lvwc_flush_pass_is_ours(const struct lvwc_dm_device *device)
{
	return is_read_locked(byte_of(device, F_WRLCK));
}

bool lvwc_flush_pass_has_stalled(const struct lvwc_dm_device *device)
{
	return is_read_locked(stall_byte_of(device, F_WRLCK));
}

enum lvwc_sighting lvwc_flush_pass_find(const struct lvwc_dm_device *device)
{
	return lvwc_flush_pass_is_ours(device) ? LVWC_SEEN : lvwc_find_sleeping_sender(device);
}

bool lvwc_flush_pass_is_running(const struct lvwc_dm_device *device)
{
	return lvwc_flush_pass_find(device) == LVWC_SEEN;
}
