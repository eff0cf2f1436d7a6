/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The kernel does not say when a table was loaded. But each instance starts a thread, and the
 * start of that is known, whichever tool loaded it. Nothing tells whose thread is whose.
 */
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "core/context.h"
#include "core/files.h"

#define THREAD_NAME " (writecache_endi"
#define FIELDS_FROM_NAME_TO_START 20

/* In clock ticks since the boot; 0 for any other process. */
static uint64_t start_of_thread(const char *folder)
{
	char line[1024];
	const char *at;

	if (lvwc_read_text(lvwc_path("%s/stat", folder).text, line, sizeof(line)) < 0 ||
	    !strstr(line, THREAD_NAME))
		return 0;
	at = strrchr(line, ')');
	for (unsigned i = 0; at && i < FIELDS_FROM_NAME_TO_START; i++)
		at = strchr(at + 1, ' ');
	return at ? strtoull(at, NULL, 10) : 0;
}

bool lvwc_counted_since(int64_t *earliest, int64_t *latest)
{
	const double ticks = (double)sysconf(_SC_CLK_TCK);
	LVWC_AUTO(globfree) glob_t processes = lvwc_glob("/proc/[1-9]*");
	uint64_t first = UINT64_MAX;
	uint64_t last = 0;
	struct timespec now;
	struct timespec up;
	double boot;

	for (size_t i = 0; i < processes.gl_pathc; i++) {
		uint64_t start = start_of_thread(processes.gl_pathv[i]);

		first = start ? LVWC_MIN(first, start) : first;
		last = LVWC_MAX(last, start);
	}
	if (!last)
		return false;
	clock_gettime(CLOCK_REALTIME, &now);
	clock_gettime(CLOCK_BOOTTIME, &up);
	boot = (double)(now.tv_sec - up.tv_sec) + (double)(now.tv_nsec - up.tv_nsec) / 1e9;
	*earliest = (int64_t)(boot + (double)first / ticks);
	*latest = (int64_t)(boot + (double)last / ticks);
	return true;
}
