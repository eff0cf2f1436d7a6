/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "core/devmapper_log.h"

#include <errno.h>
#include <libdevmapper.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <syslog.h>

#include "core/util.h"

static _Thread_local char last_error[512];
static _Thread_local lvwc_devmapper_fn current_listener;
static _Thread_local void *listener_data;

/* Runs while devices are suspended, so it neither allocates nor does I/O. */
LVWC_PRINTF(5, 6)
static void handle(int level, const char *file, int line, int code, const char *format, ...)
{
	int cause = errno;
	va_list args;

	(void)file, (void)line, (void)code;
	va_start(args, format);
	if (current_listener) {
		current_listener(listener_data, level, format, args);
	} else if (LOG_PRI(level) <= LOG_ERR) {
		(void)vsnprintf(last_error, sizeof(last_error), format, args);
		if (lvwc_ends_with(last_error, "."))
			last_error[strlen(last_error) - 1] = '\0';
	}
	va_end(args);
	errno = cause;
}

static void install(void)
{
	dm_log_with_errno_init(handle);
}

void lvwc_devmapper_quiet(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, install);
	last_error[0] = '\0';
}

const char *lvwc_devmapper_said(void)
{
	return last_error;
}

void lvwc_devmapper_listen(lvwc_devmapper_fn listener, void *data)
{
	lvwc_devmapper_quiet();
	current_listener = listener;
	listener_data = data;
}
