/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "activate/critical.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define OOM_SCORE_PATH "/proc/self/oom_score_adj"

static bool set_oom_score(const char *score)
{
	LVWC_AUTO(lvwc_fd_release) int fd = open(OOM_SCORE_PATH, O_WRONLY | O_CLOEXEC);

	return fd >= 0 && write(fd, score, strlen(score)) > 0;
}

/* A program that links us may have locked its memory for reasons of its own. */
static bool memory_is_locked(void)
{
	char status[4096];
	const char *line;

	lvwc_read_text("/proc/self/status", status, sizeof(status));
	line = strstr(status, "VmLck:");
	return line && line[strcspn(line, "0123456789")] != '0';
}

void lvwc_critical_enter(struct lvwc_critical *critical, struct lvwc_ctx *ctx)
{
	sigset_t all;

	critical->ctx = ctx;
	critical->unlock_memory = !memory_is_locked();
	if (mlockall(MCL_CURRENT | MCL_FUTURE) < 0)
		lvwc_warn(ctx, "cannot lock this process in memory: %s", strerror(errno));
	lvwc_read_text(OOM_SCORE_PATH, critical->oom_score, sizeof(critical->oom_score));
	if (!set_oom_score("-1000"))
		lvwc_verbose(ctx, "cannot write " OOM_SCORE_PATH ": %s", strerror(errno));
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &critical->signals);
	lvwc_hold_messages(ctx);
}

void lvwc_critical_leave(struct lvwc_critical *critical)
{
	if (critical->oom_score[0])
		set_oom_score(critical->oom_score);
	if (critical->unlock_memory)
		munlockall();
	sigprocmask(SIG_SETMASK, &critical->signals, NULL);
	lvwc_release_messages(critical->ctx);
}
