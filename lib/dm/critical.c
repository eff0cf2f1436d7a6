/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "dm/critical.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "core/files.h"
#include "core/log.h"

#define OOM_SCORE_PATH "/proc/self/oom_score_adj"

struct range {
	char *start;
	char *end;
};

/* All threads share this state. The first one to enter saves it, and the last restores it. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static unsigned entered;
static struct saved_state {
	char oom_score[16];
	bool locks_future;    /* the program has called mlockall(MCL_FUTURE) itself */
	struct range *locked; /* the memory that it has locked */
	size_t locked_count;
	bool locked_is_known;
} saved;

static bool set_oom_score(const char *score)
{
	LVWC_AUTO(lvwc_fd_release) int fd = open(OOM_SCORE_PATH, O_WRONLY | O_CLOEXEC);

	return fd >= 0 && write(fd, score, strlen(score)) > 0;
}

/* No call reports MCL_FUTURE, but the kernel refuses to discard a page that is locked. */
static bool new_pages_are_locked(void)
{
	void *page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	bool locked;

	if (page == MAP_FAILED) /* NOLINT(performance-no-int-to-ptr) */
		return errno == EAGAIN;
	locked = madvise(page, 1, MADV_DONTNEED) < 0;
	munmap(page, 1);
	return locked;
}

/* This is far quicker to read than the list of all mappings. */
static bool nothing_is_locked(void)
{
	char status[4096];
	const char *line;

	lvwc_read_text("/proc/self/status", status, sizeof(status));
	line = strstr(status, "\nVmLck:");
	return line && lvwc_starts_with(line + strcspn(line, "0123456789"), "0 kB");
}

static bool save_locked_ranges(void)
{
	LVWC_AUTO(lvwc_free_release) char *line = NULL;
	LVWC_AUTO(lvwc_file_release) FILE *maps = fopen("/proc/self/smaps", "re");
	void *start = NULL, *end = NULL;
	struct range range = { 0 };
	size_t size = 0;

	while (maps && getline(&line, &size, maps) > 0) {
		struct range *grown;

		if (sscanf(line, "%p-%p", &start, &end) == 2)
			range = (struct range){ start, end };
		if (!lvwc_starts_with(line, "VmFlags:") || !strstr(line, " lo"))
			continue;
		grown = reallocarray(saved.locked, saved.locked_count + 1, sizeof(range));
		if (!grown)
			return false;
		saved.locked = grown;
		saved.locked[saved.locked_count++] = range;
	}
	return maps != NULL;
}

static void save_state(void)
{
	lvwc_read_text(OOM_SCORE_PATH, saved.oom_score, sizeof(saved.oom_score));
	saved.locks_future = new_pages_are_locked();
	saved.locked_is_known = nothing_is_locked() || save_locked_ranges();
}

static void restore_state(void)
{
	if (saved.oom_score[0])
		set_oom_score(saved.oom_score);
	if (!saved.locks_future && saved.locked_is_known) {
		munlockall();
		for (size_t i = 0; i < saved.locked_count; i++)
			mlock(saved.locked[i].start,
			      (size_t)(saved.locked[i].end - saved.locked[i].start));
	} else if (!saved.locks_future) {
		/* This ends MCL_FUTURE, and unlocks nothing that the program may rely on. */
		mlockall(MCL_CURRENT);
	}
	free(saved.locked);
	saved = (struct saved_state){ 0 };
}

static void protect(struct lvwc_ctx *ctx)
{
	if (mlockall(MCL_CURRENT | MCL_FUTURE) < 0)
		lvwc_warn(ctx, "cannot lock this process in memory: %s", strerror(errno));
	if (!set_oom_score("-1000"))
		lvwc_verbose(ctx, "cannot write " OOM_SCORE_PATH ": %s", strerror(errno));
	/* Otherwise the kernel could write to the suspended device to free memory. */
	prctl(PR_SET_IO_FLUSHER, 1, 0, 0, 0);
}

static void hold_signals(sigset_t *before)
{
	sigset_t all;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, before);
}

void lvwc_critical_enter(struct lvwc_critical *critical, struct lvwc_ctx *ctx)
{
	critical->ctx = ctx;
	pthread_mutex_lock(&mutex);
	if (entered++ == 0)
		save_state();
	pthread_mutex_unlock(&mutex);
	critical->was_io_flusher = prctl(PR_GET_IO_FLUSHER, 0, 0, 0, 0) == 1;
	protect(ctx);
	hold_signals(&critical->signals);
	lvwc_hold_messages(ctx);
}

pid_t lvwc_critical_fork(struct lvwc_ctx *ctx)
{
	sigset_t signals;
	pid_t child;

	hold_signals(&signals);
	/* A mutex that another thread held at this moment would stay locked in the child. */
	pthread_mutex_lock(&mutex);
	child = fork();
	entered += child == 0;
	pthread_mutex_unlock(&mutex);
	if (child != 0) {
		pthread_sigmask(SIG_SETMASK, &signals, NULL);
		return child;
	}
	ctx->log = NULL;
	ctx->progress = NULL;
	protect(ctx);
	return 0;
}

void lvwc_critical_leave(struct lvwc_critical *critical)
{
	pthread_mutex_lock(&mutex);
	if (--entered == 0)
		restore_state();
	pthread_mutex_unlock(&mutex);
	prctl(PR_SET_IO_FLUSHER, critical->was_io_flusher, 0, 0, 0);
	pthread_sigmask(SIG_SETMASK, &critical->signals, NULL);
	lvwc_release_messages(critical->ctx);
}
