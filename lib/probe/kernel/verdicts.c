/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "probe/kernel/verdicts.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/files.h"
#include "dm/run_flags.h"
#include "probe/kernel/trials.h"
#include "system/device/stack.h"
#include "system/device/sysfs.h"

/* The folder under /run serves while /var is not mounted, or is read-only. */
#define STATE_DIR "/var/lib/lvwc"
#define PATIENCE_MS 30000
#define LOCK_POLL_MS 20

/* The misread is tried on each place as it is added, until one gives an answer. */
struct lvwc_probe_places {
	struct lvwc_ctx *ctx;
	struct lvwc_fault_verdict verdict;
};

static void conclude(struct lvwc_ctx *ctx, int result, struct lvwc_fault_verdict *verdict)
{
	verdict->is = result < 0 ? LVWC_FAULT_INCONCLUSIVE
		      : result   ? LVWC_FAULT_PRESENT
				 : LVWC_FAULT_ABSENT;
	lvwc_format(verdict->why, sizeof(verdict->why), "%s", result < 0 ? ctx->error : "");
}

static void try_place(struct lvwc_probe_places *places, const char *path, bool may_be_blank)
{
	struct lvwc_scratch scratch;

	if (places->verdict.is >= LVWC_FAULT_PRESENT ||
	    !lvwc_find_scratch(places->ctx, path, may_be_blank, &scratch))
		return;
	conclude(places->ctx, lvwc_try_misread(places->ctx, &scratch), &places->verdict);
	lvwc_fd_release(&scratch.vg_lock);
}

void lvwc_add_probe_place(struct lvwc_probe_places *places, const char *path, bool may_be_blank)
{
	char partition[LVWC_NAME_SIZE];
	struct stat node;

	if (stat(path, &node) < 0 || !S_ISBLK(node.st_mode) || !lvwc_device_is_dax(node.st_rdev))
		return;
	try_place(places, path, may_be_blank);
	lvwc_foreach_device(at, LVWC_PARTITIONS_OF, node.st_rdev)
		if (lvwc_stack_node(at.device, partition, sizeof(partition)))
			try_place(places, partition, false);
}

/* This is FNV-1a. */
static void mix(uint64_t *hash, const char *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		*hash = (*hash ^ (unsigned char)bytes[i]) * 0x100000001b3;
}

static bool mix_file(uint64_t *hash, const char *path)
{
	LVWC_AUTO(lvwc_fd_release) int fd = open(path, O_RDONLY | O_CLOEXEC);
	char bytes[4096];
	ssize_t size = read(fd, bytes, sizeof(bytes));

	mix(hash, bytes, (size_t)LVWC_MAX(size, 0));
	return size > 0;
}

/* The linker's build IDs tell one build from another, whatever its name and date. */
static uint64_t build_hash(void)
{
	uint64_t hash = 0xcbf29ce484222325;
	LVWC_AUTO(globfree)
	glob_t parts = lvwc_glob("/sys/{module/dm_{mod,writecache}/notes/.note.gnu.build-id,"
				 "kernel/livepatch/*/enabled}");

	if (!mix_file(&hash, "/sys/kernel/notes"))
		mix_file(&hash, "/proc/sys/kernel/random/boot_id");
	for (size_t i = 0; i < parts.gl_pathc; i++) {
		mix(&hash, parts.gl_pathv[i], strlen(parts.gl_pathv[i]));
		mix_file(&hash, parts.gl_pathv[i]);
	}
	return hash;
}

static bool recall(const char *folder, const char *name, struct lvwc_fault_verdict *verdict)
{
	char word[8];

	lvwc_read_text(lvwc_path("%s/%s", folder, name).text, word, sizeof(word));
	if (strcmp(word, "yes") != 0 && strcmp(word, "no") != 0)
		return false;
	verdict->is = word[0] == 'y' ? LVWC_FAULT_PRESENT : LVWC_FAULT_ABSENT;
	return true;
}

/* An answer that cannot be kept only costs another probe. */
static void remember(const char *folder, const char *name, const struct lvwc_fault_verdict *verdict)
{
	LVWC_AUTO(lvwc_fd_release) int fd = -1;

	mkdir(folder, 0755);
	fd = open(lvwc_path("%s/%s", folder, name).text,
		  O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0644);
	if (fd >= 0)
		dprintf(fd, "%s\n", verdict->is == LVWC_FAULT_PRESENT ? "yes" : "no");
}

/* The lock ends with the process. */
static int take_turn(struct lvwc_ctx *ctx)
{
	const uint64_t deadline = lvwc_now_ms() + PATIENCE_MS / 2;
	int fd;

	mkdir(LVWC_RUN_DIR, 0755);
	fd = open(LVWC_RUN_DIR "/probe", O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
	while (fd < 0 || flock(fd, LOCK_EX | LOCK_NB) < 0) {
		if (fd < 0 || lvwc_now_ms() > deadline)
			return lvwc_fail_errno(ctx, "cannot lock " LVWC_RUN_DIR "/probe");
		lvwc_sleep_ms(LOCK_POLL_MS);
	}
	return 0;
}

static struct lvwc_fault_verdict probe_here(struct lvwc_ctx *ctx, const char *name,
					    enum lvwc_fault fault, lvwc_places_fn list,
					    const void *data)
{
	struct lvwc_probe_places places = {
		ctx, { LVWC_FAULT_NO_PLACE, "the probe needs a PV or a blank device with DAX" }
	};
	struct lvwc_fault_verdict *verdict = &places.verdict;
	int rc = take_turn(ctx);

	if (rc < 0)
		conclude(ctx, rc, verdict);
	else if (recall(LVWC_RUN_DIR, name, verdict))
		return *verdict;
	else if (fault == LVWC_FAULT_MISREADS)
		list(&places, data);
	else
		conclude(ctx, lvwc_try_lost_write(ctx), verdict);
	if (verdict->is >= LVWC_FAULT_PRESENT)
		remember(LVWC_RUN_DIR, name, verdict);
	return *verdict;
}

/* A process of its own tidies up even if we are killed, and cannot hang or crash us. */
static struct lvwc_fault_verdict probe(struct lvwc_ctx *ctx, const char *name,
				       enum lvwc_fault fault, lvwc_places_fn list, const void *data)
{
	struct lvwc_fault_verdict verdict = { LVWC_FAULT_INCONCLUSIVE, "the probe gave no answer" };
	sigset_t all;
	pid_t child;
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return verdict;
	child = fork();
	if (child == 0) {
		sigfillset(&all);
		sigprocmask(SIG_BLOCK, &all, NULL);
		setsid();
		prctl(PR_SET_NAME, "lvwc-probe");
		dm_lib_release();
		ctx->log = NULL;
		verdict = probe_here(ctx, name, fault, list, data);
		_exit(write(ends[1], &verdict, sizeof(verdict)) < 0);
	}
	close(ends[1]);
	if (child > 0 &&
	    TEMP_FAILURE_RETRY(poll(&(struct pollfd){ ends[0], POLLIN, 0 }, 1, PATIENCE_MS)) > 0) {
		(void)!read(ends[0], &verdict, sizeof(verdict));
		TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
	}
	close(ends[0]);
	return verdict;
}

struct lvwc_fault_verdict lvwc_kernel_verdict(struct lvwc_ctx *ctx, enum lvwc_fault fault,
					      enum lvwc_probing probing, lvwc_places_fn list,
					      const void *data)
{
	struct lvwc_fault_verdict verdict = { LVWC_FAULT_UNTRIED,
					      "the probe has to write to the cache's device" };
	char name[64];

	lvwc_format(name, sizeof(name), "kernel-%016" PRIx64 "-%s", build_hash(),
		    lvwc_fault_name(fault));
	if (recall(STATE_DIR, name, &verdict))
		return verdict;
	if (!recall(LVWC_RUN_DIR, name, &verdict) &&
	    probing >= (fault == LVWC_FAULT_MISREADS ? LVWC_PROBE_FULLY : LVWC_PROBE_IN_MEMORY))
		verdict = probe(ctx, name, fault, list, data);
	if (verdict.is >= LVWC_FAULT_PRESENT && probing == LVWC_PROBE_FULLY)
		remember(STATE_DIR, name, &verdict);
	return verdict;
}
