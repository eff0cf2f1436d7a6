/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "dm/sleepers.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/dm-ioctl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/files.h"

/* These are the kernel's PF_WQ_WORKER and PF_KTHREAD, which proc(5) shows. */
#define IS_WORKER 0x20
#define IS_KERNEL_THREAD 0x200000
#define FIELDS_BEFORE_FLAGS 5
#define POLL_MS 50

struct process {
	char name[128];
	char state;
	uint64_t flags;
};

static struct process describe(const char *folder)
{
	struct process process = { 0 };
	char text[1024] = "";
	char *name, *rest;

	lvwc_read_text(lvwc_path("%s/stat", folder).text, text, sizeof(text));
	name = strchr(text, '(');
	rest = strrchr(text, ')');
	if (!name || !rest || strlen(rest) < strlen(") D "))
		return process;
	lvwc_format(process.name, sizeof(process.name), "%.*s", (int)(rest - name - 1), name + 1);
	process.state = rest[2];
	rest += strlen(") D ");
	for (int field = 0; field <= FIELDS_BEFORE_FLAGS; field++)
		process.flags = strtoull(rest, &rest, 10);
	return process;
}

/* Only the host's own /proc has the kernel's threads, the first of which is number 2. */
static bool find_all(const char *pattern, glob_t *found)
{
	return describe("/proc/2").flags & IS_KERNEL_THREAD &&
	       glob(pattern, GLOB_NOSORT, NULL, found) == 0;
}

/* `path` is a thread's "syscall" file: the call that it sleeps in, and the arguments. */
static enum lvwc_sighting is_sending_to(const char *path, const struct lvwc_dm_device *device)
{
	LVWC_AUTO(lvwc_fd_release) int memory = -1;
	unsigned long long call[4];
	struct dm_ioctl request;
	char text[PATH_MAX];
	char *rest = text;
	int rc = lvwc_read_text(path, text, sizeof(text));

	if (rc < 0)
		return rc == -ENOENT || rc == -ESRCH ? LVWC_NOT_THERE : LVWC_CANNOT_SEE;
	for (size_t i = 0; i < LVWC_COUNT(call); i++)
		call[i] = strtoull(rest, &rest, 0);
	if (call[0] != SYS_ioctl || (uint32_t)call[2] != (uint32_t)DM_TARGET_MSG)
		return LVWC_NOT_THERE;
	lvwc_format(text, sizeof(text), "%.*s/mem", (int)(strrchr(path, '/') - path), path);
	memory = open(text, O_RDONLY | O_CLOEXEC);
	if (pread(memory, &request, sizeof(request), (off_t)call[3]) != sizeof(request))
		return LVWC_SEEN;
	if (request.uuid[0])
		rc = strncmp(request.uuid, device->uuid, sizeof(request.uuid));
	else if (request.name[0])
		rc = strncmp(request.name, device->name, sizeof(request.name));
	else
		rc = request.dev != device->number;
	return rc == 0 ? LVWC_SEEN : LVWC_NOT_THERE;
}

enum lvwc_sighting lvwc_find_sleeping_sender(const struct lvwc_dm_device *device)
{
	enum lvwc_sighting verdict = LVWC_NOT_THERE;
	LVWC_AUTO(globfree) glob_t threads = { 0 };

	if (!find_all("/proc/[0-9]*/task/[0-9]*/syscall", &threads))
		return LVWC_CANNOT_SEE;
	for (size_t i = 0; verdict != LVWC_SEEN && i < threads.gl_pathc; i++) {
		enum lvwc_sighting thread = is_sending_to(threads.gl_pathv[i], device);

		if (thread != LVWC_NOT_THERE)
			verdict = thread;
	}
	return verdict;
}

/* A busy worker's name ends in "+" and its queue. One that names no queue may be ours too. */
static bool is_waiting_worker(const char *folder)
{
	struct process process = describe(folder);
	const char *queue = strchr(process.name, '+');

	return process.flags & IS_WORKER && process.state == 'D' &&
	       (!queue || lvwc_starts_with(queue, "+writecache"));
}

static uint64_t times_slept(const char *folder)
{
	static const char key[] = "\nvoluntary_ctxt_switches:";
	char text[8192] = "";
	const char *line;

	lvwc_read_text(lvwc_path("%s/status", folder).text, text, sizeof(text));
	line = strstr(text, key);
	return line ? strtoull(line + strlen(key), NULL, 10) : 0;
}

static bool stays_asleep(const char *folder, uint64_t sleep_ms)
{
	uint64_t start = lvwc_now_ms();
	uint64_t before = times_slept(folder);

	while (is_waiting_worker(folder) && times_slept(folder) == before) {
		if (lvwc_now_ms() - start >= sleep_ms)
			return true;
		lvwc_sleep_ms(POLL_MS);
	}
	return false;
}

enum lvwc_sighting lvwc_find_sleeping_worker(uint64_t sleep_ms)
{
	LVWC_AUTO(globfree) glob_t processes = { 0 };

	if (!find_all("/proc/[0-9]*", &processes))
		return LVWC_CANNOT_SEE;
	for (size_t i = 0; i < processes.gl_pathc; i++)
		if (is_waiting_worker(processes.gl_pathv[i]) &&
		    stays_asleep(processes.gl_pathv[i], sleep_ms))
			return LVWC_SEEN;
	return LVWC_NOT_THERE;
}
